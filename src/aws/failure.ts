import { errorMessage } from '../errors.ts';

const DENIED = /^(AccessDenied|AuthorizationError|Forbidden|Refused$)/;
const BAD_CREDENTIALS = /^(ExpiredToken|InvalidClientTokenId|UnrecognizedClient|InvalidAccessKeyId|InvalidToken)/;

/** A failed AWS call, as one plain sentence. `code` is the SDK's name for the error. */
export class AwsError extends Error {
  override name = 'AwsError';
  readonly code: string;
  /** The IAM action, such as `glue:GetTables`. */
  readonly action: string;

  constructor(action: string, subject: string, cause: unknown, denialHint?: string) {
    const code = cause instanceof Error ? cause.name : 'Error';
    super(explain(code, errorMessage(cause).replace(/\.$/, ''), `${action} on ${subject}`, denialHint), { cause });
    this.code = code;
    this.action = action;
  }

  get denied(): boolean {
    return DENIED.test(this.code);
  }

  /** No call can succeed, so there is no point in trying other tables. */
  get fatal(): boolean {
    return this.code === 'CredentialsProviderError' || BAD_CREDENTIALS.test(this.code) || isMissingRegion(this.cause);
  }
}

export const hasCode = (error: unknown, ...codes: string[]): boolean =>
  error instanceof AwsError && codes.includes(error.code);

const isMissingRegion = (cause: unknown): boolean => errorMessage(cause).startsWith('Region is missing');

function explain(code: string, detail: string, call: string, denialHint?: string): string {
  if (isMissingRegion(detail)) return 'No AWS region is set: pass --region, or set AWS_REGION.';
  if (code === 'CredentialsProviderError') {
    return `No AWS credentials were found: pass --profile, set AWS_PROFILE or sign in again (${detail}).`;
  }
  if (BAD_CREDENTIALS.test(code)) return `AWS rejected the credentials as expired or invalid (${code}): sign in again.`;
  if (code === 'Refused') return `This deployment does not allow ${call}: ${denialHint}.`;
  if (DENIED.test(code)) {
    const fix = /lake formation/i.test(detail) ? 'grant it in Lake Formation' : (denialHint ?? 'allow it in IAM');
    return `AWS denied ${call}: ${fix} (${detail}).`;
  }
  if (code === 'TimeoutError') return `${call} got no answer in time.`;
  return `${call} failed: ${code === 'Error' ? detail : `${code}: ${detail}`}.`;
}

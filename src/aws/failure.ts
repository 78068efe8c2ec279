import { errorMessage } from '../errors.ts';
import { findProxyVariable } from './network.ts';

const DENIED = /^(AccessDenied|AuthorizationError|Forbidden|Refused$)/;
const BAD_CREDENTIALS = /^(ExpiredToken|InvalidClientTokenId|UnrecognizedClient|InvalidAccessKeyId|InvalidToken)/;

/** Signing in failed, so the call itself was never sent. It has the SDK's name for that, whatever the cause. */
export class CredentialsError extends Error {
  override name = 'CredentialsProviderError';

  constructor(cause: unknown) {
    super(errorMessage(cause), { cause });
  }
}

export class MfaError extends Error {
  constructor(serial: string, why: string) {
    super(
      `The AWS profile needs an MFA code from ${serial}, and ${why}. Run this in a terminal, or first run: eval "$(aws configure export-credentials --profile NAME --format env)" and leave the profile out.`,
    );
  }
}

/** A failed AWS call, as one plain sentence. `code` is the SDK's name for the error. */
export class AwsError extends Error {
  override name = 'AwsError';
  readonly code: string;
  /** The IAM action, such as `glue:GetTables`. */
  readonly action: string;

  constructor(action: string, subject: string, cause: unknown, denialHint?: string) {
    const message =
      cause instanceof CredentialsError
        ? explainSignIn(cause.cause)
        : explain(cause, `${action} on ${subject}`, denialHint);
    super(message, { cause });
    this.code = readCode(cause);
    this.action = (cause instanceof CredentialsError && findRefusedSignIn(cause.cause)) || action;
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

const readCode = (error: unknown): string => (error instanceof Error ? error.name : 'Error');
const readDetail = (error: unknown): string => errorMessage(error).replace(/\.$/, '');

/** The STS action that was denied, if that is why signing in failed. */
const findRefusedSignIn = (error: unknown): string | undefined =>
  DENIED.test(readCode(error)) ? (/\bsts:\w+/.exec(errorMessage(error))?.[0] ?? 'sts:AssumeRole') : undefined;

function explainSignIn(error: unknown): string {
  if (error instanceof MfaError) return error.message;
  const detail = readDetail(error);
  const refused = findRefusedSignIn(error);
  if (refused && /MultiFactorAuthentication/.test(detail))
    return `AWS did not accept the MFA code for ${refused}: wait for the next code and try again (${detail}).`;
  if (refused) return `AWS denied ${refused}: allow it in IAM, and in the role's trust policy (${detail}).`;
  return explain(error, 'Signing in to AWS');
}

function explain(error: unknown, call: string, denialHint?: string): string {
  const code = readCode(error);
  const detail = readDetail(error);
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
  const outcome =
    code === 'TimeoutError' ? 'got no answer in time' : `failed: ${code === 'Error' ? detail : `${code}: ${detail}`}`;
  return explainNetwork(error, call, outcome);
}

/** Names the proxy or the certificates, where the failure did not come from AWS. */
function explainNetwork(error: unknown, call: string, outcome: string): string {
  const { requestId, httpStatusCode }: { requestId?: string; httpStatusCode?: number } = Object(error).$metadata ?? {};
  if (/certificate/i.test(outcome) && !httpStatusCode)
    return `${call} ${outcome}. If your network has its own certificates, name their file in AWS_CA_BUNDLE.`;
  const proxy = findProxyVariable();
  if (!proxy || requestId) return `${call} ${outcome}.`;
  const seen = httpStatusCode ? `got HTTP ${httpStatusCode} without an AWS request id` : outcome;
  return `${call} ${seen}. Check the proxy in ${proxy}, or list the host in NO_PROXY.`;
}

import { defaultProvider } from '@aws-sdk/credential-provider-node';
import { doesIdentityRequireRefresh, isIdentityExpired, memoizeIdentityProvider } from '@smithy/core';
import { CredentialsError, MfaError } from './failure.ts';
import { createAgents } from './network.ts';

const SIGN_IN_TIMEOUT_MS = 20_000;

export interface Credentials {
  accessKeyId: string;
  secretAccessKey: string;
  sessionToken?: string;
  expiration?: Date;
}

export type CredentialProvider = () => Promise<Credentials>;

export interface SignIn {
  profile?: string;
  /** Keys, or a provider such as those of `@aws-sdk/credential-providers`. It is asked again before they expire. */
  credentials?: Credentials | CredentialProvider;
  /** Gives the current code of the MFA device that a profile names. */
  mfaCodeProvider?: (serial: string) => Promise<string>;
}

const refuseMfa = (serial: string): Promise<never> =>
  Promise.reject(new MfaError(serial, 'there is no terminal to ask on'));

/** One sign-in for all the clients of a run, because an MFA code can be used only once. */
export function shareCredentials({ profile, credentials, mfaCodeProvider = refuseMfa }: SignIn) {
  if (typeof credentials === 'object') return credentials;
  const requestHandler = { ...createAgents(), requestTimeout: SIGN_IN_TIMEOUT_MS, throwOnRequestTimeout: true };
  const provide: (caller?: object) => Promise<Credentials> =
    credentials ?? defaultProvider({ profile, mfaCodeProvider, clientConfig: { requestHandler } });
  let failure: CredentialsError | undefined;
  async function signIn(caller?: object): Promise<Credentials> {
    // The calls that were waiting their turn must not each prompt again.
    if (failure) throw failure;
    try {
      return await provide(caller);
    } catch (cause) {
      failure = cause instanceof CredentialsError ? cause : new CredentialsError(cause);
      throw failure;
    }
  }
  return memoizeIdentityProvider(signIn, isIdentityExpired, doesIdentityRequireRefresh);
}

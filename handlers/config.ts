import { Aws } from '../src/aws/aws.ts';
import { followConfig, openConfig } from '../src/config/remote.ts';
import type { Config } from '../src/config/schema.ts';

const REQUEST_TIMEOUT_MS = 5000;

/** Read anew for each invocation, so that a change in S3 applies at once. */
export async function readFunctionConfig(): Promise<Config> {
  const aws = new Aws({ requestTimeoutMs: REQUEST_TIMEOUT_MS });
  try {
    return await followConfig(aws, (await openConfig(aws)).config);
  } finally {
    aws.close();
  }
}

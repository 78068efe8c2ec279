import { createInterface } from 'node:readline';
import { MfaError } from '../aws/failure.ts';
import { printable } from '../text.ts';

/** Asks on the terminal, as the AWS CLI does. The prompt goes to stderr, so that stdout stays the report. */
export async function askForMfaCode(serial: string, signal: AbortSignal): Promise<string> {
  process.stderr.write(`Enter MFA code for ${printable(serial)}: `);
  const lines = createInterface({ input: process.stdin, signal });
  try {
    for await (const line of lines) if (line.trim()) return line.trim();
  } finally {
    lines.close();
  }
  throw new MfaError(serial, 'none was typed');
}

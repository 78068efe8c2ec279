import { deflateRawSync, inflateRawSync } from 'node:zlib';
import * as z from 'zod';
import { expected } from '../config/fields.ts';

const LONGEST_TOKEN = 48_000;
const MAX_CHECKPOINT_BYTES = 4 * 1024 * 1024;

const checkpoint = z.object({
  /** Every table up to this name was started. */
  startedThrough: z.string(),
  /** The started tables that did not finish, each with where it stands, or null to start it again. */
  unfinished: z.array(z.tuple([z.string(), z.unknown()])),
});

export type Checkpoint = z.infer<typeof checkpoint>;

export function encodeCheckpoint({ startedThrough, unfinished }: Checkpoint): string {
  // Where there is too much to carry, the last tables start again. The first always goes on, so the chain ends.
  for (let kept = unfinished.length; ; kept = Math.floor(kept / 2)) {
    const carried = unfinished.map(([table, cursor], at) => [table, at < kept ? cursor : null]);
    const token = deflateRawSync(JSON.stringify({ startedThrough, unfinished: carried })).toString('base64url');
    if (token.length <= LONGEST_TOKEN || kept <= 1) return token;
  }
}

const WHAT = 'the value that an earlier run gave in "next"';

export const resumeToken = z.string(expected(WHAT)).transform((token, context): Checkpoint => {
  try {
    const json = inflateRawSync(Buffer.from(token, 'base64url'), { maxOutputLength: MAX_CHECKPOINT_BYTES });
    return checkpoint.parse(JSON.parse(json.toString()));
  } catch {
    context.addIssue({ code: 'custom', message: expected(WHAT).error({ input: token }) });
    return z.NEVER;
  }
});

import { deflateRawSync, inflateRawSync } from 'node:zlib';
import * as z from 'zod';

const MAX_TOKEN_LENGTH = 48_000;
const MAX_CHECKPOINT_BYTES = 16 * 1024 * 1024;

/** The names from `from` up to, but not including, `until`. */
const nameRange = z.object({ from: z.string(), until: z.string().optional() });
export type NameRange = z.infer<typeof nameRange>;

export const checkpointSchema = z.object({
  /** The items that were started and did not finish, each with its cursor, or null to start it again. */
  unfinished: z.array(z.tuple([z.string(), z.unknown()])),
  /** The items that were not started, in the order in which they will be. */
  unstarted: z.array(nameRange),
  /** What earlier invocations used of the run's budget for queries. */
  scannedBytes: z.number().min(0).optional(),
  /** The crawlers that wait for these tables. */
  waiting: z.array(z.string()).optional(),
});

export type Checkpoint = z.infer<typeof checkpointSchema>;

export const EVERYTHING: Checkpoint = { unfinished: [], unstarted: [{ from: '' }] };

export const isInRange = (name: string, { from, until }: NameRange): boolean =>
  name >= from && (until === undefined || name < until);

/** Makes the test of whether an item is still to be done. */
export function dueTest({ unfinished, unstarted }: Checkpoint = EVERYTHING): (name: string) => boolean {
  const started = new Map(unfinished);
  return (name) => started.has(name) || unstarted.some((range) => isInRange(name, range));
}

/** The part of the work that lies in a range of names. */
export function narrowCheckpoint({ unfinished, unstarted }: Checkpoint, range: NameRange): Checkpoint {
  return {
    unfinished: unfinished.filter(([name]) => isInRange(name, range)),
    // `sort` puts undefined last.
    unstarted: unstarted
      .map(({ from, until }) => ({ from: [from, range.from].sort()[1] ?? '', until: [until, range.until].sort()[0] }))
      .filter((part) => isInRange(part.from, part)),
  };
}

export function encodeCheckpoint({ unfinished, ...rest }: Checkpoint): string {
  // Where there is too much to carry, the last tables start again. The first always goes on, so the chain ends.
  for (let kept = unfinished.length; ; kept = Math.floor(kept / 2)) {
    const carried = unfinished.map(([table, cursor], at) => [table, at < kept ? cursor : null]);
    const token = deflateRawSync(JSON.stringify({ ...rest, unfinished: carried })).toString('base64url');
    if (token.length <= MAX_TOKEN_LENGTH || kept <= 1) return token;
  }
}

export const OUTDATED_TOKEN =
  'expected the value that this command and version gave in "next"; leave it out to start again';

export const resumeToken = z.string(OUTDATED_TOKEN).transform((token, context): Checkpoint => {
  try {
    const json = inflateRawSync(Buffer.from(token, 'base64url'), { maxOutputLength: MAX_CHECKPOINT_BYTES });
    return checkpointSchema.parse(JSON.parse(json.toString()));
  } catch {
    context.addIssue({ code: 'custom', message: OUTDATED_TOKEN });
    return z.NEVER;
  }
});

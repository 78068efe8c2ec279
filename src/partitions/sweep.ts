import * as z from 'zod';
import { type FirstPage, readFirstPage, readPartitions } from '../aws/glue-partition-reads.ts';
import type { KeyRange } from '../inventory/key-range.ts';
import { locate } from '../inventory/locate.ts';
import { Scan } from '../inventory/scan.ts';
import type { PeriodRange } from '../layout/period.ts';
import { printTemplate } from '../layout/template.ts';
import type { Found, Registration } from './registration.ts';

const MAX_ALIASES_CARRIED = 200;
const READ_AHEAD_OF_CATALOG = 200_000;
// Even a run that is already out of time does this much, or writes one batch.
const MIN_FOLDERS_PER_RUN = 1000;
const MIN_LISTINGS_PER_RUN = 64;

/** Where a sweep stopped. Its size does not depend on the table's. */
export const sweepCursor = z.object({
  template: z.string(),
  /** The catalog segments still to read. */
  segments: z.array(z.object({ segment: z.int(), token: z.string().optional() })),
  /** Folders registered under values that no look-up would try; null if there were too many to carry. */
  aliased: z.array(z.string()).nullable(),
  remaining: z.array(z.object({ after: z.string(), until: z.string().optional() })).optional(),
});

export type SweepCursor = z.infer<typeof sweepCursor>;

export interface Sweep {
  /** The catalog's first page, or the cursor of an earlier run. */
  start: FirstPage | SweepCursor;
  range?: PeriodRange;
  /** List only these keys. */
  within?: KeyRange[];
  /** Sees every folder found, and returns those to register. */
  choose?(found: Found[]): Found[];
}

export function cursorOf(registration: Registration, rest: Pick<SweepCursor, 'segments' | 'remaining'>): SweepCursor {
  const { layout, listing, registered } = registration;
  const aliased = new Set<string>();
  for (const folder of registered.aliased) {
    // All the partitions of an earlier layout come down to the few folders that hold them.
    const located = locate({ layout, listing, range: {} }, folder);
    aliased.add(located.kind === 'stray' ? located.folder : folder);
    if (aliased.size > MAX_ALIASES_CARRIED) break;
  }
  return {
    template: printTemplate(layout),
    aliased: aliased.size > MAX_ALIASES_CARRIED ? null : [...aliased],
    ...rest,
  };
}

/** Reads the catalog, or what an earlier run left of it. Returns the segments that there was no time for. */
async function readCatalog(registration: Registration, start: Sweep['start']): Promise<SweepCursor['segments']> {
  const { context, table, registered } = registration;
  const add = registered.add.bind(registered);
  if ('complete' in start) {
    const segments = await readPartitions(context.aws, table, start, add, context);
    registration.knowsCatalog = segments.length === 0;
    return segments;
  }
  if (start.aliased === null) {
    // Registering without knowing every alias could double rows, so this read does not yield to the deadline.
    await readPartitions(context.aws, table, await readFirstPage(context.aws, table), add);
    registration.knowsCatalog = true;
    return [];
  }
  for (const folder of start.aliased) registered.addAliased(folder);
  return readPartitions(context.aws, table, start.segments, add, context);
}

/**
 * Registers every folder that a scan finds, writing while it still lists. Returns a cursor if the run had to stop;
 * each run gets further than the last, however soon it stops.
 */
export async function sweep(registration: Registration, options: Sweep): Promise<SweepCursor | undefined> {
  const { context, layout, listing, writer } = registration;
  const { start, range = {}, choose = (found) => found } = options;
  const within = 'complete' in start ? options.within : start.remaining;
  const scan = new Scan({ layout, listing, range }, within);
  const usualReadAhead = scan.readAhead;
  let finished = true;
  try {
    scan.readAhead = READ_AHEAD_OF_CATALOG;
    if ('complete' in start || start.segments.length === 0) scan.start();
    const segments = await readCatalog(registration, start);
    if (segments.length > 0) return cursorOf(registration, { segments, remaining: within });
    scan.readAhead = usualReadAhead;

    let [folderCount, chunkCount] = [0, 0];
    for await (const folders of scan.chunks()) {
      const found = choose(registration.read(folders));
      await registration.lookUp(found.map(({ place }) => place));
      await registration.register(found);
      [folderCount, chunkCount] = [folderCount + folders.length, chunkCount + 1];
      const worked = writer.started || folderCount >= MIN_FOLDERS_PER_RUN || chunkCount >= MIN_LISTINGS_PER_RUN;
      const leaving = worked && context.stopping();
      if (leaving) writer.flush();
      finished = !writer.broken && !(leaving && (writer.started || scan.advanced));
      if (!finished) break;
    }
  } finally {
    scan.halt();
    for (const stray of scan.strays) registration.strays.add(stray);
    await writer.finish();
  }
  const remaining = writer.broken || (finished && writer.unsent.length === 0) ? [] : scan.remaining(writer.unsent);
  return remaining.length > 0 ? cursorOf(registration, { segments: [], remaining }) : undefined;
}

import pMap from 'p-map';
import { coarsen, rangeOfFolder } from '../inventory/key-range.ts';
import { discoverLayout } from '../inventory/learn-layout.ts';
import type { Listing } from '../inventory/listing.ts';
import { Scan } from '../inventory/scan.ts';
import type { Layout } from '../layout/layout.ts';
import { type PartitionId, ROOT, readLevel } from '../layout/partition-id.ts';
import type { PeriodRange } from '../layout/period.ts';
import type { Context } from '../run/context.ts';
import type { Table } from '../tables/table.ts';
import { dayAt } from '../tables/table.ts';
import type { Projection } from './evaluate.ts';
import { coveredSpan } from './span.ts';
import type { Ground } from './survey.ts';

// Each of these looks costs the same however long a table's history is.

const LIST_CONCURRENCY = 16;
const PARTITIONS_TO_LEARN_FROM = 100;

/** What a scan finds while there is time. The next run finds the rest, as it is still outside the projection. */
async function scanUntilStopped({ stopping }: Context, scan: Scan): Promise<string[]> {
  const folders: string[] = [];
  for await (const chunk of scan.chunks()) {
    folders.push(...chunk);
    if (stopping()) break;
  }
  return folders;
}

/** The folders in a date range, and whatever lies among them, without registering any. */
export async function pathsIn(
  context: Context,
  table: Table,
  range: PeriodRange,
): Promise<{ layout: Layout; paths: string[] }> {
  const { layout, listing } = await discoverLayout(context.aws, table, {
    near: range.from ?? dayAt(table, context.now),
    pageSize: PARTITIONS_TO_LEARN_FROM,
  });
  const scan = new Scan({ layout, listing, range });
  return { layout, paths: [...(await scan.all()), ...scan.strays] };
}

/** Folders from before the projection's first date. There are none until someone loads older data. */
async function earlyFolders(context: Context, ground: Ground, projection: Projection): Promise<string[]> {
  const until = coveredSpan(projection, ground.layout)?.from ?? -Infinity;
  if (!ground.layout.unit || !Number.isFinite(until)) return [];
  return scanUntilStopped(context, new Scan({ ...ground, range: { until } }));
}

async function childrenOf(
  layout: Layout,
  listing: Listing,
  depth: number,
  parent: { folder: string; place: PartitionId },
) {
  const children: (typeof parent)[] = [];
  for await (const { folders } of listing.pages({ under: parent.folder, delimited: true })) {
    for (const folder of folders) {
      const name = folder.slice(parent.folder.length, -1);
      const place = listing.passesOver(folder, name) ? undefined : readLevel(layout, depth, name, parent.place);
      if (place) children.push({ folder, place });
    }
  }
  return children;
}

/** The folders of accounts, regions or tenants above the date that the projection lacks, however old their data. */
async function unlistedFolders(context: Context, { layout, listing }: Ground, { keys }: Projection): Promise<string[]> {
  const above = layout.levels.findIndex(({ captures }) => captures.some(({ field }) => field));
  const depths = layout.levels
    .slice(0, Math.max(0, above))
    .findLastIndex(({ captures }) => captures.some(({ key }) => keys[key]?.rule.type !== 'injected'));
  let found = [{ folder: '', place: ROOT }];
  for (let depth = 0; depth <= depths; depth++) {
    const open = (parent: (typeof found)[number]) => childrenOf(layout, listing, depth, parent);
    found = (await pMap(found, open, { concurrency: LIST_CONCURRENCY })).flat();
  }
  const unlisted = found.filter(({ place }) =>
    keys.some(({ rule }, at) => !rule.has(place.texts[at] ?? '') && place.texts[at]),
  );
  const within = coarsen(unlisted.map(({ folder }) => rangeOfFolder(folder)));
  return scanUntilStopped(context, new Scan({ layout, listing, range: {} }, within));
}

/** Folders that a look at recent days would miss, and the projection too. */
export async function foldersOutside(context: Context, ground: Ground, projection: Projection): Promise<string[]> {
  return (await Promise.all([earlyFolders, unlistedFolders].map((look) => look(context, ground, projection)))).flat();
}

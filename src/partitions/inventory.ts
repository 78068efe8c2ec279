import type { Partition } from '@aws-sdk/client-glue';
import pMap from 'p-map';
import type { Aws } from '../aws/aws.ts';
import { type ReadOptions, readPartitions } from '../aws/glue-partition-reads.ts';
import { listPage } from '../aws/s3.ts';
import { errorMessage } from '../errors.ts';
import { discoverLayout } from '../inventory/learn-layout.ts';
import type { Listing } from '../inventory/listing.ts';
import { locate } from '../inventory/locate.ts';
import { Scan } from '../inventory/scan.ts';
import type { Layout } from '../layout/layout.ts';
import type { Period } from '../layout/period.ts';
import type { Context } from '../run/context.ts';
import { checkDeadline, Interrupted } from '../run/restart.ts';
import { columnCount, dayAt, folderIn, parseLocation, type Table } from '../tables/table.ts';

const LIST_CONCURRENCY = 32;
// Every partition repeats the table's columns, and ten pages are read at once.
const COLUMNS_PER_PAGE = 40_000;
const PAGE_SIZES = { least: 20, most: 1000 };
const FILE_STATISTICS = ['objectCount', 'recordCount', 'numFiles', 'numRows'];

/** As little of a partition as it takes to judge it, so that hundreds of thousands fit in memory. */
export interface Entry {
  values: string[];
  location: string;
  /** The location relative to the table's, if it lies inside. */
  folder?: string;
  /** In epoch milliseconds. */
  created?: number;
  /** A crawler or an engine once counted files in it. */
  hadFiles: boolean;
  /** What its own location holds. */
  holds: 'objects' | 'nothing' | 'not in s3' | 'unknown';
}

/** The whole of a table's catalog beside the whole of its location. */
export interface Inventory {
  layout: Layout;
  listing: Listing;
  today: Period;
  entries: Entry[];
  /** The folders that the layout explains and that hold any object. */
  folders: Set<string>;
  strays: Set<string>;
  /** Why the location of some partition could not be listed. */
  failure?: string;
}

/** Whether any object at all lies at a location. Only a successful listing can say no. */
export async function hasObjects(aws: Aws, location: string): Promise<boolean> {
  const parsed = parseLocation(location);
  if (!parsed) return true;
  const { bucket, prefix } = parsed;
  const written = location.split('/').slice(3).join('/');
  // Engines disagree on whether doubled slashes count.
  const spellings = [prefix, prefix.replace(/\/+/g, '/'), ...(written.startsWith('/') ? [written] : [])];
  for (const spelling of new Set(spellings))
    if ((await listPage(aws, { bucket, prefix: spelling }, { limit: 1 })).files.length > 0) return true;
  if (location.endsWith('/')) return false;
  // Without a last slash, the location may name a single file.
  return (await listPage(aws, { bucket, prefix: written }, { limit: 1 })).files[0]?.key === '';
}

/** The scan answers for partitions that sit where the layout puts them. Any other costs a listing of its own. */
async function settleHoldings(context: Context, inventory: Inventory): Promise<void> {
  const { layout, listing, entries, folders, strays } = inventory;
  for (const entry of entries) {
    const { folder, location } = entry;
    if (folder !== undefined && (folders.has(folder) || strays.has(folder.slice(0, -1)))) entry.holds = 'objects';
    else if (!parseLocation(location)) entry.holds = 'not in s3';
    else if (folder && !/[^:]\/\//.test(location)) {
      const located = locate({ layout, listing, range: {} }, folder);
      if (located.kind === 'partition' && located.folder === folder) entry.holds = 'nothing';
    }
  }
  const failedBuckets = new Set<string | undefined>();
  const list = async (entry: Entry): Promise<void> => {
    const bucket = parseLocation(entry.location)?.bucket;
    if (failedBuckets.has(bucket)) return;
    try {
      entry.holds = (await hasObjects(context.aws, entry.location)) ? 'objects' : 'nothing';
    } catch (error) {
      failedBuckets.add(bucket);
      inventory.failure ??= errorMessage(error);
    }
  };
  await pMap(
    entries.filter(({ holds }) => holds === 'unknown'),
    (entry, index) => {
      if (index >= LIST_CONCURRENCY) checkDeadline(context);
      return list(entry);
    },
    { concurrency: LIST_CONCURRENCY },
  );
}

/** Reads the catalog and S3 side by side. `inspect` sees each partition with its columns before it is let go. */
export async function takeInventory(
  context: Context,
  table: Table,
  inspect?: (partition: Partition, entry: Entry) => void,
): Promise<Inventory> {
  const { aws } = context;
  const fitting = Math.floor(COLUMNS_PER_PAGE / columnCount(table));
  const options: ReadOptions = inspect
    ? { columns: true, pageSize: Math.max(PAGE_SIZES.least, Math.min(PAGE_SIZES.most, fitting)) }
    : {};
  const today = dayAt(table, context.now);
  const { layout, listing, firstPage } = await discoverLayout(aws, table, {
    ...options,
    near: today,
    wholeTable: true,
  });
  const scan = new Scan({ layout, listing, range: {} });
  const inventory: Inventory = { layout, listing, today, entries: [], folders: new Set(), strays: scan.strays };

  const visit = (partition: Partition): void => {
    const { Values = [], StorageDescriptor, Parameters, CreationTime } = partition;
    const location = StorageDescriptor?.Location ?? '';
    const entry: Entry = {
      values: Values,
      location,
      folder: folderIn(listing.location, location),
      created: CreationTime?.getTime(),
      hadFiles: FILE_STATISTICS.some((name) => Number(Parameters?.[name] ?? StorageDescriptor?.Parameters?.[name]) > 0),
      holds: 'unknown',
    };
    inventory.entries.push(entry);
    inspect?.(partition, entry);
  };
  let abandoned = false;
  const stopping = (): boolean => abandoned || context.stopping();
  const readCatalog = async (): Promise<void> => {
    const unread = await readPartitions(aws, table, firstPage, visit, { ...options, stopping });
    if (unread.length > 0) throw new Interrupted();
  };
  const readFolders = async (): Promise<void> => {
    for await (const chunk of scan.chunks()) {
      for (const folder of chunk) inventory.folders.add(folder);
      if (stopping() && scan.remaining().length > 0) throw new Interrupted();
    }
  };
  await Promise.all([readCatalog(), readFolders()]).finally(() => {
    abandoned = true;
  });
  await settleHoldings(context, inventory);
  return inventory;
}

/** How a partition is named in a report. */
export const partitionLabel = ({ folder, location, values }: Entry): string => folder || location || values.join('/');

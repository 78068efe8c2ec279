import pMap from 'p-map';
import { Withdrawn } from '../aws/aws.ts';
import { AwsError } from '../aws/failure.ts';
import { readPartitions } from '../aws/glue-partition-reads.ts';
import type { S3Folder } from '../aws/s3.ts';
import { groupBy } from '../collections.ts';
import type { Listing } from '../inventory/listing.ts';
import { isHiddenName } from '../layout/hive.ts';
import { readPath, splitFolder } from '../layout/partition-id.ts';
import { isProjected } from '../tables/kind.ts';
import { parseLocation } from '../tables/table.ts';
import { shellWord } from '../text.ts';
import type { Check } from './check.ts';
import { type FileFilter, folderUrl, type Landings, listLandings } from './landings.ts';
import { currentProjection, projectedRoot } from './projected.ts';
import type { Survey } from './survey.ts';
import { instantText } from './verdict.ts';

const LIST_CONCURRENCY = 16;
const MAX_LISTED_ONE_BY_ONE = 20;

/** A folder, and the time of the newest data file under it. */
export interface FolderModified {
  url: string;
  modified: number;
}

/** A partition that has data. Its time is Infinity if its folder could not be listed. */
export interface NonEmptyPartition extends FolderModified {
  values: string[];
}

export interface Inventory {
  /** Undefined if there is no telling which partition a folder belongs to. */
  partitions?: NonEmptyPartition[];
  /** The newest data in a folder that would be a partition, but is not known to be one. */
  unregistered?: FolderModified;
  /** The newest data in a folder that fits no partition. */
  stray?: FolderModified;
  /** Why some partitions' folders could not be listed. */
  unlisted?: string;
}

export const pickNewest = <Item extends FolderModified>(items: (Item | undefined)[]): Item | undefined =>
  items.reduce((newest, item) => (item && (!newest || item.modified > newest.modified) ? item : newest), undefined);

/** Whether a folder or file, relative to the table, is hidden or set to be ignored at any level. */
export const isPassedOver = (listing: Listing, path: string): boolean =>
  path.split('/').some((name, at, names) => name && listing.passesOver(names.slice(0, at + 1).join('/'), name));

/** The folders from which an engine reads the files in `url`: itself, and those above up to a hidden name. */
function* readersOf(url: string): Generator<string> {
  for (let end = url.length - 1; end > 's3://'.length; ) {
    yield url.slice(0, end + 1);
    const start = url.lastIndexOf('/', end - 1);
    if (isHiddenName(url.slice(start + 1, end))) return;
    end = start;
  }
}

/** Gives each folder's time to the partitions that read it. Returns them, and the folders that none reads. */
function assign(
  landings: Landings,
  valuesAt: (url: string) => string[][],
): { filled: NonEmptyPartition[]; unread: FolderModified[] } {
  const times: Landings = new Map();
  const unread: FolderModified[] = [];
  for (const [url, modified] of landings) {
    const readers = [...readersOf(url)].filter((reader) => valuesAt(reader).length > 0);
    for (const reader of readers) times.set(reader, Math.max(modified, times.get(reader) ?? modified));
    if (readers.length === 0) unread.push({ url, modified });
  }
  const filled = [...times].flatMap(([url, modified]) => valuesAt(url).map((values) => ({ url, modified, values })));
  return { filled, unread };
}

/** The newest of the folders that no partition reads, apart by whether they are shaped like one. */
function newestUnread(
  { layout, listing }: Survey,
  unread: FolderModified[],
): Pick<Inventory, 'unregistered' | 'stray'> {
  const root = folderUrl(listing.location);
  const fits = ({ url }: FolderModified): boolean => {
    const names = splitFolder(url.slice(root.length));
    const depth = layout?.levels.length ?? 1;
    return names.length >= depth && (!layout || readPath(layout, names.slice(0, depth)) !== undefined);
  };
  const visible = unread.filter(({ url }) => url.startsWith(root) && !isPassedOver(listing, url.slice(root.length)));
  const byFit = groupBy(visible, fits);
  return { unregistered: pickNewest(byFit.get(true) ?? []), stray: pickNewest(byFit.get(false) ?? []) };
}

/** What to list for partitions outside the table's location: each alone, or the folder that many of them share. */
function rootsOf(folders: S3Folder[], depth: number): S3Folder[] {
  const parentOf = ({ bucket, prefix }: S3Folder): S3Folder => ({
    bucket,
    prefix: splitFolder(prefix)
      .slice(0, -depth)
      .map((name) => `${name}/`)
      .join(''),
  });
  return [...groupBy(folders, (folder) => folderUrl(parentOf(folder))).values()].flatMap((group) => {
    const parent = group[0] && parentOf(group[0]);
    return parent?.prefix && group.length > MAX_LISTED_ONE_BY_ONE ? [parent] : group;
  });
}

async function catalogInventory(check: Check, found: Survey, counts?: FileFilter): Promise<Inventory> {
  const { aws, table, stopping } = check;
  const { layout, listing, firstPage } = found;
  const root = folderUrl(listing.location);
  const registered = new Map<string, string[][]>();
  const outside: S3Folder[] = [];
  const unknown: NonEmptyPartition[] = [];
  let unlisted: string | undefined;

  const landings = await listLandings(check, listing.location, { counts, first: await listing.page({}) });
  const left = await readPartitions(
    aws,
    table,
    firstPage,
    ({ Values: values = [], StorageDescriptor }) => {
      const location = parseLocation(StorageDescriptor?.Location);
      if (!location) {
        unlisted = `The files of partition ${values.join('/')} are not in an S3 folder of its own.`;
        unknown.push({ url: '', modified: Infinity, values });
        return;
      }
      const url = folderUrl(location);
      // A manifest's time serves as a file time, but sets no bound on the values in the files that it names.
      if (!counts && /symlink/i.test(StorageDescriptor?.InputFormat ?? '')) landings.set(url, Infinity);
      if (!url.startsWith(root) && !registered.has(url)) outside.push(location);
      registered.set(url, [...(registered.get(url) ?? []), values]);
    },
    { stopping },
  );
  if (left.length > 0) throw new Withdrawn();

  const listOutside = async (folder: S3Folder): Promise<void> => {
    try {
      for (const [url, modified] of await listLandings(check, folder, { counts })) {
        landings.set(url, Math.max(modified, landings.get(url) ?? modified));
      }
    } catch (error) {
      if (!(error instanceof AwsError)) throw error;
      unlisted = error.message;
      const url = folderUrl(folder);
      const under = registered.has(url) ? [url] : [...registered.keys()].filter((other) => other.startsWith(url));
      for (const url of under) landings.set(url, Infinity);
    }
  };
  await pMap(rootsOf(outside, layout?.levels.length ?? table.keys.length), listOutside, {
    concurrency: LIST_CONCURRENCY,
  });

  const { filled, unread } = assign(landings, (url) => registered.get(url) ?? []);
  return { partitions: [...filled, ...unknown], ...newestUnread(found, unread), unlisted };
}

/** Goes by the projection's own properties, since Athena ignores the catalog's partitions. */
async function projectedInventory(check: Check, found: Survey, counts?: FileFilter): Promise<Inventory> {
  const [root, projection] = [projectedRoot(check.table), currentProjection(check.table)];
  if (!root) return { unlisted: 'Its projection names no one bucket to list.' };
  const first = folderUrl(root) === folderUrl(found.listing.location) ? await found.listing.page({}) : undefined;
  const { filled, unread } = assign(await listLandings(check, root, { counts, first }), (url) => {
    const reach = projection?.reach(url);
    return reach?.values && !reach.inside ? [reach.values] : [];
  });
  return projection ? { partitions: filled, ...newestUnread(found, unread) } : { unregistered: pickNewest(unread) };
}

/** Which partitions have data, and when each last got a file. Throws `AwsError` if the table cannot be listed. */
export const takeInventory = (check: Check, found: Survey, counts?: FileFilter): Promise<Inventory> =>
  (isProjected(check.table) ? projectedInventory : catalogInventory)(check, found, counts);

/** Says which files that landed at or after `since` no query reads. */
export function unreadNotes({ table }: Check, { unregistered, stray }: Inventory, since = -Infinity): string[] {
  const run = (command: string): string => `run uncrawl ${command} ${shellWord(table.id)}`;
  return [unregistered, stray].flatMap((landing) => {
    if (!landing || landing.modified < since) return [];
    if (isProjected(table)) {
      const miss = currentProjection(table)?.reach(landing.url).miss;
      return miss ? `${landed(landing)} but its projection does not reach them (${miss}); ${run('doctor')}` : [];
    }
    return landing === stray
      ? `${landed(landing)} but that folder fits no partition; ${run('doctor')}`
      : `${landed(landing)} but their partition is not registered; ${run('backfill')}`;
  });
}

export const landed = ({ url, modified }: FolderModified): string =>
  `Files landed at ${instantText(modified)} in ${url}`;

export const newestListed = ({ partitions = [] }: Inventory): FolderModified | undefined =>
  pickNewest(partitions.filter(({ modified }) => modified < Infinity));

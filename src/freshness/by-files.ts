import pMap from 'p-map';
import { Withdrawn } from '../aws/aws.ts';
import { groupBy } from '../collections.ts';
import { Listing } from '../inventory/listing.ts';
import { Scan } from '../inventory/scan.ts';
import type { Layout } from '../layout/layout.ts';
import { partitionPeriod, readFolder } from '../layout/partition-id.ts';
import { findPartitions } from '../partitions/look-up.ts';
import { tableKind } from '../tables/kind.ts';
import type { Table } from '../tables/table.ts';
import { type Check, isFresh, type Watermark } from './check.ts';
import {
  type FolderModified,
  type Inventory,
  isPassedOver,
  newestListed,
  pickNewest,
  takeInventory,
  unreadNotes,
} from './inventory.ts';
import { type FileFilter, folderUrl, listLandings } from './landings.ts';
import { recentRange, survey } from './survey.ts';

const ARCHIVED = ['GLACIER', 'DEEP_ARCHIVE'];
const FOLDERS_PER_PERIOD = 32;

/** Leaves out what Athena does not read, and what the config says is not data. */
function dataFilter({ table }: Check, listing: Listing): FileFilter {
  const root = folderUrl(listing.location);
  const readsArchive = table.parameters.read_restored_glacier_objects?.toLowerCase() === 'true';
  return ({ key, storageClass = '' }, url) =>
    (readsArchive || !ARCHIVED.includes(storageClass)) &&
    !(url.startsWith(root) && isPassedOver(listing, url.slice(root.length) + key));
}

async function newestUnder(check: Check, listing: Listing, folder: string): Promise<FolderModified | undefined> {
  const { bucket, prefix } = listing.location;
  const hudiLogs = /Hoodie\w*Realtime/.test(check.table.definition.StorageDescriptor?.InputFormat ?? '');
  const landings = await listLandings(
    check,
    { bucket, prefix: prefix + folder },
    { counts: dataFilter(check, listing), hudiLogs },
  );
  return pickNewest([...landings].map(([url, modified]) => ({ url, modified })));
}

/** Spares a large table its listing, if one of its newest folders proves it fresh. */
async function recentInventory(check: Check, layout: Layout, listing: Listing): Promise<Inventory | undefined> {
  const folders: string[] = [];
  for await (const found of new Scan({ layout, listing, range: recentRange(check, check.staleAfter) }).chunks()) {
    if (check.stopping()) throw new Withdrawn();
    folders.push(...found);
  }
  const places = folders.sort().flatMap((folder) => {
    const place = readFolder(layout, folder);
    return place ? [{ folder, place }] : [];
  });
  const periods = [...groupBy(places, ({ place }) => partitionPeriod(layout, place) ?? 0)].sort(([a], [b]) => b - a);
  for (const [, group] of periods) {
    const landings = await pMap(group.slice(0, FOLDERS_PER_PERIOD), async ({ folder, place }) => {
      const landing = await newestUnder(check, listing, folder);
      return landing && { ...landing, place };
    });
    const newest = pickNewest(landings);
    if (!newest || !isFresh(check, { instant: newest.modified })) continue;
    const [partition] = await findPartitions(check.aws, check.table, layout, [newest.place]);
    return partition ? { partitions: [{ ...newest, values: partition.Values ?? [] }] } : { unregistered: newest };
  }
  return undefined;
}

/** Spark registers a Delta table with a placeholder for its location, and the real one as a SerDe parameter. */
function withRealLocation(table: Table): Table {
  const { Location, SerdeInfo } = table.definition.StorageDescriptor ?? {};
  if (!Location?.includes('__PLACEHOLDER__')) return table;
  return {
    ...table,
    definition: { ...table.definition, StorageDescriptor: { Location: SerdeInfo?.Parameters?.path } },
  };
}

async function newestFile(check: Check): Promise<FolderModified | undefined> {
  const { aws, table } = check;
  if (tableKind(table) !== 'partitioned') return newestUnder(check, new Listing(aws, withRealLocation(table)), '');
  const found = await survey(check);
  const { layout, listing, small } = found;
  const recent = !small && layout?.unit ? await recentInventory(check, layout, listing) : undefined;
  const inventory = recent ?? (await takeInventory(check, found, dataFilter(check, listing)));
  const listed = newestListed(inventory);
  const newest = pickNewest<FolderModified>([listed, inventory.unregistered]);
  const fresh = isFresh(check, newest && { instant: newest.modified });
  if (inventory.unlisted && !fresh) throw new Error(inventory.unlisted);
  check.notes.push(
    ...unreadNotes(check, fresh ? { unregistered: inventory.unregistered } : inventory, listed?.modified),
  );
  return newest;
}

/** The time of the table's newest data file, or undefined if it has none. */
export async function watermarkByFiles(check: Check): Promise<Watermark | undefined> {
  const newest = await newestFile(check);
  return newest && { instant: newest.modified };
}

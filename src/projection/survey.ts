import { Listing } from '../inventory/listing.ts';
import { Scan } from '../inventory/scan.ts';
import type { Layout } from '../layout/layout.ts';
import { partitionPeriod, readValues } from '../layout/partition-id.ts';
import { startOf } from '../layout/period.ts';
import { type Entry, type Inventory, partitionLabel, takeInventory } from '../partitions/inventory.ts';
import { findInvisible } from '../partitions/invisible.ts';
import { Registered } from '../partitions/registered.ts';
import type { Context } from '../run/context.ts';
import { lacksFormat } from '../tables/format.ts';
import type { Table } from '../tables/table.ts';
import type { Tally } from '../text.ts';
import { descriptorComparer } from './descriptor.ts';

export interface Ground {
  layout: Layout;
  listing: Listing;
}

/** All of a table's partitions and folders. */
export interface Survey extends Inventory {
  /** How a partition's own descriptor differs from the table's. */
  differences: Map<Entry, string>;
  /** The folders of partitions that no engine can read. A projection can only add their rows. */
  unreadable: Set<string>;
  /** Folders of the layout that the config ignores. A projection reads them regardless. */
  ignored: string[];
}

/** Of these paths, the ones that hold data. */
export const withData = ({ layout, listing }: Ground, paths: string[]): Promise<Tally> =>
  findInvisible({ layout, listing, registered: new Registered(layout, listing.location) }, paths);

export function isAwaitingData({ layout, today }: Inventory, { holds, values }: Entry): boolean {
  const place = holds === 'nothing' && readValues(layout, values);
  return !!place && (partitionPeriod(layout, place) ?? -Infinity) >= startOf(today, layout.unit ?? 'day');
}

async function ignoredFolders({ aws }: Context, table: Table, { layout, folders }: Inventory): Promise<string[]> {
  if (table.settings.ignore.length === 0) return [];
  const listing = new Listing(aws, { ...table, settings: { ...table.settings, ignore: [] } });
  return (await new Scan({ layout, listing, range: {} }).all()).filter((folder) => !folders.has(folder));
}

export async function surveyTable(context: Context, table: Table): Promise<Survey> {
  const differenceOf = descriptorComparer(table);
  const differences = new Map<Entry, string>();
  const unreadable = new Set<string>();
  const inventory = await takeInventory(context, table, ({ StorageDescriptor = {} }, entry) => {
    const difference = differenceOf(StorageDescriptor);
    if (difference) differences.set(entry, difference);
    if (lacksFormat(table, StorageDescriptor)) unreadable.add(partitionLabel(entry));
  });
  return { ...inventory, differences, unreadable, ignored: await ignoredFolders(context, table, inventory) };
}

import type { TableInventory } from '../inventory/inventory.ts';
import type { Listing } from '../inventory/listing.ts';
import { locate } from '../inventory/locate.ts';
import type { Observation } from '../run/findings.ts';
import { isSymlink, storageFormat } from '../tables/format.ts';
import { tableKind } from '../tables/kind.ts';
import { TABLE_FORMAT_NAMES, type TableFormat } from '../tables/table-formats.ts';

const ENTRIES_PROBED = 100;

export interface ManagedFolder {
  root: string;
  format: TableFormat;
}

export const observeTableFormat = (listing: Listing, { root, format }: ManagedFolder): Observation => ({
  kind: 'table-format',
  example: listing.location.url + root,
  detail: TABLE_FORMAT_NAMES[format],
  once: true,
});

/** The Delta, Iceberg and Hudi folders that the listing has shown, unless the catalog knows the table as such. */
export function listManagedFolders({ table, tableFormats }: Listing): ManagedFolder[] {
  if (!tableKind(table).endsWith('partitioned') || isSymlink(table.definition.StorageDescriptor)) return [];
  return [...tableFormats].map(([root, format]) => ({ root, format }));
}

/** Unlike the other markers, Iceberg's is not told by its folder's name. */
async function lookInMetadata(listing: Listing): Promise<void> {
  if (!listing.hasUnseenMetadata || listing.tableFormats.has('')) return;
  const { truncated } = await listing.keptPage({ under: 'metadata/', limit: ENTRIES_PROBED });
  if (truncated && !listing.tableFormats.has('')) await listing.keptPage({ under: 'metadata/v', limit: 1 });
}

/** Lists the places where a marker would be, if the scan may have passed them by. */
export async function lookForMarkers(listing: Listing): Promise<void> {
  if (!['parquet', 'orc', 'avro'].includes(storageFormat(listing.table).kind)) return;
  const { folders, truncated } = await listing.keptPage({ delimited: true, limit: ENTRIES_PROBED });
  const last = folders.at(-1) ?? '';
  if (truncated && last < '_delta_log/') await listing.keptPage({ under: '_delta_log/', limit: 1 });
  await lookInMetadata(listing);
}

/** Those of the managed folders that the table's partitions lie in or above. Any other is a stray like the rest. */
export async function findManagedFolders(inventory: TableInventory): Promise<ManagedFolder[]> {
  const { listing, range } = inventory;
  // A scan of some dates starts after the markers, or ends before them.
  await ((range.from ?? range.until) === undefined ? lookInMetadata(listing) : lookForMarkers(listing));
  return listManagedFolders(listing).filter(({ root }) =>
    ['inner', 'partition'].includes(locate(inventory, root).kind),
  );
}

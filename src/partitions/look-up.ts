import type { Partition } from '@aws-sdk/client-glue';
import pMap from 'p-map';
import type { Aws } from '../aws/aws.ts';
import { KEYS_PER_LOOKUP, lookUpPartitions } from '../aws/glue-partition-reads.ts';
import { chunk } from '../collections.ts';
import type { Layout } from '../layout/layout.ts';
import { formatFolder, formatValues, identityKey, type PartitionId, valueSpellings } from '../layout/partition-id.ts';
import { columnCount, folderIn, type Table, tableLocation } from '../tables/table.ts';

// A look-up cannot leave the columns out, so a wide table gets smaller ones.
const COLUMNS_PER_LOOKUP = 100_000;
const MIN_KEYS_PER_LOOKUP = 200;
const LOOKUP_CONCURRENCY = 8;

async function withoutColumns(aws: Aws, table: Table, wanted: string[][], size: number): Promise<Partition[]> {
  const lookUp = async (batch: string[][]): Promise<Partition[]> =>
    (await lookUpPartitions(aws, table, batch)).map(({ Values, StorageDescriptor }) => ({
      Values,
      StorageDescriptor: { Location: StorageDescriptor?.Location },
    }));
  return (await pMap(chunk(wanted, size), lookUp, { concurrency: LOOKUP_CONCURRENCY })).flat();
}

/** The values and locations of the partitions at these places, under whichever spelling they are registered. */
export async function findPartitions(
  aws: Aws,
  table: Table,
  layout: Layout,
  places: PartitionId[],
): Promise<Partition[]> {
  const distinct = [...new Map(places.map((place) => [identityKey(layout, place), place])).values()];
  const size = Math.min(
    KEYS_PER_LOOKUP,
    Math.max(MIN_KEYS_PER_LOOKUP, Math.floor(COLUMNS_PER_LOOKUP / columnCount(table))),
  );
  const all = distinct.length <= size ? distinct.flatMap((place) => valueSpellings(layout, place)) : undefined;
  if (all && all.length <= KEYS_PER_LOOKUP) return withoutColumns(aws, table, all, KEYS_PER_LOOKUP);

  // Too many for one call: other spellings are tried only where the layout's own does not settle the matter.
  const usual = await withoutColumns(
    aws,
    table,
    distinct.map((place) => formatValues(layout, place)),
    size,
  );
  const location = tableLocation(table);
  const settled = new Set(usual.map(({ StorageDescriptor }) => folderIn(location, StorageDescriptor?.Location)));
  const others = distinct.flatMap((place) =>
    settled.has(formatFolder(layout, place)) ? [] : valueSpellings(layout, place).slice(1),
  );
  return [...usual, ...(await withoutColumns(aws, table, others, KEYS_PER_LOOKUP))];
}

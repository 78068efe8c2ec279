import type { Column, StorageDescriptor } from '@aws-sdk/client-glue';
import { widensByName } from '../tables/column-types.ts';
import { formatDifference, normalColumns, storageFormat } from '../tables/format.ts';
import type { Table } from '../tables/table.ts';

const describeBuckets = ({ NumberOfBuckets = 0, BucketColumns = [] }: StorageDescriptor): string =>
  NumberOfBuckets > 0 ? `${NumberOfBuckets} by ${BucketColumns}` : 'none';

/** Says how a partition's own descriptor reads its files differently from the table's, if it does. */
export function descriptorComparer(table: Table): (partition: StorageDescriptor) => string | undefined {
  const own = table.definition.StorageDescriptor ?? {};
  const fields = normalColumns(own.Columns);
  const named = new Map(fields.map((field) => [field.name, field]));
  const { kind, byName } = storageFormat(table);
  // Athena matches the columns of JSON and Avro partitions to the table's by position.
  const inAnyOrder = byName && (kind === 'parquet' || kind === 'orc');

  function columnDifference(column: Column, at: number): string | undefined {
    if (own.Columns?.[at]?.Name === column.Name && own.Columns?.[at]?.Type === column.Type) return undefined;
    const [{ name = '', type = '' } = {}] = normalColumns([column]);
    const read = inAnyOrder ? named.get(name) : fields[at];
    if (!read) return undefined;
    if (read.name !== name && (byName || named.has(name))) return `column ${at + 1} is ${name}, not ${read.name}`;
    return widensByName(type, read.type) ? undefined : `${name} is ${type}, not ${read.type}`;
  }

  return (partition) => {
    const [buckets, usual] = [describeBuckets(partition), describeBuckets(own)];
    return (
      formatDifference(table, partition) ??
      (buckets === usual ? undefined : `its buckets are ${buckets}, not ${usual}`) ??
      partition.Columns?.map(columnDifference).find(Boolean)
    );
  };
}

import type { TableInventory } from '../inventory/inventory.ts';
import { partitionLabel } from '../inventory/records.ts';
import { record, type Tallies } from '../run/findings.ts';
import { parquetReadsAs } from '../schema/compare.ts';
import type { DescriptorDrift } from '../schema/drift.ts';
import type { Field } from '../schema/hive-type.ts';

/** What a table's partitions have that bears on appending a column to it. */
export interface PartitionColumns {
  /** The columns that only partitions have, each once. */
  extra: Field[];
  someByPosition: boolean;
}

/** Records how the partitions' columns and formats differ from the table's. */
export function checkPartitionSchemas(
  inventory: TableInventory<DescriptorDrift>,
  tallies: Tallies,
  columns: PartitionColumns,
): void {
  const seen = new Set<DescriptorDrift>();
  for (const partition of inventory.partitions('inspected')) {
    const { detail: drift } = partition;
    if (!drift) continue;
    const { format, conflict, lacks, formatDifference } = drift;
    const about = (what: string): string => `${partitionLabel(partition)} (${what})`;
    if (formatDifference) record(tallies, { kind: 'partition-formats', example: about(formatDifference) });
    const hidesData = !(format.kind === 'parquet' && format.byName);
    if (conflict) record(tallies, { kind: 'mismatched-partitions', example: about(conflict) });
    else if (lacks) record(tallies, { kind: 'outdated-partitions', example: about(`no ${lacks}`), hidesData });
    seen.add(drift);
  }
  for (const { format, extra } of seen) {
    columns.someByPosition ||= !format.byName;
    const isNew = ({ name, type }: Field): boolean =>
      !columns.extra.some((each) => each.name === name && each.type === type);
    columns.extra.push(...extra.filter(isNew));
  }
}

/** Why some partition would fail or be misread if the table gained this column. */
export function objectionByPartitions(
  { extra, someByPosition }: PartitionColumns,
  { name, type }: Field,
): string | undefined {
  if (someByPosition) return 'some partitions are read by position';
  const other = extra.find((written) => written.name === name && !parquetReadsAs(written.type, type));
  return other && `some partitions have it as ${other.type}`;
}

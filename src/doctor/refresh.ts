import pMap from 'p-map';
import { type Aws, Stopped } from '../aws/aws.ts';
import { AwsError } from '../aws/failure.ts';
import type { S3File } from '../aws/s3.ts';
import { batched } from '../collections.ts';
import type { TableInventory } from '../inventory/inventory.ts';
import { type PartitionRecord, partitionLabel } from '../inventory/records.ts';
import type { PartitionChange } from '../partitions/changes.ts';
import { record, type Tallies } from '../run/findings.ts';
import { parquetReadsAs } from '../schema/compare.ts';
import type { DescriptorDrift } from '../schema/drift.ts';
import { type Location, parseLocation } from '../tables/table.ts';
import { dataFiles, readColumns } from './parquet.ts';

const PARTITIONS_PER_CHUNK = 100;
const PARTITION_CONCURRENCY = 16;
const FOOTER_CONCURRENCY = 4;

/** Whether every file of a partition has the table's types. An empty partition has none to misread. */
async function filesFit(aws: Aws, folder: Location, { format, retyped }: DescriptorDrift): Promise<boolean> {
  const wanted = new Map(retyped.map(({ name, type }) => [name, type]));
  let fit = true;
  const check = async (file: S3File): Promise<void> => {
    if (!fit) return;
    const columns = await readColumns(aws, folder, file).catch((error: unknown) => {
      if (error instanceof AwsError || error instanceof Stopped) throw error;
    });
    const fits = columns?.every(
      ({ name, type, spellable }) => !wanted.has(name) || (spellable && parquetReadsAs(type, wanted.get(name) ?? '')),
    );
    if (!fits) fit = false;
  };
  for await (const files of dataFiles(aws, folder)) {
    if (files.length > 0 && !(format.kind === 'parquet' && format.byName)) return false;
    await pMap(files, check, { concurrency: FOOTER_CONCURRENCY });
    if (!fit) return false;
  }
  return true;
}

/** Gives partitions the table's columns where that is safe, and notes those where their files might be misread. */
export async function* planRefresh(
  aws: Aws,
  inventory: TableInventory<DescriptorDrift>,
  tallies: Tallies,
): AsyncGenerator<PartitionChange[]> {
  const plan = async (partition: PartitionRecord<DescriptorDrift>): Promise<PartitionChange[]> => {
    const { detail: drift, location } = partition;
    const folder = parseLocation(location);
    if (!folder || !(drift?.conflict || drift?.lacks)) return [];
    if (drift.evident || (await filesFit(aws, folder, drift)))
      return [{ action: 'update', effect: 'refreshed', partition, copy: 'columns' }];
    record(tallies, { kind: 'not-refreshed', example: partitionLabel(partition) });
    return [];
  };
  for (const batch of batched(inventory.partitions('inspected'), PARTITIONS_PER_CHUNK))
    yield (await pMap(batch, plan, { concurrency: PARTITION_CONCURRENCY })).flat();
}

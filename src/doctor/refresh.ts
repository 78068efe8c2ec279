import type { Partition, PartitionInput } from '@aws-sdk/client-glue';
import pMap from 'p-map';
import { AwsError } from '../aws/failure.ts';
import { lookUpPartitions } from '../aws/glue-partition-reads.ts';
import { toPartitionInput, UPDATE_BATCH_SIZE, updatePartitions } from '../aws/glue-partition-writes.ts';
import type { S3File } from '../aws/s3.ts';
import { type BatchRun, runBatches } from '../partitions/batches.ts';
import type { Entry } from '../partitions/inventory.ts';
import type { Context } from '../run/context.ts';
import { checkDeadline } from '../run/restart.ts';
import { parquetReadsAs } from '../tables/column-types.ts';
import { folderIn, type Location, parseLocation, type Table, tableLocation } from '../tables/table.ts';
import { Tally } from '../text.ts';
import { type Drift, driftFinder } from './drift.ts';
import { dataFiles, readColumns } from './parquet.ts';

const PARTITION_CONCURRENCY = 8;
const FOOTER_CONCURRENCY = 4;
const COLUMNS_PER_BATCH = 10_000;

export interface Refresh extends BatchRun {
  planned: number;
  /** Partitions left as they are, since their files might be misread. */
  refused: Tally;
}

/** Whether every file of a partition has the table's types. An empty partition has none to misread. */
async function filesFit(context: Context, folder: Location, { format, retyped }: Drift): Promise<boolean> {
  const wanted = new Map(retyped.map(({ name, type }) => [name, type]));
  let fit = true;
  const check = async (file: S3File): Promise<void> => {
    if (!fit) return;
    checkDeadline(context);
    const columns = await readColumns(context.aws, folder, file).catch((error: unknown) => {
      if (error instanceof AwsError) throw error;
    });
    const fits = columns?.every(
      ({ name, type, spellable }) => !wanted.has(name) || (spellable && parquetReadsAs(type, wanted.get(name) ?? '')),
    );
    if (!fits) fit = false;
  };
  for await (const files of dataFiles(context.aws, folder)) {
    if (files.length > 0 && !(format.kind === 'parquet' && format.byName)) return false;
    await pMap(files, check, { concurrency: FOOTER_CONCURRENCY });
    if (!fit) return false;
  }
  return true;
}

/** Gives partitions the table's columns where that is safe. Each is read afresh, and all else in it is kept. */
export async function refreshColumns(
  context: Context,
  table: Table,
  entries: Entry[],
  dryRun: boolean,
): Promise<Refresh> {
  const { aws } = context;
  const { Columns = [] } = table.definition.StorageDescriptor ?? {};
  const driftOf = driftFinder(table);
  const refused = new Tally();
  let planned = 0;

  const refreshed = async (partition: Partition): Promise<PartitionInput[]> => {
    const descriptor = partition.StorageDescriptor;
    const drift = driftOf(descriptor);
    const folder = parseLocation(descriptor?.Location);
    if (!folder || !(drift.conflict || drift.lacks)) return [];
    if (drift.evident || (await filesFit(context, folder, drift)))
      return [{ ...toPartitionInput(partition), StorageDescriptor: { ...descriptor, Columns } }];
    refused.add(folderIn(tableLocation(table), folder.url) ?? folder.url);
    return [];
  };
  const size = Math.min(UPDATE_BATCH_SIZE, Math.ceil(COLUMNS_PER_BATCH / Columns.length));
  const run = await runBatches(context, entries, size, async (batch) => {
    const wanted = batch.map(({ values }) => values);
    const partitions = await lookUpPartitions(aws, table, wanted);
    const inputs = (await pMap(partitions, refreshed, { concurrency: PARTITION_CONCURRENCY })).flat();
    planned += inputs.length;
    return dryRun || inputs.length === 0 ? undefined : updatePartitions(aws, table, inputs);
  });
  return { ...run, planned, refused };
}

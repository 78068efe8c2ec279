import { lookUpPartitions } from '../aws/glue-partition-reads.ts';
import { DELETE_BATCH_SIZE, deletePartitions, toPartitionInput } from '../aws/glue-partition-writes.ts';
import { errorMessage } from '../errors.ts';
import { partitionAge } from '../partitions/age.ts';
import { runBatches } from '../partitions/batches.ts';
import { type Entry, hasObjects, partitionLabel, takeInventory } from '../partitions/inventory.ts';
import type { Context, SavePruned } from '../run/context.ts';
import { describeTally } from '../run/note.ts';
import type { TableReport } from '../run/report.ts';
import type { Table } from '../tables/table.ts';
import { plural, Tally, thousands } from '../text.ts';

const MAX_PERCENT = 30;

export interface PruneReport extends TableReport {
  /** How many partitions the table had. */
  partitions?: number;
  /** In a plan or a refusal, the partitions that would be deleted or restored. */
  planned?: number;
  /** Partitions that Glue confirmed as deleted. */
  deleted?: number;
  /** Partitions that Glue confirmed as restored. */
  created?: number;
  examples?: string[];
  /** Where the deleted partitions' definitions are. */
  savedTo?: string;
}

export interface Prune {
  yes?: boolean;
  force?: boolean;
  save: SavePruned;
}

/** Each batch is read and listed afresh, then saved, then deleted. */
async function remove(context: Context, table: Table, entries: Entry[], save: SavePruned) {
  const { aws } = context;
  const refilled = new Tally();
  let savedTo: string | undefined;
  let listingFailed = false;
  const stillEmpty = async (location = ''): Promise<boolean> => {
    const filled = await hasObjects(aws, location).catch((error: unknown) => {
      listingFailed = true;
      throw error;
    });
    if (filled) refilled.add(location);
    return !filled;
  };
  const run = await runBatches(context, entries, DELETE_BATCH_SIZE, async (batch) => {
    const wanted = batch.map(({ values }) => values);
    const partitions = await lookUpPartitions(aws, table, wanted);
    const empty = await Promise.all(partitions.map(({ StorageDescriptor }) => stillEmpty(StorageDescriptor?.Location)));
    const inputs = partitions.filter((_, at) => empty[at]).map(toPartitionInput);
    if (inputs.length === 0 || listingFailed) return undefined;
    const address = { CatalogId: table.definition.CatalogId, DatabaseName: table.database, TableName: table.name };
    try {
      savedTo = await save(inputs.map((PartitionInput) => ({ ...address, PartitionInput })));
    } catch (cause) {
      throw new Error(`Partitions whose definitions could not be saved were not deleted: ${errorMessage(cause)}.`, {
        cause,
      });
    }
    return deletePartitions(aws, table, inputs);
  });
  return { ...run, savedTo, refilled };
}

/** Plans, and with `yes` deletes, the past partitions of one table whose own location holds nothing. */
export async function pruneTable(
  context: Context,
  table: Table,
  { yes, force, save }: Prune,
): Promise<{ report: PruneReport; finished: boolean }> {
  const { layout, entries, today, failure } = await takeInventory(context, table);
  if (failure) throw new Error(`Nothing was deleted, as a partition's location could not be listed. ${failure}`);
  const [planned, current, unclear, foreign] = [new Tally(), new Tally(), new Tally(), new Tally()];
  const doomed = entries.filter((entry) => {
    if (entry.holds === 'not in s3') foreign.add(partitionLabel(entry));
    if (entry.holds !== 'nothing') return false;
    const age = partitionAge(layout, entry.values, today);
    ({ past: planned, current, unclear })[age].add(partitionLabel(entry));
    return age === 'past';
  });
  const report: PruneReport = {
    table: table.id,
    status: planned.count > 0 ? 'changed' : 'unchanged',
    partitions: entries.length,
    deleted: 0,
    ...(planned.count > 0 && { examples: planned.examples }),
    notes: [
      ...describeTally(current, 'empty partition', 'kept for today or later'),
      ...describeTally(unclear, 'empty partition', 'kept, as the date cannot be read and may lie ahead'),
      ...describeTally(foreign, 'partition', 'kept, as the location is not in S3'),
    ],
  };
  if (!force && planned.count * 100 > entries.length * MAX_PERCENT) {
    const percent = Math.ceil((planned.count * 100) / entries.length);
    const excess = `Deleting ${thousands(planned.count)} of ${plural(entries.length, 'partition')} is ${percent}%, above the limit of ${MAX_PERCENT}%. Check that the data is really gone, then add --force.`;
    if (yes) return { report: { ...report, status: 'failed', reason: excess, planned: planned.count }, finished: true };
    report.notes.unshift(excess);
  }
  if (!yes) return { report: { ...report, planned: planned.count }, finished: true };

  const run = await remove(context, table, doomed, save);
  report.notes.push(...describeTally(run.refilled, 'partition', 'kept, as objects were there at the second look'));
  const status = run.failure ? 'failed' : run.applied > 0 ? 'changed' : 'unchanged';
  return {
    report: { ...report, status, reason: run.failure, deleted: run.applied, savedTo: run.savedTo },
    finished: run.finished,
  };
}

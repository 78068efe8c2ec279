import type { TableInventory } from '../inventory/inventory.ts';
import { isInS3 } from '../inventory/paths.ts';
import { InventoryReader } from '../inventory/read.ts';
import { type PartitionRecord, partitionLabel } from '../inventory/records.ts';
import { partitionAge } from '../partitions/age.ts';
import { Applied, applyPartitionChanges } from '../partitions/apply.ts';
import type { PartitionChange } from '../partitions/changes.ts';
import { findEmptyPartitions } from '../partitions/empty.ts';
import type { SavePruned } from '../run/context.ts';
import { listNotes, record, type Tallies } from '../run/findings.ts';
import type { TableReport } from '../run/report.ts';
import type { TableContext } from '../run/steps.ts';
import { dayAt, type Table } from '../tables/table.ts';
import { addExample, plural, tallyUp, thousands } from '../text.ts';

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

/** The past partitions whose own location holds nothing. The empty ones that stay are noted in `tallies`. */
async function* findExpired(
  item: TableContext,
  inventory: TableInventory,
  tallies: Tallies,
): AsyncGenerator<PartitionRecord> {
  const today = dayAt(inventory.table, item.now);
  for (const partition of inventory.partitions('irregular'))
    if (!isInS3(partition.path)) record(tallies, { kind: 'kept-outside-s3', example: partitionLabel(partition) });
  for await (const { partition, failure } of findEmptyPartitions(item.aws, inventory)) {
    if (failure)
      throw new Error(`Nothing more was deleted, as a partition's location could not be listed. ${failure.message}`);
    const age = partitionAge(inventory.layout, partition.values, today);
    if (age === 'past') yield partition;
    else
      record(tallies, {
        kind: age === 'current' ? 'kept-current' : 'kept-undated',
        example: partitionLabel(partition),
      });
  }
}

async function* planDrops(expired: AsyncIterable<PartitionRecord>): AsyncGenerator<PartitionChange[]> {
  for await (const partition of expired) yield [{ action: 'drop', effect: 'deleted', partition, ifEmpty: true }];
}

function describeExcess(planned: number, partitions: number): string | undefined {
  if (planned * 100 <= partitions * MAX_PERCENT) return undefined;
  const percent = Math.ceil((planned * 100) / partitions);
  return `Deleting ${thousands(planned)} of ${plural(partitions, 'partition')} is ${percent}%, above the limit of ${MAX_PERCENT}%. Check that the data is really gone, then add --force.`;
}

/** Plans, and with `yes` deletes, the past partitions of one table whose own location holds nothing. */
export async function pruneTable(item: TableContext, table: Table, { yes, force, save }: Prune): Promise<PruneReport> {
  const reader = new InventoryReader(item, table, { findEmpty: true });
  const start = { planned: tallyUp(), partitions: 0, kept: {} as Tallies };
  const { planned, partitions, kept } = await reader.pass(start, async (inventory, state) => {
    state.partitions += inventory.countPartitions();
    for await (const partition of findExpired(item, inventory, state.kept))
      addExample(state.planned, partitionLabel(partition));
  });
  const report: PruneReport = {
    table: table.id,
    status: planned.count > 0 ? 'changed' : 'unchanged',
    partitions,
    deleted: 0,
    ...(planned.count > 0 && { examples: planned.examples }),
    notes: listNotes(kept),
  };
  const excess = force ? undefined : describeExcess(planned.count, partitions);
  if (!yes) return { ...report, planned: planned.count, notes: [...(excess ? [excess] : []), ...report.notes] };
  if (excess) return { ...report, status: 'failed', reason: excess, planned: planned.count };
  if (planned.count === 0) return report;

  const applied = new Applied();
  const soFar = () =>
    ({
      status: applied.changed ? 'changed' : 'unchanged',
      deleted: applied.count('deleted'),
      savedTo: applied.savedTo,
    }) as const;
  item.onStop(soFar);
  const { tallies, failure } = await reader.pass<{ tallies: Tallies; failure?: string }>(
    { tallies: {} },
    async (inventory, state) => {
      if (state.failure) return;
      const drops = planDrops(findExpired(item, inventory, {}));
      await applyPartitionChanges(item, table, drops, { applied, tallies: state.tallies, save });
      state.failure = applied.failure;
    },
  );
  const notes = [...report.notes, ...listNotes(tallies)];
  return { ...report, ...soFar(), notes, ...(failure && { status: 'failed', reason: failure }) };
}

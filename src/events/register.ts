import type { TableInventory } from '../inventory/inventory.ts';
import { Applied, applyPartitionChanges } from '../partitions/apply.ts';
import type { Create } from '../partitions/changes.ts';
import { planChanges } from '../partitions/reconcile.ts';
import { keepsPartitions } from '../projection/findings.ts';
import { extendProjection } from '../projection/upkeep.ts';
import { record, reportTable, type Tallies } from '../run/findings.ts';
import type { TableContext } from '../run/steps.ts';
import { type PartitionReport, reportCounts } from '../sync/report.ts';
import { dayAt } from '../tables/table.ts';

/**
 * Only the creations of the plan, since a repair needs the whole table in view. Each is marked, so that sync can
 * take it back if the folder's writer registers it too.
 */
async function planCreations(inventory: TableInventory, tallies: Tallies, now: Date): Promise<Create[]> {
  const options = { today: dayAt(inventory.table, now), repairs: 'own' } as const;
  const creations: Create[] = [];
  for await (const changes of planChanges(inventory, (seen) => record(tallies, seen), options))
    for (const change of changes) if (change.action === 'create') creations.push({ ...change, mark: 'event' });
  return creations;
}

/** Makes an inventory's folders visible, and says which need nothing more. Throws if a write fails. */
export async function registerFolders(
  item: TableContext,
  inventory: TableInventory,
): Promise<{ report: PartitionReport; settled: string[] }> {
  const { table } = inventory;
  const tallies: Tallies = {};
  const applied = new Applied();
  const keeps = keepsPartitions(inventory);
  const existing = [...inventory.folders((_, registered) => registered || !keeps)].map(({ path }) => path);
  const count = () => reportCounts(applied, keeps ? existing.length : 0);
  item.onStop(count);

  const creations = keeps ? await planCreations(inventory, tallies, item.now) : [];
  await applyPartitionChanges(item, table, [creations], { applied, tallies });
  const { note } = await extendProjection(item, table, inventory, false);
  const failure = applied.describeFailure();
  if (failure) throw new Error(failure);

  const outcome = { changed: applied.changed || note !== undefined, notes: note ? [note] : [] };
  return {
    report: { ...count(), ...reportTable(table, tallies, outcome) },
    settled: [...existing, ...creations.map(({ folder }) => folder)],
  };
}

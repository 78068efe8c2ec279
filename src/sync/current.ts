import { batched } from '../collections.ts';
import { PATHS_PER_CHUNK } from '../inventory/contents.ts';
import type { TableInventory } from '../inventory/inventory.ts';
import type { InventoryReader } from '../inventory/read.ts';
import { type Period, startOf, step } from '../layout/period.ts';
import { admitAhead } from '../partitions/admit.ts';
import { isFree, isSpellingKnown, listComing, recentFrom } from '../partitions/ahead.ts';
import type { PartitionChange } from '../partitions/changes.ts';
import { createAhead } from '../partitions/plan.ts';
import { newestSpelling, planChanges } from '../partitions/reconcile.ts';
import { keepsPartitions } from '../projection/findings.ts';

const WAITS_FOR_FOLDER =
  'Some partitions wait for their folders, as none shows yet whether a number below 10 is padded.';

/** The partitions to create before their data. `notes` gets the reason where some are not. */
export async function* planAhead(
  reader: InventoryReader,
  inventory: TableInventory,
  today: Period,
  notes: string[],
): AsyncGenerator<PartitionChange[]> {
  const spelling = newestSpelling(inventory);
  const { ids, note } = listComing(inventory, spelling, today);
  if (note) notes.push(note);
  for (const batch of batched(ids, PATHS_PER_CHUNK)) {
    await reader.lookUp(inventory, batch);
    const free = await admitAhead(
      inventory,
      spelling.layout,
      batch.filter((id) => isFree(inventory, spelling.layout, id)),
    );
    const known = free.filter((id) => isSpellingKnown(inventory, spelling, id));
    if (known.length < free.length && !notes.includes(WAITS_FOR_FOLDER)) notes.push(WAITS_FOR_FOLDER);
    yield known.map((id) => createAhead(spelling.layout, id, 'empty'));
  }
}

/**
 * The current partitions of a table that is not in hand whole. They are all marked, so that the comparison of the
 * whole table can take one back if its folder turns out to be registered under other values.
 */
export async function* planCurrent(
  reader: InventoryReader,
  today: Period,
  notes: string[],
): AsyncGenerator<PartitionChange[]> {
  const inventory = await reader.readDates((layout) => ({ from: recentFrom(layout, today) }));
  const { unit } = inventory.layout;
  if (!unit || !keepsPartitions(inventory)) return;
  // Yesterday's partitions show how their writer spells values.
  const from = startOf(step(today, 'day', -1), unit);
  for (const batch of batched(
    inventory.folders((period = from) => period >= from),
    PATHS_PER_CHUNK,
  ))
    await reader.lookUp(
      inventory,
      batch.map(({ path }) => path),
    );
  yield* planAhead(reader, inventory, today, notes);
  const options = { today, range: { from: today }, repairs: 'own', marksCurrent: true } as const;
  for await (const changes of planChanges(inventory, () => {}, options))
    yield changes.filter((change) => change.action === 'create' && change.mark);
}

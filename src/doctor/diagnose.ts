import { isScanned } from '../inventory/contents.ts';
import type { TableInventory } from '../inventory/inventory.ts';
import { InventoryReader } from '../inventory/read.ts';
import type { PartitionRecord } from '../inventory/records.ts';
import { UnclearLayout } from '../layout/learn/learn.ts';
import { partitionPeriod } from '../layout/partition-id.ts';
import type { Period } from '../layout/period.ts';
import { layoutFromTemplate, printTemplate } from '../layout/template.ts';
import { checkLocations, checkStrays, planChanges } from '../partitions/reconcile.ts';
import { projectionInForce } from '../projection/evaluate.ts';
import { checkProjection, checkReach, keepsPartitions, projectionNotes, reachTest } from '../projection/findings.ts';
import type { Finding } from '../run/finding.ts';
import { listFindings, listNotes, record, type Tallies } from '../run/findings.ts';
import { Steps, type TableContext } from '../run/steps.ts';
import { type DescriptorDrift, descriptorInspector } from '../schema/drift.ts';
import type { Field } from '../schema/hive-type.ts';
import { storageFormat } from '../tables/format.ts';
import { isProjected, skipReason, tableKind } from '../tables/kind.ts';
import { dayAt, parseLocation, type Table, tableLocation } from '../tables/table.ts';
import { type ColumnCheck, checkFileColumns, MAX_FOLDERS_OPENED } from './file-columns.ts';
import { checkEmpty } from './gaps.ts';
import { checkPartitionSchemas, objectionByPartitions, type PartitionColumns } from './partition-schemas.ts';

export { stepsCursor as doctorCursor } from '../run/steps.ts';

export interface Diagnosis {
  tallies: Tallies;
  /** What was not checked. */
  unchecked: string[];
  /** The files' columns that it is safe to append to the table. */
  appendable: Field[];
}

interface NewFolder {
  rank: number;
  url: string;
}

interface Survey {
  tallies: Tallies;
  columns: PartitionColumns;
  newest: NewFolder[];
  layout?: string;
}

export type DoctorReader = InventoryReader<DescriptorDrift>;

export const doctorReader = (item: TableContext, table: Table, steps: Steps): DoctorReader =>
  new InventoryReader(item, table, { inspect: descriptorInspector(table), findEmpty: true }, steps);

/** Why there is nothing for doctor to look at, if so. Without partitions, Parquet columns are still worth a look. */
export const doctorSkipReason = (table: Table): string | undefined =>
  tableKind(table) === 'unpartitioned' && storageFormat(table).kind === 'parquet' ? undefined : skipReason(table);

/** A projected table that has no catalog partitions is not expected to have one for each folder. */
export const expectsPartitions = (inventory: TableInventory): boolean =>
  keepsPartitions(inventory) && (inventory.hasPartitions || !isProjected(inventory.table));

const isParquet = ({ detail }: PartitionRecord<DescriptorDrift>): boolean =>
  (detail?.format.kind ?? 'parquet') === 'parquet';

/** Keeps the newest folders with the table's Parquet files: by period, or else by when they were registered. */
function keepNewest(inventory: TableInventory<DescriptorDrift>, newest: NewFolder[]): void {
  const { table, layout, listing } = inventory;
  let floor = -Infinity;
  const trim = (): void => {
    newest.sort((a, b) => b.rank - a.rank || (a.url < b.url ? 1 : -1)).splice(MAX_FOLDERS_OPENED);
    floor = newest[MAX_FOLDERS_OPENED - 1]?.rank ?? floor;
  };
  const offer = (url: string, period: Period | undefined, partition?: PartitionRecord<DescriptorDrift>): void => {
    if (partition && !isParquet(partition)) return;
    const rank = layout.unit ? period : (partition?.created ?? Number.MAX_SAFE_INTEGER);
    if (newest.push({ rank: rank ?? 0, url }) > 16 * MAX_FOLDERS_OPENED) trim();
  };
  const projected = isProjected(table);
  for (const { path, period } of inventory.folders((period = Infinity) => period >= floor))
    offer(listing.location.url + path, period, projected ? undefined : inventory.readers(path)[0]);
  for (const partition of projected ? [] : inventory.partitions('irregular')) {
    const { id, path, location } = partition;
    if (!isScanned(inventory, path)) offer(location, id && partitionPeriod(layout, id), partition);
  }
  trim();
}

async function examine(item: TableContext, inventory: TableInventory<DescriptorDrift>, today: Period, survey: Survey) {
  const { table } = inventory;
  const { tallies } = survey;
  const projection = projectionInForce(table, item.now);
  survey.layout = printTemplate(inventory.layout);
  if (expectsPartitions(inventory))
    for await (const _ of planChanges(inventory, (seen) => record(tallies, seen), { today, repairs: 'none' }));
  checkPartitionSchemas(inventory, tallies, survey.columns);
  if (storageFormat(table).kind === 'parquet') keepNewest(inventory, survey.newest);
  await Promise.all([
    checkLocations(inventory, tallies),
    checkStrays(inventory, tallies, projection && reachTest(table, projection)),
    checkEmpty(item.aws, inventory, today, tallies),
    projection && checkReach(inventory, projection, tallies),
  ]);
}

async function checkFiles(
  item: TableContext,
  table: Table,
  steps: Steps,
  { newest, columns }: Survey,
): Promise<ColumnCheck> {
  const folders = newest.flatMap(({ url }) => parseLocation(url) ?? []);
  return steps.run<ColumnCheck>({ tallies: {}, unchecked: [], appendable: [] }, (check) =>
    checkFileColumns(item.aws, table, folders, (field) => objectionByPartitions(columns, field), check),
  );
}

/** Compares a table's catalog entries, files and projection. It writes nothing, and throws if it could not look. */
export async function examineTable(item: TableContext, table: Table, reader: DoctorReader): Promise<Diagnosis> {
  const { now } = item;
  const start: Survey = { tallies: {}, columns: { extra: [], someByPosition: false }, newest: [] };
  if (table.keys.length === 0)
    return checkFiles(item, table, reader.steps, { ...start, newest: [{ rank: 0, url: tableLocation(table).url }] });
  try {
    const survey = await reader.pass(start, (inventory, state) => examine(item, inventory, dayAt(table, now), state));
    const files = await checkFiles(item, table, reader.steps, survey);
    const projection = checkProjection(table, now, layoutFromTemplate(table.keys, survey.layout ?? ''));
    return {
      tallies: { ...projection, ...survey.tallies, ...files.tallies },
      unchecked: [...projectionNotes(table), ...files.unchecked],
      appendable: files.appendable,
    };
  } catch (error) {
    if (!(error instanceof UnclearLayout)) throw error;
    const tallies = checkProjection(table, now);
    record(tallies, { kind: 'unclear-layout', detail: error.message });
    return { tallies, unchecked: [], appendable: [] };
  }
}

/** What doctor finds in a table. */
export async function diagnose(item: TableContext, table: Table): Promise<{ findings: Finding[]; notes: string[] }> {
  const reason = doctorSkipReason(table);
  if (reason) return { findings: [], notes: [reason] };
  const { tallies, unchecked } = await examineTable(item, table, doctorReader(item, table, new Steps(item, table)));
  return { findings: listFindings(table, tallies), notes: [...listNotes(tallies), ...unchecked] };
}

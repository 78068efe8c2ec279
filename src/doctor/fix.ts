import { isDeepStrictEqual } from 'node:util';
import type { TableInput } from '@aws-sdk/client-glue';
import { AwsError } from '../aws/failure.ts';
import { editTable } from '../aws/glue-table-update.ts';
import { getTable } from '../aws/glue-tables.ts';
import { Applied, applyPartitionChanges } from '../partitions/apply.ts';
import { planChanges } from '../partitions/reconcile.ts';
import type { Context } from '../run/context.ts';
import type { Finding } from '../run/finding.ts';
import { listFindings, reportTable, type Tallies } from '../run/findings.ts';
import type { TableReport } from '../run/report.ts';
import { Steps, type TableContext } from '../run/steps.ts';
import { type Field, normalColumns } from '../schema/hive-type.ts';
import { dayAt, redefined, type Table, tableLocation } from '../tables/table.ts';
import { type Diagnosis, type DoctorReader, doctorReader, examineTable, expectsPartitions } from './diagnose.ts';
import { objectionToAppending } from './file-columns.ts';
import { planRefresh } from './refresh.ts';

const FIXED_BY_REFRESH = ['mismatched-partitions', 'outdated-partitions'];

export interface Changes {
  /** Partitions registered. */
  created: number;
  /** Columns appended to the table. */
  appended: number;
  /** Partitions given the table's columns. */
  refreshed: number;
  /** Partitions pointed at their data, given a format, or dropped as doubles or as never used. Absent if none. */
  repaired?: number;
}

/** The counts are what Glue confirmed. */
export interface DoctorReport extends TableReport, Partial<Changes> {
  /** After `--fix --yes`, those that remain. */
  findings: Finding[];
  /** What `--fix --yes` would change. */
  plan?: Changes;
  /** Why a fix did not go through. */
  failure?: string;
}

/** The change that appends those of the columns that the table still lacks. */
function appending(table: Table, fields: Field[]): Pick<TableInput, 'StorageDescriptor'> | undefined {
  const { StorageDescriptor: descriptor, PartitionKeys = [] } = table.definition;
  const { Columns = [] } = descriptor ?? {};
  const taken = new Set(normalColumns([...Columns, ...PartitionKeys]).map(({ name }) => name));
  const added = fields.filter(({ name }) => !taken.has(name)).map(({ name, type }) => ({ Name: name, Type: type }));
  if (added.length === 0) return undefined;
  const objection = objectionToAppending(table);
  if (objection) throw new Error(`No column was appended, since by now ${objection}.`);
  return { StorageDescriptor: { ...descriptor, Columns: [...Columns, ...added] } };
}

/** The table as it is once it has the columns, and whether it took a write. */
async function appendColumns({ aws }: Context, table: Table, columns: Field[]): Promise<[Table, boolean]> {
  const anchorOf = (each: Table): string => JSON.stringify([tableLocation(each).url, each.keys]);
  const current = { ...table, definition: await getTable(aws, table) };
  const { written, definition } = await editTable(aws, current, (now) => {
    const latest = redefined(table, now);
    if (anchorOf(latest) !== anchorOf(table))
      throw new Error('Its location or keys changed while it was being examined. Run the command again.');
    return appending(latest, columns);
  });
  return [redefined(table, definition), written];
}

/** Columns go first, so that new partitions are born with them. If they are refused, the rest goes on. */
async function fixColumns(item: TableContext, table: Table, columns: Field[], dryRun: boolean) {
  if (dryRun) return { table: redefined(table, { ...table.definition, ...appending(table, columns) }), appended: true };
  try {
    const [fixed, appended] = await appendColumns(item, table, columns);
    return { table: fixed, appended };
  } catch (error) {
    if (!(error instanceof AwsError && error.denied)) throw error;
    return { table, appended: false, failure: error.message };
  }
}

/** Returns the notes on what it left, and why a change failed. */
function fixPartitions(item: TableContext, table: Table, reader: DoctorReader, applied: Applied, dryRun: boolean) {
  return reader.pass<{ tallies: Tallies; failure?: string }>({ tallies: {} }, async (inventory, state) => {
    const options = { applied, tallies: {}, dryRun };
    await applyPartitionChanges(item, table, planRefresh(item.aws, inventory, state.tallies), options);
    const changes = planChanges(inventory, () => {}, { today: dayAt(table, item.now), repairs: 'all' });
    if (expectsPartitions(inventory)) await applyPartitionChanges(item, table, changes, options);
    state.failure ??= applied.failure;
  });
}

function countChanges(applied: Applied, appended: number): Changes {
  const repaired = applied.count('repaired') + applied.count('withdrawn');
  return {
    created: applied.count('created'),
    appended,
    refreshed: applied.count('refreshed'),
    ...(repaired > 0 && { repaired }),
  };
}

const report = (table: Table, { tallies, unchecked }: Diagnosis, changed = false, failure?: string): DoctorReport => ({
  ...reportTable(table, tallies, { changed, failure, notes: unchecked, unchecked }),
  ...(failure && { failure }),
});

const mayFix = ({ tallies }: Diagnosis): boolean =>
  Object.entries(tallies).some(([kind, { fixable }]) => fixable > 0 || FIXED_BY_REFRESH.includes(kind));

function fixesAll(table: Table, tallies: Tallies): boolean {
  const isFixed = ({ kind, count }: Finding): boolean =>
    FIXED_BY_REFRESH.includes(kind) ? !tallies['not-refreshed'] : tallies[kind as keyof Tallies]?.fixable === count;
  return listFindings(table, tallies).every(isFixed);
}

/** Only another look shows what remains, also where another run made the same fixes first. */
function lookAgain(item: TableContext, table: Table, reader: DoctorReader): Promise<Diagnosis> {
  reader.forget();
  return examineTable(item, table, reader);
}

function reportPlan(table: Table, diagnosis: Diagnosis, plan: Changes, failure?: string): DoctorReport {
  const fixed = Object.values(plan).some((count) => count > 0) && !failure && fixesAll(table, diagnosis.tallies);
  return { ...report(table, diagnosis, false, failure), plan, ...(fixed && { status: 'changed' }) };
}

/** Examines one table and, if asked, plans or applies the safe fixes. */
export async function doctorTable(
  item: TableContext,
  examined: Table,
  { fix, yes }: { fix?: boolean; yes?: boolean },
): Promise<DoctorReport> {
  const steps = new Steps(item, examined);
  const firstReader = doctorReader(item, examined, steps);
  const before = await examineTable(item, examined, firstReader);
  if (!fix || !mayFix(before)) return report(examined, before);

  const { table, appended, failure: refusal } = await fixColumns(item, examined, before.appendable, !yes);
  const applied = new Applied();
  const count = (): Changes => countChanges(applied, appended ? before.appendable.length : 0);
  const isChanged = (): boolean => Object.values(count()).some((each) => each > 0);
  if (yes) item.onStop(() => ({ ...count(), ...(isChanged() && { status: 'changed' }) }));
  const isSameTable = isDeepStrictEqual(table.definition.StorageDescriptor, examined.definition.StorageDescriptor);
  if (!isSameTable) firstReader.forget();
  const reader = isSameTable ? firstReader : doctorReader(item, table, steps);
  const left: { tallies: Tallies; failure?: string } =
    table.keys.length > 0 ? await fixPartitions(item, table, reader, applied, !yes) : { tallies: {} };
  const failure = refusal ?? left.failure;
  if (!yes)
    return reportPlan(examined, { ...before, tallies: { ...before.tallies, ...left.tallies } }, count(), failure);

  let after = await lookAgain(item, table, reader);
  // Once a doubled partition has gone, those that uncrawl created ahead may have to follow its writer's spelling.
  if (after.tallies['unused-partitions'] && !failure) {
    await fixPartitions(item, table, reader, applied, false);
    after = await lookAgain(item, table, reader);
  }
  const remaining = { ...after, tallies: { ...after.tallies, ...left.tallies } };
  return { ...report(table, remaining, isChanged(), failure ?? applied.failure), ...count() };
}

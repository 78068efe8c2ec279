import type { TableInput } from '@aws-sdk/client-glue';
import { AwsError } from '../aws/failure.ts';
import { editTable } from '../aws/glue-table-update.ts';
import { getTable } from '../aws/glue-tables.ts';
import { errorMessage } from '../errors.ts';
import { formatValues } from '../layout/partition-id.ts';
import { PartitionWriter } from '../partitions/writer.ts';
import type { Context } from '../run/context.ts';
import type { Finding } from '../run/finding.ts';
import { describeTally } from '../run/note.ts';
import type { TableReport } from '../run/report.ts';
import { checkDeadline, Interrupted } from '../run/restart.ts';
import { type Field, normalColumns } from '../tables/format.ts';
import { redefined, type Table, tableLocation } from '../tables/table.ts';
import { diagnose, type Fixes } from './diagnose.ts';
import { objectionToAppending } from './file-columns.ts';
import type { Diagnosis } from './finding.ts';
import { refreshColumns } from './refresh.ts';

const MENDED_BY_FIX = ['unregistered-folders', 'new-columns'];
const MENDED_BY_REFRESH = ['mismatched-partitions', 'outdated-partitions'];

export interface Changes {
  /** Partitions registered. */
  created: number;
  /** Columns appended to the table. */
  appended: number;
  /** Partitions given the table's columns. */
  refreshed: number;
}

/** The counts are what Glue confirmed. */
export interface DoctorReport extends TableReport, Partial<Changes> {
  /** After `--fix --yes`, those that remain. */
  findings: Finding[];
  /** What `--fix --yes` would change. */
  plan?: Changes;
  /** Why a mend did not go through. */
  failure?: string;
}

interface Treatment {
  changes: Changes;
  table: Table;
  notes: string[];
  /** Some partitions cannot be refreshed. */
  partial: boolean;
  failure?: string;
  finished: boolean;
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
async function applyFixes(context: Context, examined: Table, fixes: Fixes, dryRun: boolean): Promise<Treatment> {
  let [table, appended, failure] = [examined, dryRun, undefined as string | undefined];
  if (dryRun) table = redefined(table, { ...table.definition, ...appending(table, fixes.columns) });
  else {
    checkDeadline(context);
    try {
      [table, appended] = await appendColumns(context, table, fixes.columns);
    } catch (error) {
      if (!(error instanceof AwsError && error.denied)) throw error;
      failure = error.message;
    }
  }
  const writer = new PartitionWriter(context, table, dryRun);
  if (fixes.folders) {
    const { layout, missing } = fixes.folders;
    for (const { place, folder } of missing) await writer.add(formatValues(layout, place), folder);
    await writer.finish();
  }
  const refresh = await refreshColumns(context, table, fixes.partitions, dryRun);
  return {
    changes: {
      created: dryRun ? writer.planned.count : writer.created,
      appended: appended ? fixes.columns.length : 0,
      refreshed: dryRun ? refresh.planned : refresh.applied,
    },
    table,
    notes: describeTally(
      refresh.refused,
      'partition',
      "not to be refreshed, as the table's columns may not fit the files",
    ),
    partial: refresh.refused.count > 0,
    failure: failure ?? writer.failure ?? refresh.failure,
    finished: refresh.finished && (writer.broken || writer.unsent.length === 0),
  };
}

function reportOf(table: Table, { findings, notes }: Diagnosis, failure?: string, changed = false): DoctorReport {
  // An alert shows only the reason, so it has to stand by itself.
  const sentences = findings.map(
    ({ problem, examples: [example], mend }) =>
      `${problem}${example ? ` For example: ${example}.` : ''} Mend: ${mend.replace(/\.?$/, '.')}`,
  );
  const reason = [failure ?? [], sentences].flat().join(' ');
  const status = reason ? 'failed' : changed ? 'changed' : 'unchanged';
  return { table: table.id, status, ...(reason && { reason }), findings, notes, ...(failure && { failure }) };
}

/** Examines one table and, if asked, plans or applies the safe mends. */
export async function doctorTable(
  context: Context,
  table: Table,
  { fix, yes }: { fix?: boolean; yes?: boolean },
): Promise<{ report: DoctorReport; finished: boolean }> {
  const { fixes, ...before } = await diagnose(context, table);
  const mendable = fixes.columns.length + fixes.partitions.length + (fixes.folders?.missing.length ?? 0) > 0;
  if (!fix || !mendable) return { report: reportOf(table, before), finished: true };

  const treatment = await applyFixes(context, table, fixes, !yes);
  const { changes, partial } = treatment;
  let { failure, finished } = treatment;
  const changed = Object.values(changes).some((count) => count > 0);
  if (!yes) {
    const report = { ...reportOf(table, before, failure), plan: changes, notes: [...before.notes, ...treatment.notes] };
    const mended = [...MENDED_BY_FIX, ...(partial ? [] : MENDED_BY_REFRESH)];
    if (changed && !failure && before.findings.every(({ kind }) => mended.includes(kind))) report.status = 'changed';
    return { report, finished };
  }

  // Only a second look shows what remains. Without one, the run that carries on reports it.
  let after: Diagnosis = finished ? before : { findings: [], notes: [] };
  // Another run may have made the same mends first, so there is a second look even if this one wrote nothing.
  if (finished) {
    try {
      after = await diagnose(context, treatment.table);
    } catch (error) {
      if (error instanceof Interrupted) [after, finished] = [{ findings: [], notes: [] }, false];
      else failure ??= `The mends could not be checked: ${errorMessage(error)}`;
    }
  }
  const notes = [...after.notes, ...treatment.notes];
  return {
    report: { ...reportOf(table, { findings: after.findings, notes }, failure, changed), ...changes },
    finished,
  };
}

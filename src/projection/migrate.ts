import { isDeepStrictEqual } from 'node:util';
import { editTable } from '../aws/glue-table-update.ts';
import type { Context } from '../run/context.ts';
import { skipReason } from '../tables/kind.ts';
import { projectionOwner } from '../tables/projection-owner.ts';
import type { Parameters } from '../tables/projection-properties.ts';
import { redefined, type Table } from '../tables/table.ts';
import { checkProjection, findingText } from './findings.ts';
import { type Plan, type ProjectionReport, planProjection } from './plan.ts';
import { surveyTable } from './survey.ts';

/** Edits a table's parameters under a version guard. `edit` is asked again whenever someone else got in between. */
export async function editParameters(
  { aws }: Context,
  table: Table,
  edit: (current: Table) => Parameters | undefined | Promise<Parameters | undefined>,
): Promise<{ written: boolean; current: Table }> {
  let sent: Parameters | undefined;
  const { written, definition } = await editTable(aws, table, async (definition) => {
    const current = redefined(table, definition);
    if (isDeepStrictEqual(current.parameters, sent)) return undefined;
    const reason = skipReason(current);
    if (reason) throw new Error(`It changed meanwhile. ${reason}`);
    sent = await edit(current);
    return sent && !isDeepStrictEqual(current.parameters, sent) ? { Parameters: sent } : undefined;
  });
  return { written, current: redefined(table, definition) };
}

/** Whether what was found out about one definition holds for the other. */
export const readsAlike = ({ definition: a }: Table, { definition: b }: Table): boolean =>
  isDeepStrictEqual([a.PartitionKeys, a.StorageDescriptor], [b.PartitionKeys, b.StorageDescriptor]);

/** The report for a projection that someone else writes, or undefined if it is uncrawl's to write. */
export function leftAlone(table: Table, now: Date): ProjectionReport | undefined {
  const owner = projectionOwner(table);
  if (owner === 'uncrawl' || owner === 'nobody') return undefined;
  const reason =
    owner === 'code'
      ? 'Its projection is managed as code, so it is left alone; --emit prints the properties for today.'
      : 'It has a hand-written projection, which is left alone; uncrawl doctor checks it against the data.';
  return {
    table: table.id,
    status: 'skipped',
    reason,
    notes: checkProjection(table, { now }).findings().map(findingText),
  };
}

/** Plans one table's projection, and with `apply` writes it. */
export async function projectTable(
  context: Context,
  table: Table,
  mode: 'plan' | 'apply' | 'emit',
): Promise<ProjectionReport> {
  const { now } = context;
  const refusal = mode !== 'emit' && leftAlone(table, now);
  if (refusal) return refusal;
  let surveyed = { table, survey: await surveyTable(context, table) };
  let plan: Plan = await planProjection(table, surveyed.survey, now, mode === 'emit');
  if (mode !== 'apply') return plan.report;

  let applied = plan.report;
  const { written } = await editParameters(context, table, async (current) => {
    if (current.definition !== table.definition) {
      if (!readsAlike(current, surveyed.table))
        surveyed = { table: current, survey: await surveyTable(context, current) };
      const report = leftAlone(current, now);
      plan = report ? { report } : await planProjection(current, surveyed.survey, now, false);
    }
    if (plan.report.status === 'changed') applied = plan.report;
    return plan.parameters;
  });
  if (!plan.parameters) return plan.report;
  // Another run may have written the very same parameters first.
  return written ? applied : { ...plan.report, status: 'unchanged', changes: undefined };
}

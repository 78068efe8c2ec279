import { flag, oneOf } from '../config/fields.ts';
import { section } from '../config/validate.ts';
import { UsageError } from '../errors.ts';
import { CODE_FORMATS, codeFor } from '../projection/emit.ts';
import { projectTable } from '../projection/migrate.ts';
import type { ProjectionReport } from '../projection/plan.ts';
import { undoProjection } from '../projection/undo.ts';
import { commonOptions, defineCommand, TABLES_ARGUMENT, tablesOption, yesOption } from '../run/command.ts';
import { forEachTable } from '../run/each-table.ts';
import { failed, skipped } from '../run/report.ts';
import { type StepsCursor, stepsCursor, type TableContext } from '../run/steps.ts';
import { skipReason } from '../tables/kind.ts';
import type { Table } from '../tables/table.ts';

const NO_UPKEEP =
  'The deployed sync may not extend this projection over new values: set stack.allow.updateTables to true and deploy again.';

export const project = defineCommand({
  name: 'project',
  summary: 'Move tables to partition projection, with proof that no row disappears, or back',
  examples: [
    "project 'sales.*'",
    'project sales.orders --yes',
    'project sales.orders --emit terraform',
    'project sales.orders --undo --yes',
  ],
  argument: TABLES_ARGUMENT,
  options: section({
    tables: tablesOption,
    yes: yesOption,
    undo: flag.optional().meta({ description: 'go back to catalog partitions' }),
    emit: oneOf(CODE_FORMATS)
      .optional()
      .meta({ description: 'print the properties as code, and write nothing', value: CODE_FORMATS.join('|') }),
    ...commonOptions,
  }),
  async run(context, { tables, resume, timezone, yes = false, undo = false, emit }) {
    if (emit && (yes || undo))
      throw new UsageError(`emit: only prints code, so it does not go with ${undo ? 'undo' : 'yes'}; leave one out`);
    const work = async (item: TableContext, table: Table): Promise<ProjectionReport> => {
      if (undo) return undoProjection(item, table, yes);
      const report = await projectTable(item, table, emit ? 'emit' : yes ? 'apply' : 'plan');
      const { stack } = context.config;
      if (stack && !stack.allow?.updateTables && !emit && report.status === 'changed') report.notes.push(NO_UPKEEP);
      return emit && report.properties ? { ...report, code: codeFor(emit, table.id, report.properties) } : report;
    };
    const results = await forEachTable<ProjectionReport, StepsCursor>(context, {
      tables,
      resume,
      overrides: { timezone },
      cursor: stepsCursor,
      async work(table, item) {
        const reason = skipReason(table);
        // A pattern may well match views; a table that was asked for by name is refused.
        const named = !undo && tables?.includes(table.id.toLowerCase());
        if (reason) return (named ? failed : skipped)(table.id, reason);
        return work(item, table);
      },
    });
    return { dryRun: !yes, ...(undo && { undo }), ...(emit && { emit }), ...results };
  },
});

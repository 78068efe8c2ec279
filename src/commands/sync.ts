import { day } from '../config/fields.ts';
import { ahead, lookback } from '../config/schema.ts';
import { section } from '../config/validate.ts';
import { formatPeriod, type Period, periodOfDay, step } from '../layout/period.ts';
import { layoutFromTemplate } from '../layout/template.ts';
import { commonOptions, defineCommand, dryRunOption, TABLES_ARGUMENT, tablesOption } from '../run/command.ts';
import { forEachTable } from '../run/each-table.ts';
import { skipped } from '../run/report.ts';
import { type StepsCursor, stepsCursor, type TableContext } from '../run/steps.ts';
import type { PartitionReport } from '../sync/report.ts';
import { TableSync } from '../sync/sync-table.ts';
import { skipReason } from '../tables/kind.ts';
import { dayAt, type Table } from '../tables/table.ts';

// A table is a chain of short calls, so it takes many at once to use the Glue rate.
const TABLE_CONCURRENCY = 48;

async function syncTable(item: TableContext, table: Table, today: Period, dryRun?: boolean): Promise<PartitionReport> {
  const { lookback } = table.settings;
  const from = lookback === undefined ? undefined : step(today, 'day', -lookback);
  const tableSync = new TableSync(item, table, { today, range: { from }, ahead: true, dryRun });
  const report = tableSync.report(await tableSync.compare(null));
  if (from === undefined || !report.layout || !layoutFromTemplate(table.keys, report.layout).unit) return report;
  const checkedFrom = formatPeriod(from);
  const note = `Only the folders from ${checkedFrom} on were checked, as lookback is set.`;
  return { ...report, checkedFrom, notes: [...report.notes, note], unchecked: [...(report.unchecked ?? []), note] };
}

export const sync = defineCommand({
  name: 'sync',
  summary: "Make every folder visible exactly once, and create today's partitions before the data",
  examples: ["sync 'sales.*'", 'sync sales.orders --ahead 1 --dry-run', "sync 'logs.*' --timezone Asia/Tokyo"],
  argument: TABLES_ARGUMENT,
  options: section({
    tables: tablesOption,
    date: day.optional().meta({ description: 'the day to take as today', value: 'YYYY-MM-DD' }),
    ahead: ahead.optional().meta({ description: 'days after today to create as well (default 0)', value: 'days' }),
    lookback: lookback
      .optional()
      .meta({ description: 'compare only this many past days (default: the whole table)', value: 'days' }),
    dryRun: dryRunOption,
    ...commonOptions,
  }),
  async run(context, { tables, resume, date, ahead, lookback, timezone, dryRun }) {
    const results = await forEachTable<PartitionReport, StepsCursor>(context, {
      tables,
      resume,
      overrides: { ahead, lookback, timezone },
      concurrency: TABLE_CONCURRENCY,
      cursor: stepsCursor,
      async work(table, item) {
        const reason = skipReason(table);
        if (reason) return skipped(table.id, reason);
        return syncTable(item, table, date === undefined ? dayAt(table, context.now) : periodOfDay(date), dryRun);
      },
    });
    return { dryRun, ...results };
  },
});

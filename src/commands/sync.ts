import { day } from '../config/fields.ts';
import { ahead, lookback } from '../config/schema.ts';
import { section } from '../config/validate.ts';
import { periodOfDay } from '../layout/period.ts';
import type { PartitionReport } from '../partitions/registration.ts';
import { type SweepCursor, sweepCursor } from '../partitions/sweep.ts';
import { syncTable } from '../partitions/sync.ts';
import { windowOf } from '../partitions/window.ts';
import { withProjectionUpkeep } from '../projection/upkeep.ts';
import { commonOptions, defineCommand, dryRunOption, TABLES_ARGUMENT, tablesOption } from '../run/command.ts';
import { runTables } from '../run/tables.ts';
import { dayAt } from '../tables/table.ts';

// A table is a chain of short calls, so it takes many at once to use the Glue rate.
const TABLE_CONCURRENCY = 48;

export const sync = defineCommand({
  name: 'sync',
  summary: "Create today's partitions before the data, and catch up on missed ones",
  examples: ["sync 'sales.*'", 'sync sales.orders --ahead 1 --dry-run', "sync 'logs.*' --timezone Asia/Tokyo"],
  argument: TABLES_ARGUMENT,
  options: section({
    tables: tablesOption,
    date: day.optional().meta({ description: 'the day to take as today', value: 'YYYY-MM-DD' }),
    ahead: ahead.optional().meta({ description: 'days after today to create as well (default 0)', value: 'days' }),
    lookback: lookback
      .optional()
      .meta({ description: 'days to look back for missed folders (default 7)', value: 'days' }),
    dryRun: dryRunOption,
    ...commonOptions,
  }),
  async run(context, { tables, resume, date, ahead, lookback, timezone, dryRun }) {
    const results = await runTables<PartitionReport, SweepCursor>(context, {
      tables,
      resume,
      overrides: { ahead, lookback, timezone },
      concurrency: TABLE_CONCURRENCY,
      cursor: sweepCursor,
      work(table, cursor) {
        const window = windowOf(table, date === undefined ? dayAt(table, context.now) : periodOfDay(date));
        return withProjectionUpkeep(context, table, { range: { from: window.from }, dryRun }, (onFolders) =>
          syncTable(context, table, { window, dryRun, onFolders }, cursor),
        );
      },
    });
    return { dryRun, ...results };
  },
});

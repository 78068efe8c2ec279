import { CheckMemory } from '../columns/memory.ts';
import { day } from '../config/fields.ts';
import { ahead, lookback } from '../config/schema.ts';
import { section } from '../config/validate.ts';
import { syncAndWatch } from '../discover/watch.ts';
import { periodOfDay } from '../layout/period.ts';
import type { Checkpoint } from '../run/checkpoint.ts';
import { commonOptions, defineCommand, dryRunOption, TABLES_ARGUMENT, tablesOption } from '../run/command.ts';
import { forEachTable } from '../run/each-table.ts';
import { type StepsCursor, stepsCursor } from '../run/steps.ts';
import { syncTable } from '../sync/daily.ts';
import type { PartitionReport } from '../sync/report.ts';
import { dayAt } from '../tables/table.ts';

// A table is a chain of short calls, so it takes many at once to use the Glue rate.
const TABLE_CONCURRENCY = 48;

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
    const memory = new CheckMemory(context);
    const syncTables = (resume: Checkpoint | undefined) =>
      forEachTable<PartitionReport, StepsCursor>(context, {
        tables,
        resume,
        overrides: { ahead, lookback, timezone },
        concurrency: TABLE_CONCURRENCY,
        cursor: stepsCursor,
        async work(table, item) {
          const today = date === undefined ? dayAt(table, context.now) : periodOfDay(date);
          return syncTable(item, table, { today, memory, dryRun });
        },
      });
    const results = await (tables ? syncTables(resume) : syncAndWatch(context, { resume, dryRun }, syncTables));
    if (!dryRun) await memory.save();
    return { dryRun, ...results };
  },
});

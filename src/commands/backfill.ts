import { differenceInCalendarDays } from 'date-fns';
import { day, flag } from '../config/fields.ts';
import { section } from '../config/validate.ts';
import { UsageError } from '../errors.ts';
import { type PeriodRange, periodOfDay, step } from '../layout/period.ts';
import { commonOptions, defineCommand, dryRunOption, TABLES_ARGUMENT, tablesOption } from '../run/command.ts';
import { forEachTable } from '../run/each-table.ts';
import { skipped } from '../run/report.ts';
import { type StepsCursor, stepsCursor } from '../run/steps.ts';
import { type BackfillReport, backfillTable } from '../sync/backfill-table.ts';
import { skipReason } from '../tables/kind.ts';
import { thousands } from '../text.ts';

const MAX_DAYS = 36_600;

function parseRange(
  { from, to }: { from?: string; to?: string },
  includeEmpty: boolean | undefined,
  now: Date,
): PeriodRange {
  if (from && to && from > to)
    throw new UsageError(`from: ${from} is after to, ${to}; expected the earlier date first`);
  if (includeEmpty && !from)
    throw new UsageError('from: is missing; registering dates without a folder needs a first date');
  const days = from ? differenceInCalendarDays(to ?? now, from) + 1 : 0;
  if (days > MAX_DAYS) {
    throw new UsageError(
      `from: the range has ${thousands(days)} days, above the limit of ${thousands(MAX_DAYS)}; leave it out for the whole table`,
    );
  }
  return { from: from ? periodOfDay(from) : undefined, until: to ? step(periodOfDay(to), 'day', 1) : undefined };
}

export const backfill = defineCommand({
  name: 'backfill',
  summary: 'Register the folders in a date range, or in the whole table',
  examples: ["backfill 'sales.*'", 'backfill sales.orders --from 2026-01-01 --to 2026-03-31 --dry-run'],
  argument: TABLES_ARGUMENT,
  options: section({
    tables: tablesOption,
    from: day.optional().meta({ description: 'the first date', value: 'YYYY-MM-DD' }),
    to: day.optional().meta({ description: 'the last date, included', value: 'YYYY-MM-DD' }),
    includeEmpty: flag.optional().meta({ description: 'also register the dates that have no folder' }),
    dryRun: dryRunOption,
    ...commonOptions,
  }),
  async run(context, { tables, resume, timezone, includeEmpty, dryRun, ...dates }) {
    const range = parseRange(dates, includeEmpty, context.now);
    const results = await forEachTable<BackfillReport, StepsCursor>(context, {
      tables,
      resume,
      overrides: { timezone },
      cursor: stepsCursor,
      async work(table, item) {
        const reason = skipReason(table);
        return reason ? skipped(table.id, reason) : backfillTable(item, table, { range, includeEmpty, dryRun });
      },
    });
    return { dryRun, ...results };
  },
});

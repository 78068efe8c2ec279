import * as z from 'zod';
import { Withdrawn } from '../aws/aws.ts';
import { duration, flag } from '../config/fields.ts';
import { column, LIMITS_IN_ORDER, valueFormat } from '../config/freshness.ts';
import { section } from '../config/validate.ts';
import { startChecks } from '../freshness/check.ts';
import { checkFreshness, completed, type FreshnessReport } from '../freshness/report.ts';
import { commonOptions, defineCommand, TABLES_ARGUMENT, tablesOption } from '../run/command.ts';
import { failed, skipped } from '../run/report.ts';
import { runTables } from '../run/tables.ts';

// Enough to keep the most queries that the config allows going.
const TABLE_CONCURRENCY = 50;

export const columnOptions = {
  column: column.optional().meta({ description: 'the column that says when a row arrived or changed', value: 'name' }),
  format: valueFormat
    .optional()
    .meta({ description: "how it spells a time, such as epoch-millis or 'dd/MM/yyyy HH:mm'", value: 'format' }),
  fullScan: flag.optional().meta({ description: 'query every partition, whatever the times of its files' }),
};

export const freshness = defineCommand({
  name: 'freshness',
  summary: 'Say which tables are fresh, stale, critical or empty',
  examples: ["freshness 'sales.*'", 'freshness sales.orders --column updated_at --stale-after 6h'],
  argument: TABLES_ARGUMENT,
  options: section({
    tables: tablesOption,
    ...columnOptions,
    staleAfter: duration.optional().meta({ description: 'stale beyond this age (default 24h)', value: 'age' }),
    criticalAfter: duration.optional().meta({ description: 'critical beyond this age (default 72h)', value: 'age' }),
    ...commonOptions,
  }).refine(...LIMITS_IN_ORDER),
  async run(context, { tables, resume, timezone, column, format, fullScan, staleAfter, criticalAfter }) {
    const { startCheck, bill } = startChecks(context, format);
    let finished = 0;
    const results = await runTables<FreshnessReport, 'stopped'>(context, {
      tables,
      resume,
      overrides: { timezone, freshness: { column, fullScan, staleAfter, criticalAfter } },
      concurrency: TABLE_CONCURRENCY,
      cursor: z.literal('stopped'),
      async work(table, stoppedBefore) {
        const check = startCheck(table);
        try {
          const report = await checkFreshness(check);
          finished++;
          return { report };
        } catch (error) {
          if (!(error instanceof Withdrawn)) throw error;
          const { scannedBytes } = check.usage;
          // A check starts again from nothing, so one that outlasts a whole run would be carried on for ever.
          return stoppedBefore && finished === 0
            ? {
                report: completed({
                  ...failed(table.id, 'Its check was stopped at the deadline twice.'),
                  scannedBytes,
                }),
              }
            : { report: completed({ ...skipped(table.id, 'It was not checked.'), scannedBytes }), cursor: 'stopped' };
        }
      },
    });
    const entries: FreshnessReport[] = results.tables.map(completed);
    return { ...bill(), ...results, tables: entries };
  },
});

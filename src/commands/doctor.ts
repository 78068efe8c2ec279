import { flag } from '../config/fields.ts';
import { section } from '../config/validate.ts';
import { reasonNotToExamine } from '../doctor/diagnose.ts';
import { type DoctorReport, doctorTable } from '../doctor/fix.ts';
import { UsageError } from '../errors.ts';
import { commonOptions, defineCommand, TABLES_ARGUMENT, tablesOption, yesOption } from '../run/command.ts';
import { skipped, type TableReport } from '../run/report.ts';
import { type RestartCursor, restartable, restartCursor } from '../run/restart.ts';
import { runTables } from '../run/tables.ts';

// Each holds a page of partitions with their columns.
const TABLE_CONCURRENCY = 16;

export const doctor = defineCommand({
  name: 'doctor',
  summary: 'Find out why queries miss data: compare the catalog, S3 and projection',
  examples: ["doctor 'sales.*'", 'doctor sales.orders --fix --yes'],
  argument: TABLES_ARGUMENT,
  options: section({
    tables: tablesOption,
    fix: flag.optional().meta({ description: 'plan the safe mends' }),
    yes: yesOption,
    ...commonOptions,
  }),
  async run(context, { tables: patterns, resume, timezone, fix, yes }) {
    if (yes && !fix) throw new UsageError('yes: applies the plan that fix makes; give both, or neither');
    const results = await runTables<Partial<DoctorReport> & TableReport, RestartCursor>(context, {
      tables: patterns,
      resume,
      overrides: { timezone },
      concurrency: TABLE_CONCURRENCY,
      cursor: restartCursor,
      async work(table, cursor) {
        const reason = reasonNotToExamine(table);
        if (reason) return { report: skipped(table.id, reason) };
        return restartable(context, table.id, cursor, (own) => doctorTable(own, table, { fix, yes }));
      },
    });
    const tables = results.tables.map((table): DoctorReport => ({ ...table, findings: table.findings ?? [] }));
    const ok = tables.every(({ findings }) => findings.length === 0);
    return { ...(fix && !yes && { dryRun: true }), ...results, tables, ok };
  },
});

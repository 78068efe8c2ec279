import pMap from 'p-map';
import type * as z from 'zod';
import { configuredPatterns, type Overrides, settingsFinder } from '../config/settings.ts';
import { errorMessage, UsageError } from '../errors.ts';
import { selectTables } from '../tables/select.ts';
import type { Table } from '../tables/table.ts';
import type { Checkpoint } from './checkpoint.ts';
import type { Context } from './context.ts';
import { failed, skipped, type TableReport } from './report.ts';

const TABLE_CONCURRENCY = 32;

/** One table's result. A cursor means that it is unfinished; null, that it is to start again. */
export interface Outcome<Entry extends TableReport, Cursor = never> {
  report: Entry;
  cursor?: Cursor | null;
}

export interface TableRun<Entry extends TableReport, Cursor> {
  /** Patterns; with none, the config's. */
  tables?: string[];
  resume?: Checkpoint;
  /** The command's options that take the place of per-table settings. */
  overrides?: Overrides;
  concurrency?: number;
  cursor?: z.ZodType<Cursor>;
  /** Whatever it throws fails that table alone. */
  work(table: Table, cursor: Cursor | undefined): Promise<Outcome<Entry, Cursor>>;
}

export interface TableResults<Entry extends TableReport> {
  tables: (TableReport & Partial<Entry>)[];
  checkpoint?: Checkpoint;
}

/** Selects tables and works on several at once, in order of their names, until they are done or time is up. */
export async function runTables<Entry extends TableReport, Cursor = never>(
  context: Context,
  run: TableRun<Entry, Cursor>,
): Promise<TableResults<Entry>> {
  const patterns = run.tables?.length ? run.tables : configuredPatterns(context.config);
  if (patterns.length === 0) {
    throw new UsageError("tables: none given; name some, such as 'sales.*', or list them in the config");
  }
  const selection = await selectTables(context.aws, patterns, settingsFinder(context.config, run.overrides ?? {}));
  const cursors = new Map(run.resume?.unfinished);
  let startedThrough = run.resume?.startedThrough ?? '';
  const tables = selection.tables.filter(({ id }) => id > startedThrough || cursors.has(id));
  context.progress.begin(tables.length);

  const workOn = async (table: Table): Promise<Outcome<TableReport, Cursor>> => {
    if (table.settings.skip) return { report: skipped(table.id, 'The config sets skip for it.') };
    try {
      const cursor = cursors.get(table.id) ?? undefined;
      return await run.work(table, cursor === undefined ? undefined : run.cursor?.parse(cursor));
    } catch (error) {
      return { report: failed(table.id, errorMessage(error)) };
    }
  };
  const unfinished: Checkpoint['unfinished'] = [];
  const reports = await pMap(
    tables,
    async (table, index): Promise<TableReport[]> => {
      // The first table always runs, so that even the shortest run makes progress.
      if (index > 0 && context.stopping()) {
        if (cursors.has(table.id)) unfinished.push([table.id, cursors.get(table.id)]);
        return [];
      }
      if (table.id > startedThrough) startedThrough = table.id;
      const { report, cursor } = await workOn(table);
      if (cursor !== undefined) {
        unfinished.push([table.id, cursor]);
        report.notes.push('Stopped before the end of this table.');
      }
      context.progress.finished(report);
      return [report];
    },
    { concurrency: run.concurrency ?? TABLE_CONCURRENCY },
  );
  const done = unfinished.length === 0 && tables.every(({ id }) => id <= startedThrough);
  const problems = selection.problems.map(({ pattern, reason }) => failed(pattern, reason));
  return {
    tables: [...reports.flat(), ...problems] as TableResults<Entry>['tables'],
    checkpoint: done ? undefined : { startedThrough, unfinished: unfinished.sort(([a], [b]) => (a < b ? -1 : 1)) },
  };
}

import type { Config } from '../config/schema.ts';
import { entryFinder } from '../config/settings.ts';
import { diagnose, doctorCursor } from '../doctor/diagnose.ts';
import { type Checkpoint, dueTest } from '../run/checkpoint.ts';
import type { Context } from '../run/context.ts';
import { checkpointName } from '../run/each-table.ts';
import type { Finding } from '../run/finding.ts';
import { type ItemReport, runItems } from '../run/items.ts';
import type { TableReport } from '../run/report.ts';
import { tableKind } from '../tables/kind.ts';
import type { Table } from '../tables/table.ts';
import { reasonNotToKeep } from './coverage.ts';

const TABLE_CONCURRENCY = 16;

/** What the config alone says of whether tables can do without their crawlers. */
export function readConfigured(config: Config) {
  const entriesFor = entryFinder(config);
  const isConfigured = (table: Table): boolean => entriesFor(table.id).length > 0 && !table.settings.skip;
  function findObjection(table: Table): string | undefined {
    if (isConfigured(table)) return reasonNotToKeep(table);
    if (table.settings.skip) return 'The config sets skip for it, so sync leaves it out.';
    return reasonNotToKeep(table) ?? 'It is not in the config, so sync leaves it out.';
  }
  return { isConfigured, findObjection };
}

const describe = ({ problem, mend }: Finding): string => `${problem} Mend: ${mend}`;

function judge(table: Table, findings: Finding[]): ItemReport {
  const [worst, ...others] = findings.toSorted((a, b) => Number(b.hidesData) - Number(a.hidesData));
  if (worst?.hidesData) return { status: 'failed', reason: describe(worst), notes: others.map(describe) };
  const unpartitioned =
    tableKind(table) === 'unpartitioned' ? ['It has no partitions, so new files show by themselves.'] : [];
  return { status: 'unchanged', notes: [...unpartitioned, ...findings.map(describe)] };
}

/**
 * Examines each table once, however many crawlers share it. A verdict is undefined if the run stopped first. A table
 * that an earlier invocation finished has passed: had it failed, its crawlers would have been refused then.
 */
export function examineTables(context: Context, tables: Table[], resume: Checkpoint | undefined) {
  const isDue = dueTest(resume);
  const judged = new Set<Table>();
  const deliver = new Map<Table, (verdict?: TableReport) => void>();
  const verdicts = new Map<Table, Promise<TableReport | undefined>>();
  for (const table of new Set(tables)) {
    verdicts.set(table, new Promise((resolve) => deliver.set(table, resolve)));
    if (!isDue(checkpointName(table))) deliver.get(table)?.({ table: table.id, status: 'unchanged', notes: [] });
  }
  const running = runItems(context, {
    items: [...verdicts.keys()],
    name: checkpointName,
    resume,
    cursor: doctorCursor,
    concurrency: TABLE_CONCURRENCY,
    async work(table, item) {
      const { findings } = await diagnose(item, table);
      judged.add(table);
      return judge(table, findings);
    },
    onEnd(table, entry) {
      const report = { table: table.id, ...entry };
      context.progress.finished(report);
      if (judged.has(table)) deliver.get(table)?.(report);
      else if (entry.status === 'failed')
        deliver.get(table)?.({ ...report, reason: `It could not be checked. ${entry.reason}` });
    },
  }).finally(() => {
    for (const resolve of deliver.values()) resolve();
  });
  return { verdicts, running };
}

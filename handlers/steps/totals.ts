import type { Alert } from '../../src/aws/sns.ts';
import type { Status, TableReport } from '../../src/run/report.ts';
import { plural, printable, thousands } from '../../src/text.ts';
import { firstThatFit } from '../reply.ts';

// Every shard's totals end up in one state, which holds 256 KB.
const BYTES_FOR_TABLES = 7000;
const BYTES_FOR_PATTERNS = 2000;
const LONGEST_REASON = 500;

/** What is remembered of any number of reports, in a bounded size. */
export interface Totals {
  counts: Partial<Record<Status, number>>;
  created: number;
  dryRun?: boolean;
  /** The first tables that need attention. */
  tables: TableReport[];
  /** The first patterns that matched nothing or could not be looked up. Every invocation finds them again. */
  patterns: TableReport[];
  /** Why some tables were not reached. */
  stopped?: string;
}

export const NO_TOTALS: Totals = { counts: {}, created: 0, tables: [], patterns: [] };

export const clipped = (text: string): string =>
  text.length > LONGEST_REASON ? `${[...text.slice(0, LONGEST_REASON)].slice(0, -1).join('')}...` : text;

const briefly = (reports: TableReport[]): TableReport[] =>
  [...new Map(reports.map((report) => [report.table, report])).values()].map(({ table, status, reason = '' }) => ({
    table,
    status,
    reason: clipped(reason),
    notes: [],
  }));

/** The sum, with the examples of `shards` shards. */
export function addUp(parts: Totals[], shards = 1): Totals {
  const counts: Totals['counts'] = {};
  for (const [status, count] of parts.flatMap((part) => Object.entries(part.counts) as [Status, number][]))
    counts[status] = (counts[status] ?? 0) + count;
  return {
    counts,
    created: parts.reduce((sum, { created }) => sum + created, 0),
    tables: firstThatFit(briefly(parts.flatMap(({ tables }) => tables)), BYTES_FOR_TABLES * shards),
    patterns: firstThatFit(briefly(parts.flatMap(({ patterns }) => patterns)), BYTES_FOR_PATTERNS),
    dryRun: parts.find(({ dryRun }) => dryRun)?.dryRun,
    stopped: parts.find(({ stopped }) => stopped)?.stopped,
  };
}

/** The outcome of a whole execution. `tables` has only the first of those that need attention. */
export function summarise(command: string, { counts, created, dryRun, tables, patterns, stopped }: Totals) {
  const failed = (counts.failed ?? 0) + patterns.length;
  const troubled = [...patterns, ...tables];
  const parts = Object.entries({ ...counts, failed }).flatMap(([status, count]) =>
    count > 0 ? `${thousands(count)} ${status}` : [],
  );
  const outcome = [...parts, dryRun ? 'nothing written' : `${plural(created, 'partition')} created`].join(', ');
  return {
    command,
    ok: troubled.length === 0 && !stopped,
    done: !stopped,
    dryRun,
    summary: printable(`uncrawl ${command}: ${outcome}.${stopped ? ` It did not finish: ${stopped}` : ''}`),
    counts: { ...counts, failed },
    created,
    tables: troubled,
  };
}

export function formatSummaryAlert({ command, done, summary, counts, tables }: ReturnType<typeof summarise>): Alert {
  const headline = [counts.failed > 0 && `${thousands(counts.failed)} failed`, !done && 'did not finish'];
  const more = counts.failed - tables.length;
  const paragraphs = [
    summary,
    ...tables.map(({ table, reason = '' }) => `FAILED  ${printable(table)}\n  ${printable(reason)}`),
    more > 0 && `... and ${thousands(more)} more, in the function's log.`,
    'Once the cause is mended, start the state machine again with the same input; nothing is written twice.',
  ];
  return {
    subject: `uncrawl ${command}: ${headline.filter(Boolean).join(', ')}`,
    message: paragraphs.filter(Boolean).join('\n\n'),
  };
}

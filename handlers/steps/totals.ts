import { type AlertEntry, firstThatFit, type StatusCounts, worstFirst } from '../../src/run/alert.ts';
import type { Status } from '../../src/run/report.ts';
import { plural, printable, thousands } from '../../src/text.ts';

// Every shard's totals end up in one state, which holds 256 KB.
const BYTES_FOR_TABLES = 7000;
const BYTES_FOR_PATTERNS = 2000;
const MAX_REASON_LENGTH = 500;

/** What is remembered of any number of reports, in a bounded size. */
export interface Totals {
  counts: StatusCounts;
  created: number;
  dryRun?: boolean;
  /** The worst tables that need attention. */
  tables: AlertEntry[];
  /** The first patterns that matched nothing or could not be looked up. Every invocation finds them again. */
  patterns: AlertEntry[];
  /** Why some tables were not reached. */
  stopped?: string;
}

export const NO_TOTALS: Totals = { counts: {}, created: 0, tables: [], patterns: [] };

export const clipped = (text: string): string =>
  text.length > MAX_REASON_LENGTH ? `${[...text.slice(0, MAX_REASON_LENGTH)].slice(0, -1).join('')}...` : text;

const briefly = (entries: AlertEntry[]): AlertEntry[] =>
  worstFirst([...new Map(entries.map((entry) => [entry.table, entry])).values()]).map(
    ({ table, status, reason = '', ageSeconds }) => ({ table, status, reason: clipped(reason), notes: [], ageSeconds }),
  );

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

/** The outcome of a whole execution. `tables` has only the worst of those that need attention. */
export function summarise(command: string, { counts, created, dryRun, tables, patterns, stopped }: Totals) {
  const failed = (counts.failed ?? 0) + patterns.length;
  const troubled = [...patterns, ...tables];
  const parts = Object.entries({ ...counts, failed }).flatMap(([status, count]) =>
    count > 0 ? `${thousands(count)} ${status}` : [],
  );
  const written = dryRun ? 'nothing written' : `${plural(created, 'partition')} created`;
  const outcome = [...parts, ...(command === 'freshness' ? [] : [written])].join(', ') || 'no table checked';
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

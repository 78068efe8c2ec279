import { type Alert, MESSAGE_BYTES } from '../aws/sns.ts';
import { plural, printable, thousands } from '../text.ts';
import { listEntries, NEEDS_ATTENTION, type Report, type Status, type TableReport } from './report.ts';

// What is left of SNS's limit is for the closing lines, which may hold a whole `next` event.
const BYTES_FOR_TABLES = MESSAGE_BYTES - 72 * 1024;
const BYTES_FOR_NAMES = BYTES_FOR_TABLES - 24 * 1024;
const MAX_LINE_LENGTH = 2000;

/** The commands that the state machine takes. */
export const FANNED_OUT = ['sync', 'backfill', 'project', 'doctor', 'prune', 'freshness'];

export type AlertEntry = TableReport & { ageSeconds?: number };
export type StatusCounts = Partial<Record<Status, number>>;

export const jsonBytes = (value: unknown): number => Buffer.byteLength(JSON.stringify(value));

/** As many of the first items as fit in so many bytes of JSON, and at least one. */
export function firstThatFit<Item>(items: Item[], bytes: number): Item[] {
  let left = bytes;
  const overflow = items.findIndex((item, at) => {
    left -= jsonBytes(item) + 1;
    return left < 0 && at > 0;
  });
  return overflow < 0 ? items : items.slice(0, overflow);
}

export function countStatuses(statuses: Status[]): StatusCounts {
  const counts: StatusCounts = {};
  for (const status of statuses) counts[status] = (counts[status] ?? 0) + 1;
  return counts;
}

/** The entries that need attention: the worst status first, and within it the oldest data. */
export const worstFirst = (entries: AlertEntry[]): AlertEntry[] =>
  NEEDS_ATTENTION.flatMap((status) =>
    entries.filter((entry) => entry.status === status).sort((a, b) => (b.ageSeconds ?? 0) - (a.ageSeconds ?? 0)),
  );

const safe = (line: string): string => printable(line).slice(0, MAX_LINE_LENGTH);
const heading = ({ table, status }: AlertEntry): string => safe(`${status.toUpperCase()}  ${table}`);
const details = ({ reason, notes }: AlertEntry): string =>
  [reason ?? [], notes]
    .flat()
    .map((line) => `\n${safe(`  ${line}`)}`)
    .join('')
    .slice(0, MAX_LINE_LENGTH * 4);

/** Where not everything fits, naming every table comes before explaining any but the worst. */
function paragraphsFor(troubled: AlertEntry[], total: number): string[] {
  const names = firstThatFit(troubled.map(heading), BYTES_FOR_NAMES);
  const explained = firstThatFit(troubled.slice(0, names.length).map(details), BYTES_FOR_TABLES - jsonBytes(names));
  const rest = names.slice(explained.length);
  return [
    ...explained.map((text, at) => names[at] + text),
    ...(rest.length > 0 ? ["The function's log has the details of these:", rest.join('\n')] : []),
    ...(total > names.length ? [`... and ${thousands(total - names.length)} more, in the function's log.`] : []),
  ];
}

interface Trouble {
  command: string;
  /** Of all entries, also those that `entries` leaves out. */
  counts: StatusCounts;
  entries: AlertEntry[];
  unfinished: boolean;
  opening(headline: string): string;
  closing?: string;
}

export function formatAlert({ command, counts, entries, unfinished, opening, closing }: Trouble): Alert {
  const parts = NEEDS_ATTENTION.flatMap((status) => (counts[status] ? `${thousands(counts[status])} ${status}` : []));
  const headline = [...parts, ...(unfinished ? ['did not finish'] : [])].join(', ') || 'needs attention';
  const total = NEEDS_ATTENTION.reduce((sum, status) => sum + (counts[status] ?? 0), 0);
  const paragraphs = [opening(headline), ...paragraphsFor(worstFirst(entries), total), closing];
  return { subject: `uncrawl ${command}: ${headline}`, message: paragraphs.filter(Boolean).join('\n\n') };
}

function describeRest({ command, next, execution, notCarriedOn }: Report & Handover): string | undefined {
  if (!next) return undefined;
  if (execution) return `The state machine carries on with the other tables, as ${execution}, and alerts for them.`;
  const json = printable(JSON.stringify(next));
  const event = Buffer.byteLength(json) < 64 * 1024 ? `this event:\n${json}` : 'the "next" event in its log.';
  const how = FANNED_OUT.includes(command) ? ' or start the state machine' : '';
  const why = notCarriedOn ? ` ${safe(notCarriedOn)}` : '';
  return `The run reached its deadline.${why} To carry on, invoke the function${how} with ${event}`;
}

/** What became of the rest of a scheduled run that did not finish. */
export interface Handover {
  /** The name of the state machine's execution that carries on. */
  execution?: string;
  /** Why none could be started. */
  notCarriedOn?: string;
}

/** The one message for a run; none if all is well. `mustFinish` makes a run that nothing carries on a problem. */
export function alertFor(report: Report & Handover, mustFinish: boolean): Alert | undefined {
  const unfinished = mustFinish && !report.done && !report.execution;
  if (report.ok && !unfinished) return undefined;
  const { command, tables } = report;
  const entries = listEntries(report);
  const scope = tables.length > 0 ? ` looked at ${plural(tables.length, 'table')}` : '';
  return formatAlert({
    command,
    counts: countStatuses(entries.map(({ status }) => status)),
    entries,
    unfinished,
    opening: (headline) => `uncrawl ${command}${scope}: ${headline}.`,
    closing: mustFinish ? describeRest(report) : undefined,
  });
}

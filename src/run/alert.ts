import { type Alert, MESSAGE_BYTES } from '../aws/sns.ts';
import { plural, printable, thousands } from '../text.ts';
import { listEntries, NEEDS_ATTENTION, type Report, type TableReport } from './report.ts';

// What is left of SNS's limit is for the closing lines, which may hold a whole `next` event.
const BYTES_FOR_TABLES = MESSAGE_BYTES - 72 * 1024;
const BYTES_FOR_NAMES = BYTES_FOR_TABLES - 24 * 1024;
const LONGEST_LINE = 2000;

/** The commands that the state machine takes. */
export const FANNED_OUT = ['sync', 'backfill', 'project', 'doctor', 'prune'];

type Entry = TableReport & { ageSeconds?: number };

const safe = (line: string): string => printable(line).slice(0, LONGEST_LINE);
const heading = ({ table, status }: Entry): string => safe(`${status.toUpperCase()}  ${table}`);
const details = ({ reason, notes }: Entry): string =>
  [reason ?? [], notes]
    .flat()
    .map((line) => `\n${safe(`  ${line}`)}`)
    .join('');

/** The first of these texts, as many as fit. */
function fitting(texts: string[], bytes: number): string[] {
  let left = bytes;
  const over = texts.findIndex((text) => {
    left -= Buffer.byteLength(text) + 1;
    return left < 0;
  });
  return over < 0 ? texts : texts.slice(0, over);
}

/** Where not everything fits, naming every table comes before explaining any but the worst. */
function paragraphsFor(troubled: Entry[]): string[] {
  const names = fitting(troubled.map(heading), BYTES_FOR_NAMES);
  const room = BYTES_FOR_TABLES - Buffer.byteLength(names.join('\n'));
  const explained = fitting(troubled.slice(0, names.length).map(details), room);
  const [rest, unnamed] = [names.slice(explained.length), troubled.length - names.length];
  return [
    ...explained.map((text, at) => names[at] + text),
    ...(rest.length > 0 ? ["The function's log has the details of these:", rest.join('\n')] : []),
    ...(unnamed > 0 ? [`... and ${thousands(unnamed)} more, in the function's log.`] : []),
  ];
}

const oldestFirst = (a: Entry, b: Entry): number => (b.ageSeconds ?? 0) - (a.ageSeconds ?? 0);

/** The one message for a run, worst first; none if all is well. `mustFinish` makes an unfinished run a problem. */
export function alertFor(report: Report, mustFinish: boolean): Alert | undefined {
  const groups = NEEDS_ATTENTION.map((status) => listEntries(report).filter((entry) => entry.status === status));
  const unfinished = mustFinish && !report.done;
  if (report.ok && !unfinished) return undefined;

  const counts = groups.flatMap((group) => (group[0] ? [`${thousands(group.length)} ${group[0].status}`] : []));
  const headline = [...counts, ...(unfinished ? ['did not finish'] : [])].join(', ') || 'needs attention';
  const scope = report.tables.length > 0 ? ` looked at ${plural(report.tables.length, 'table')}` : '';
  const paragraphs = [`uncrawl ${report.command}${scope}: ${headline}.`];
  paragraphs.push(...paragraphsFor(groups.flatMap((group) => group.sort(oldestFirst))));
  if (unfinished) {
    const next = printable(JSON.stringify(report.next));
    const event = Buffer.byteLength(next) < 64 * 1024 ? `this event:\n${next}` : 'the "next" event in its log.';
    const how = FANNED_OUT.includes(report.command) ? ' or start the state machine' : '';
    paragraphs.push(`The run reached its deadline. To carry on, invoke the function${how} with ${event}`);
  }
  return { subject: `uncrawl ${report.command}: ${headline}`, message: paragraphs.join('\n\n') };
}

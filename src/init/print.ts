import { Document, isCollection, type Node, type Scalar } from 'yaml';
import { listExamples, printable, tallyUp } from '../text.ts';
import type { Entry, Proposal } from './propose.ts';

const comment = (lines: (string | false | undefined)[]): string | undefined =>
  lines.flatMap((line) => (line ? ` ${printable(line)}` : [])).join('\n') || undefined;

export const recommendEvents = (tables: string[]): string[] =>
  tables.length > 0
    ? [
        `With events: true and uncrawl enable-events, new folders would show in seconds instead of at the next sync: ${listExamples(tallyUp(tables))}.`,
      ]
    : [];

/** The proposal as the text of a commented config. */
export function printConfig(
  proposal: Proposal,
  { email, timezone, catalogId }: { email?: string; timezone: string; catalogId?: string },
): string {
  const { tables, sources, buckets, sync, busiest, events } = proposal;
  const document = new Document({});
  const inline = (value: unknown): Node => document.createNode(value, { flow: true });
  const list = (entries: Entry<object>[]): Node[] =>
    entries.map(({ settings, remarks }) => {
      const node = document.createNode(settings);
      for (const { value } of isCollection(node) ? (node.items as { value: unknown }[]) : [])
        if (isCollection(value)) value.flow = true;
      return Object.assign(node, { commentBefore: comment(remarks) });
    });
  const add = (name: string, value: unknown, ...remarks: (string | false | undefined)[]): void => {
    const key = document.createNode(name) as Scalar;
    Object.assign(key, { commentBefore: comment(remarks), spaceBefore: name !== 'timezone' });
    document.set(key, document.createNode(value));
  };

  add('timezone', timezone, 'Written by uncrawl init. The zone is the one whose dates the folders are named after.');
  if (catalogId) add('catalogId', catalogId);
  if (tables.length > 0)
    add(
      'tables',
      list(tables),
      'Later entries refine earlier ones. A table is stale after 24h unless its freshness says otherwise.',
      tables.some(({ settings }) => settings.schema) &&
        'schema: follow adds new columns, as the crawler did; the stack grants the right for those tables.',
      ...recommendEvents(events),
    );
  if (sources.length > 0) add('sources', list(sources), 'Folders in which a crawler looked for new datasets.');
  add(
    'stack',
    { buckets: inline(buckets), schedules: { sync }, ...(email && { alerts: inline({ email }) }) },
    'The functions may read no other buckets.',
    busiest && `sync runs as often as crawler ${busiest} did.`,
    !email && 'Nobody gets the alerts until you add, under stack: alerts: { email: ADDRESS }',
  );
  return document.toString({ lineWidth: 0 });
}

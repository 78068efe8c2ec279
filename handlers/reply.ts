import { NEEDS_ATTENTION, type Report, type Status, type TableReport } from '../src/run/report.ts';

// Lambda fails an invocation whose reply is over 6 MB, and then runs it again, alert and all.
const BYTES_FOR_TABLES = 5_000_000;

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

/** How much a status matters to whoever reads a report. */
export const statusWeight = (status: Status): number =>
  NEEDS_ATTENTION.includes(status) ? 2 : status === 'changed' ? 1 : 0;

/** The report, without its least important tables if Lambda could not return them all. */
export function fitReply(report: Report): Report & { omitted?: number } {
  const byWeight = report.tables.toSorted((a, b) => statusWeight(b.status) - statusWeight(a.status));
  const tables = firstThatFit(byWeight, BYTES_FOR_TABLES);
  const omitted = report.tables.length - tables.length;
  return omitted > 0 ? { ...report, tables, omitted } : report;
}

export const createdIn = (tables: (TableReport & { created?: number })[]): number =>
  tables.reduce((sum, { created = 0 }) => sum + created, 0);

import { AwsError } from '../aws/failure.ts';
import { readCatalogPage } from '../inventory/catalog.ts';
import { guessLayout } from '../inventory/learn-layout.ts';
import type { Layout } from '../layout/layout.ts';
import { formatValues, inPeriod, ROOT } from '../layout/partition-id.ts';
import { periodsIn, step, toInstant, wallClock } from '../layout/period.ts';
import { isSymlink } from '../tables/format.ts';
import { tableKind } from '../tables/kind.ts';
import type { Table } from '../tables/table.ts';
import { plural } from '../text.ts';
import {
  type Candidate,
  firstBatch,
  type NonEmptyPartition,
  rankCandidates,
  runsAhead,
  type Shortlist,
  toValues,
} from './candidates.ts';
import { type Check, DAY, isFresh, recentRange, type Watermark } from './check.ts';
import { type Column, findColumn, isWholeDay, needsFullScan } from './column.ts';
import { TableFiles } from './files.ts';
import { injectedKeys, withDataLocation } from './projected.ts';
import { leftOut, merged, NOTHING_READ, type Reading, read, toMilliseconds } from './reading.ts';
import { filtersFor, timestampSql, type Values } from './sql.ts';
import { describeLanding } from './verdict.ts';

const GROWTH = 16;
const LONGEST_GUESS = 40 * DAY;

const OLD_FILES_UNREAD =
  'Older partitions were ruled out by the times of their files, as no value was seen to run ahead of its file; fullScan reads them.';

export function toWatermark({ table }: Check, column: Column, { newest }: Reading): Watermark | undefined {
  if (!newest) return undefined;
  const { timezone } = table.settings;
  const mark = { instant: toMilliseconds(newest), value: newest.text };
  if (!isWholeDay(column, newest.text)) return mark;
  const nextDay = step(wallClock(new Date(mark.instant), timezone), 'day', 1);
  return { ...mark, agesFrom: toInstant(nextDay, timezone).getTime() };
}

/** A query can do without the listing. Any other error is thrown again. */
export function noteUnlisted({ notes, unchecked }: Check, error: unknown): void {
  if (!(error instanceof AwsError && error.action === 's3:ListBucket')) throw error;
  const note = `Its files could not be listed, so they neither narrowed the query nor were checked. ${error.message}`;
  notes.push(note);
  unchecked.push(note);
}

/** Looks for a column's maximum, in as few partitions as prove it, or prove the table fresh if that is enough. */
class Search {
  readonly #check: Check;
  readonly #column: Column;
  readonly #exact: boolean;
  readonly #injected: number[];
  /** The periods read by their date keys alone, as JSON values. */
  readonly #periodsRead = new Set<string>();
  reading = NOTHING_READ;

  constructor(check: Check, column: Column, exact: boolean) {
    this.#check = check;
    this.#column = column;
    this.#exact = exact;
    this.#injected = injectedKeys(check.table);
  }

  get mark(): Watermark | undefined {
    return toWatermark(this.#check, this.#column, this.reading);
  }

  get #enough(): boolean {
    return !this.#exact && isFresh(this.#check, this.mark);
  }

  async run(): Promise<void> {
    const { aws, table } = this.#check;
    const kind = tableKind(table);
    // An injected key allows no query without a filter, so there a full scan names every partition.
    if (needsFullScan(table, this.#column) && this.#injected.length === 0) return this.#readAll();
    if (kind === 'iceberg' || kind === 'delta') return this.#readByStatistics();
    if (kind !== 'partitioned') return this.#readAll();
    const located = withDataLocation(table);
    try {
      // A manifest's time sets no bound on the values in the files that it names.
      if (located && !isSymlink(table.definition.StorageDescriptor)) return await this.#readByFiles(located);
    } catch (error) {
      noteUnlisted(this.#check, error);
    }
    await this.#readRecent(guessLayout(table, (await readCatalogPage(aws, table, {})).partitions));
    if (!this.#enough) await this.#readAll();
  }

  async #readByFiles(table: Table): Promise<void> {
    const check = this.#check;
    let trying: Promise<boolean> | undefined;
    const provedBy = (partitions: NonEmptyPartition[]): Promise<boolean> => {
      trying = this.#tryPartitions(partitions);
      return trying;
    };
    const files: TableFiles = new TableFiles(check, table, {
      column: this.#column,
      provedBeforehand: () => this.#readRecent(files.layout),
      provedBy: this.#exact ? undefined : provedBy,
    });
    // If the listing fails or is stopped, a query beside it still has to end.
    const { shortlist, unlisted, newest } = await files.read().finally(() => Promise.allSettled([trying]));
    if (!this.#enough) await this.#readPruned(files.layout, shortlist);
    if (unlisted)
      check.notes.push(`Some partitions' files could not be listed, so they were not ruled out. ${unlisted}`);
    if (!this.#enough && !this.#exact && newest && isFresh(check, { instant: newest.modified }))
      check.notes.push(`${describeLanding(check, newest)} but hold no recent ${this.#column.name}.`);
  }

  /** What proves nothing is forgotten, since the search may read the same partitions again. */
  async #tryPartitions(partitions: NonEmptyPartition[]): Promise<boolean> {
    if (this.#periodsRead.size > 0) return false;
    await this.#read(partitions.map(toValues));
    if (!this.#enough) this.reading = NOTHING_READ;
    return this.#enough;
  }

  async #readAll(): Promise<void> {
    this.reading = await read(this.#check, this.#column);
  }

  /** These formats skip files by their ranges of values, and the maximum of the recent values is that of all. */
  async #readByStatistics(): Promise<void> {
    const { now, criticalAfter } = this.#check;
    const since = `${this.#column.sql} >= TIMESTAMP '${timestampSql(Math.max(0, now.getTime() - criticalAfter - DAY))}'`;
    if (this.#column.temporal) this.reading = await read(this.#check, this.#column, [since]);
    if (!this.reading.newest) await this.#readAll();
  }

  async #read(partitions: Values[]): Promise<Reading> {
    const queries = filtersFor(this.#check.table.keys, partitions, this.#injected);
    // All must end before a failure is reported, or the run could close with some still going.
    const results = await Promise.allSettled(queries.map((filters) => read(this.#check, this.#column, filters)));
    const reading = results.reduce((sum, result) => {
      if (result.status === 'rejected') throw result.reason;
      return merged(sum, result.value);
    }, NOTHING_READ);
    this.reading = merged(this.reading, reading);
    return reading;
  }

  /** Spares a large table its listing: the last day's partitions usually prove it fresh, and empty ones are free. */
  async #readRecent(layout: Layout | undefined): Promise<boolean> {
    if (!layout?.unit || this.#exact || this.#injected.length > 0) return false;
    for (const longest of [DAY, LONGEST_GUESS]) {
      const range = recentRange(this.#check, Math.min(longest, this.#check.staleAfter));
      const periods = [...periodsIn(range, layout.unit)]
        .map((period) => dateValues(layout, formatValues(layout, inPeriod(layout, ROOT, period))))
        .filter((values) => !this.#periodsRead.has(JSON.stringify(values)));
      for (const values of periods) this.#periodsRead.add(JSON.stringify(values));
      await this.#read(periods);
      if (this.#enough) return true;
    }
    return false;
  }

  async #readPruned(layout: Layout | undefined, shortlist: Shortlist): Promise<void> {
    const check = this.#check;
    const all = rankCandidates({ check, column: this.#column, layout }, shortlist);
    // Only Athena may call a table empty, and asking costs nothing if it is.
    if (all.length === 0 && this.#injected.length === 0) return this.#readAll();
    const wasRead = (candidate: Candidate): boolean =>
      layout !== undefined && this.#periodsRead.has(JSON.stringify(dateValues(layout, toValues(candidate))));
    const breaksBounds = (reading: Reading, batch: Candidate[]): boolean =>
      this.#column.key < 0 && batch.length > 0 && runsAhead(reading, batch);
    let pending = all.filter((candidate) => !wasRead(candidate));
    let trustsBounds = !needsFullScan(check.table, this.#column) && !breaksBounds(this.reading, all.filter(wasRead));
    for (let batch: Candidate[] = []; !this.#enough; ) {
      batch = trustsBounds ? this.#nextBatch(pending, batch.length) : pending;
      if (batch.length === 0) return this.#noteUnread(pending);
      if (batch.some(({ values }) => values.length === 0)) return this.#readRest();
      const reading = await this.#read(batch.map(toValues));
      trustsBounds &&= !breaksBounds(reading, batch);
      const done = new Set(batch);
      pending = pending.filter((candidate) => !done.has(candidate));
    }
  }

  #noteUnread(unread: Candidate[]): void {
    if (this.#exact && unread.length > 0 && this.#column.key < 0) this.#check.unchecked.push(OLD_FILES_UNREAD);
  }

  #nextBatch(pending: Candidate[], lastSize: number): Candidate[] {
    const { mark } = this;
    const suspects = pending.filter(({ bound }) => !mark || bound >= mark.instant);
    if (lastSize === 0) return firstBatch(this.#check, suspects);
    // Reading in steps pays only while a newer value could still rule some of them out.
    const atOnce = mark && (suspects.at(-1)?.bound ?? 0) > this.#check.horizon;
    return atOnce ? suspects : suspects.slice(0, lastSize * GROWTH);
  }

  /** The maximum may lie in partitions whose values were not kept. */
  async #readRest(): Promise<void> {
    if (this.#injected.length === 0) return this.#readAll();
    throw new Error(
      `Too many partitions may hold the newest ${this.#column.name}, and its injected key allows no query over all of them. Leave the column out to go by file times.`,
    );
  }
}

const dateValues = ({ keys }: Layout, values: Values): Values =>
  values.map((value, key) => (keys[key]?.date ? value : undefined));

/** The newest value of a column, or undefined if the table has no rows. Throws if it has rows but no such value. */
export async function watermarkByColumn(check: Check, name: string, exact: boolean): Promise<Watermark | undefined> {
  const column = findColumn(check.table, name, check.format);
  const search = new Search(check, column, exact);
  await search.run();
  const { mark, reading } = search;
  check.notes.unshift(...leftOut(column, reading));
  if (mark || reading.rows === 0) return mark;
  throw whyUnusable(column, reading);
}

export const whyUnusable = ({ name }: Column, reading: Reading): Error =>
  new Error(`It has ${plural(reading.rows, 'row')}, but every ${name} ${describeUnusable(reading)}.`);

function describeUnusable({ unparseable, future }: Reading): string {
  if (unparseable > 0) return 'is unparseable as a time; set freshness.format, or name another column';
  if (future > 0) return "is in the future; check the table's timezone, or set freshness.format";
  return 'is null; check that the files have that column, in the type that the catalog gives it';
}

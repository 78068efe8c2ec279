import { AwsError } from '../aws/failure.ts';
import type { Layout } from '../layout/layout.ts';
import { formatValues, inPeriod, ROOT } from '../layout/partition-id.ts';
import { periodsIn, step, toInstant, wallClock } from '../layout/period.ts';
import { tableKind } from '../tables/kind.ts';
import { plural } from '../text.ts';
import { type Candidate, firstBatch, rankCandidates, runsAhead } from './candidates.ts';
import { type Check, DAY, isFresh, type Watermark } from './check.ts';
import { type Column, findColumn, isWholeDay } from './column.ts';
import { type Inventory, landed, newestListed, takeInventory, unreadNotes } from './inventory.ts';
import { injectedKeys } from './projected.ts';
import { leftOut, merged, NOTHING_READ, type Reading, read, toMilliseconds } from './reading.ts';
import { filtersFor, PARTITIONS_PER_QUERY, timestampSql, type Values } from './sql.ts';
import { recentRange, type Survey, survey } from './survey.ts';

const GROWTH = 16;
const LONGEST_GUESS = 40 * DAY;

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
    const { newest } = this.reading;
    if (!newest) return undefined;
    const { timezone } = this.#check.table.settings;
    const mark = { instant: toMilliseconds(newest), value: newest.text };
    if (!isWholeDay(this.#column, newest.text)) return mark;
    const nextDay = step(wallClock(new Date(mark.instant), timezone), 'day', 1);
    return { ...mark, agesFrom: toInstant(nextDay, timezone).getTime() };
  }

  get #enough(): boolean {
    return !this.#exact && isFresh(this.#check, this.mark);
  }

  async run(): Promise<void> {
    const { table } = this.#check;
    const kind = tableKind(table);
    // An injected key allows no query without a filter, so there a full scan names every partition.
    if (table.settings.freshness?.fullScan && this.#injected.length === 0) return this.#readAll();
    if (kind === 'iceberg' || kind === 'delta') return this.#readByStatistics();
    if (kind !== 'partitioned') return this.#readAll();

    const found = await survey(this.#check);
    if (!found.small && !this.#exact && this.#injected.length === 0) await this.#readRecent(found.layout);
    if (this.#enough) return;
    const inventory = await this.#inventory(found);
    if (inventory.partitions) await this.#readPruned(found.layout, inventory);
    else await this.#readAll();
    if (!this.#enough) this.#explain(inventory);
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
  async #readRecent(layout: Layout | undefined): Promise<void> {
    if (!layout?.unit) return;
    for (const longest of [DAY, LONGEST_GUESS]) {
      const range = recentRange(this.#check, Math.min(longest, this.#check.staleAfter));
      const periods = [...periodsIn(range, layout.unit)]
        .map((period) => dateValues(layout, formatValues(layout, inPeriod(layout, ROOT, period))))
        .filter((values) => !this.#periodsRead.has(JSON.stringify(values)));
      for (const values of periods) this.#periodsRead.add(JSON.stringify(values));
      await this.#read(periods);
      if (this.#enough) return;
    }
  }

  async #inventory(found: Survey): Promise<Inventory> {
    const { table, notes } = this.#check;
    if (/symlink/i.test(table.definition.StorageDescriptor?.InputFormat ?? '')) return {};
    try {
      return await takeInventory(this.#check, found);
    } catch (error) {
      if (!(error instanceof AwsError)) throw error;
      notes.push(`Its files could not be listed, so the query was widened to the whole table. ${error.message}`);
      return {};
    }
  }

  async #readPruned(layout: Layout | undefined, { partitions = [], unlisted }: Inventory): Promise<void> {
    const check = this.#check;
    const unfiltered = this.#injected.length === 0;
    // Only Athena may call a table empty, and asking costs nothing if it is.
    if (partitions.length === 0 && unfiltered) return this.#readAll();
    const all = rankCandidates(check, this.#column, layout, partitions);
    const wasRead = ({ values }: Candidate) =>
      layout && this.#periodsRead.has(JSON.stringify(dateValues(layout, values)));
    let pending = all.filter((candidate) => !wasRead(candidate));
    let trusting = !check.table.settings.freshness?.fullScan;
    const judge = (reading: Reading, batch: Candidate[]): void => {
      trusting &&= this.#column.key >= 0 || batch.length === 0 || !runsAhead(check, reading, batch, all);
    };
    judge(this.reading, all.filter(wasRead));

    for (let size = 0; !this.#enough; ) {
      const floor = (trusting ? this.mark?.instant : undefined) ?? -Infinity;
      const suspects = pending.filter(({ bound }) => bound >= floor);
      const last = suspects.at(-1);
      if (!last) break;
      // Reading in steps pays only while a newer value could still rule some of them out.
      const atOnce = !trusting || (size > 0 && this.mark && last.bound > check.horizon);
      const batch = atOnce ? suspects : size === 0 ? firstBatch(check, suspects) : suspects.slice(0, size * GROWTH);
      if (unfiltered && batch.length > Math.max(PARTITIONS_PER_QUERY, all.length * 0.9)) return this.#readAll();
      judge(await this.#read(batch.map(({ values }) => values)), batch);
      const done = new Set(batch);
      [pending, size] = [pending.filter((candidate) => !done.has(candidate)), batch.length];
    }
    if (unlisted && !this.#enough)
      check.notes.push(`Partitions whose files could not be listed were queried. ${unlisted}`);
  }

  #explain(inventory: Inventory): void {
    const check = this.#check;
    const { mark } = this;
    check.notes.push(...unreadNotes(check, inventory, mark?.instant));
    const newest = newestListed(inventory);
    if (!this.#exact && newest && isFresh(check, { instant: newest.modified })) {
      check.notes.push(`${landed(newest)} but hold no recent ${this.#column.name}.`);
    }
  }
}

const dateValues = ({ keys }: Layout, values: string[]): Values =>
  values.map((value, key) => (keys[key]?.date ? value : undefined));

/** The newest value of a column, or undefined if the table has no rows. Throws if it has rows but no such value. */
export async function watermarkByColumn(check: Check, name: string, exact: boolean): Promise<Watermark | undefined> {
  const column = findColumn(check.table, name, check.format);
  const search = new Search(check, column, exact);
  await search.run();
  const { mark, reading } = search;
  check.notes.unshift(...leftOut(column, reading));
  if (mark || reading.rows === 0) return mark;
  const problem =
    reading.unparseable > 0
      ? 'is unparseable as a time; set freshness.format, or name another column'
      : reading.future > 0
        ? "is in the future; check the table's timezone, or set freshness.format"
        : 'is null; check that the files have that column, in the type that the catalog gives it';
  throw new Error(`It has ${plural(reading.rows, 'row')}, but every ${name} ${problem}.`);
}

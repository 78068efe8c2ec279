import * as z from 'zod';
import { chunk } from '../collections.ts';
import { discoverLayout } from '../inventory/learn-layout.ts';
import { Listing } from '../inventory/listing.ts';
import type { Layout } from '../layout/layout.ts';
import { inPeriod, type PartitionId, partitionPeriod, ROOT, seriesKey } from '../layout/partition-id.ts';
import { formatPeriod, type Period, type PeriodRange, periodsIn, step, type Unit } from '../layout/period.ts';
import { layoutFromTemplate, printTemplate } from '../layout/template.ts';
import type { Context } from '../run/context.ts';
import type { Outcome } from '../run/tables.ts';
import type { Table } from '../tables/table.ts';
import { dayAt } from '../tables/table.ts';
import { plural, Tally } from '../text.ts';
import type { FolderListener } from './registration.ts';
import { type Found, type PartitionReport, Registration } from './registration.ts';
import { cursorOf, sweep, sweepCursor } from './sweep.ts';

const MAX_COMBINATIONS_FILLED = 1000;
const PARTITIONS_PER_FILL_STEP = 5000;
const DAY_MS = 86_400_000;

export const backfillCursor = z.object({
  sweep: sweepCursor,
  /** The days that had a folder, each as its distance from the one before. */
  days: z.array(z.int()),
  combinations: z.array(z.array(z.string().nullable())),
  /** Where the registering of dates without a folder goes on. */
  fillFrom: z.number().optional(),
});

export type BackfillCursor = z.infer<typeof backfillCursor>;

export interface BackfillReport extends PartitionReport {
  datesWithoutFolder?: number;
}

export interface Backfill {
  range: PeriodRange;
  includeEmpty?: boolean;
  dryRun?: boolean;
  onFolders?: FolderListener;
}

/** The dates and the combinations of other keys that a backfill has met, over all of its runs. */
class Coverage {
  readonly combinations = new Map<string, PartitionId>();
  readonly #dates = new Set<Period>();
  readonly #unit: Unit;

  constructor(
    readonly layout: Layout,
    readonly keepsCombinations: boolean,
    cursor?: BackfillCursor,
  ) {
    this.#unit = !layout.unit || layout.unit === 'hour' ? 'day' : layout.unit;
    let day = 0;
    for (const distance of cursor?.days ?? []) {
      day += distance;
      this.#dates.add(day * DAY_MS);
    }
    for (const texts of cursor?.combinations ?? [])
      this.#addCombination({ texts: texts.map((text) => text ?? undefined), date: [] });
    if (layout.keys.every(({ date }) => date)) this.#addCombination(ROOT);
  }

  add(found: Found[]): void {
    for (const { place } of found) {
      const period = partitionPeriod(this.layout, place);
      if (period === undefined) continue;
      this.#dates.add(Math.floor(period / DAY_MS) * DAY_MS);
      if (this.keepsCombinations) this.#addCombination(place);
    }
  }

  /** An open end of the range counts from the first or to the last folder. */
  gaps({ from, until }: PeriodRange): Tally {
    const dates = [...this.#dates].sort((a, b) => a - b);
    const gaps = new Tally();
    const span = { from: from ?? dates[0] ?? Infinity, until: until ?? (dates.at(-1) ?? -Infinity) + 1 };
    if (span.from >= span.until) return gaps;
    for (const date of periodsIn(span, this.#unit))
      if (!this.#dates.has(date)) gaps.add(formatPeriod(date, this.#unit));
    return gaps;
  }

  save(): Pick<BackfillCursor, 'days' | 'combinations'> {
    const days = [...this.#dates].sort((a, b) => a - b).map((date) => date / DAY_MS);
    return {
      days: days.map((day, at) => day - (days[at - 1] ?? 0)),
      combinations: [...this.combinations.values()].map(({ texts }) => Array.from(texts, (text) => text ?? null)),
    };
  }

  #addCombination(place: PartitionId): void {
    if (this.combinations.size <= MAX_COMBINATIONS_FILLED) this.combinations.set(seriesKey(this.layout, place), place);
  }
}

/** Registers every period of the range for each combination. Returns the period to go on from, if it had to stop. */
async function fill(
  registration: Registration,
  combinations: PartitionId[],
  range: Required<PeriodRange>,
  unit: Unit,
): Promise<Period | undefined> {
  const { context, layout, writer } = registration;
  const steps = chunk([...periodsIn(range, unit)], Math.ceil(PARTITIONS_PER_FILL_STEP / combinations.length));
  for (const [at, periods] of steps.entries()) {
    if (at > 0 && context.stopping()) return periods[0];
    const places = periods.flatMap((period) => combinations.map((place) => inPeriod(layout, place, period)));
    await registration.lookUp(places);
    await registration.precreate(places);
    await writer.finish();
    if (writer.broken) break;
    if (writer.unsent.length > 0) return periods[0];
  }
  return undefined;
}

/** Registers the folders of one table in a date range, or all of them. */
export async function backfillTable(
  context: Context,
  table: Table,
  { range, includeEmpty = false, dryRun = false, onFolders }: Backfill,
  cursor?: BackfillCursor,
): Promise<Outcome<BackfillReport, BackfillCursor>> {
  const today = dayAt(table, context.now);
  const wholeTable = range.from === undefined && range.until === undefined;
  const { layout, listing, firstPage } = cursor
    ? {
        layout: layoutFromTemplate(table.keys, cursor.sweep.template),
        listing: new Listing(context.aws, table),
        firstPage: cursor.sweep,
      }
    : await discoverLayout(context.aws, table, { near: range.from ?? range.until ?? today, wholeTable });
  if (!layout.unit && !wholeTable) {
    throw new Error(
      `Its layout, ${printTemplate(layout)}, has no date. Leave out --from and --to, or set layout in the config.`,
    );
  }
  const registration = new Registration(context, table, layout, listing, dryRun);
  const coverage = new Coverage(layout, includeEmpty, cursor);
  const choose = (found: Found[]): Found[] => {
    coverage.add(found);
    onFolders?.(layout, found);
    return found;
  };
  const stopped = await sweep(registration, { start: firstPage, range, choose });
  if (stopped) return { report: await registration.report(), cursor: { sweep: stopped, ...coverage.save() } };

  const problems: string[] = [];
  const combinations = [...coverage.combinations.values()];
  if (includeEmpty && layout.unit && range.from !== undefined && !registration.writer.broken) {
    if (combinations.length === 0 || combinations.length > MAX_COMBINATIONS_FILLED) {
      const found = combinations.length === 0 ? 'none' : `over ${MAX_COMBINATIONS_FILLED}`;
      problems.push(`--include-empty takes the other keys' values from the folders in the range, and found ${found}.`);
    } else {
      const rest = { from: cursor?.fillFrom ?? range.from, until: range.until ?? step(today, 'day', 1) };
      const fillFrom = await fill(registration, combinations, rest, layout.unit);
      if (fillFrom !== undefined) {
        const sweep = cursorOf(registration, { segments: [], remaining: [] });
        return { report: await registration.report(), cursor: { sweep, ...coverage.save(), fillFrom } };
      }
    }
  }
  if (!layout.unit || registration.writer.broken) return { report: await registration.report([], problems) };
  const gaps = coverage.gaps(range);
  const notes = gaps.count > 0 ? [`${plural(gaps.count, 'date')} had no folder: ${gaps}.`] : [];
  return { report: { ...(await registration.report(notes, problems)), datesWithoutFolder: gaps.count } };
}

import { type Period, wallClock } from '../layout/period.ts';
import type { Table } from '../tables/table.ts';

const DAY = 86_400_000;
const WEEK = 7 * DAY;
const FIRST_SUNDAY = 3 * DAY;

/** The time on `days` between a fixed Sunday and a wall-clock time. */
function countUpTo(days: number[], time: Period): number {
  const weeks = Math.floor((time - FIRST_SUNDAY) / WEEK);
  const intoWeek = time - FIRST_SUNDAY - weeks * WEEK;
  return days.reduce((sum, day) => sum + weeks * DAY + Math.min(DAY, Math.max(0, intoWeek - day * DAY)), 0);
}

/** The time between two instants that falls on the days when the table's feed runs. */
export function countElapsed({ settings }: Table, from: number, to: number): number {
  const elapsed = Math.max(0, to - from);
  const days = settings.freshness?.days;
  if (!days) return elapsed;
  const count = (instant: number): number => countUpTo(days, wallClock(new Date(instant), settings.timezone));
  return Math.max(0, Math.min(elapsed, count(to) - count(from)));
}

/** An instant from which at least `length` counts by `now`, and not a day more. */
export function countBack(table: Table, now: number, length: number): number {
  let from = now - length;
  while (countElapsed(table, from, now) < length) from -= DAY;
  return from;
}

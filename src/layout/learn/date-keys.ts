import { byFrequency } from '../../collections.ts';
import { type DatePattern, fieldsIn, printDatePattern, withPadding } from '../date-pattern.ts';
import { readDateText } from '../date-text.ts';
import { type Key, NULL_VALUE } from '../hive.ts';
import { UNITS, type Unit, unitRank } from '../period.ts';

/** What a key's name or type suggests: one part of a date, or a whole one. */
export type Hint = Unit | 'date';

const HINTS: [Hint, RegExp][] = [
  ['date', /(^|_)(dt|ds|ymd|ts|time|timestamp)(_|$)|date(hour|time|id|key|int)?(_|$)|yyyymm/],
  ['year', /(^|_)(y|yr|yy|yyyy)$|year/],
  ['month', /(^|_)(m|mm|mo|mon|mth)$|month$/],
  ['day', /(^|_)(d|dd|dy|dom)$|day$/],
  ['hour', /(^|_)(h|hh|hr)$|hour$/],
];
// Small numbers that follow a date without being part of it.
const NOT_A_DATE =
  /week|wk|quarter|qtr|shard|bucket|batch|version|minute|chunk|split|(^|_)(id|run|part|seq|min|q|v|w)$/;
const FIELD_RANGES: Partial<Record<Unit, [number, number]>> = { month: [1, 12], day: [1, 31], hour: [0, 23] };

export function dateHint({ name, type }: Key): Hint | undefined {
  if (type === 'date' || type === 'timestamp') return 'date';
  return HINTS.find(([, pattern]) => pattern.test(name.toLowerCase()))?.[0];
}

/** Whether a key's name says what it holds. A single letter may be a mere position, as in a, b, c, d. */
const isTelling = (key: Key): boolean =>
  key.name.length > 1 && (dateHint(key) !== undefined || NOT_A_DATE.test(key.name.toLowerCase()));

export function fitsField(text: string | undefined, unit: Unit | undefined): boolean {
  const range = unit && FIELD_RANGES[unit];
  return !!range && /^\d\d?$/.test(text ?? '') && Number(text) >= range[0] && Number(text) <= range[1];
}

/** A name that says "date" leaves room for stray values; without one, nearly all must fit. */
const enough = (fitting: number, all: number, hinted: boolean): boolean =>
  fitting > 0 && fitting >= all * (hinted ? 0.5 : 0.9);

/** The spelling of a key whose values start with a year. */
function leadingPattern(key: Key, values: string[]): DatePattern | undefined {
  const dates = values.flatMap((value) => readDateText(value) ?? []);
  const [usual = []] = byFrequency(dates, ({ pattern }) => printDatePattern(withPadding(pattern, () => true)));
  const pattern = withPadding(usual[0]?.pattern ?? [], () => true);
  const hinted = dateHint(key) !== undefined;
  const separated = pattern.some((piece) => typeof piece === 'string');
  if (!hinted && NOT_A_DATE.test(key.name.toLowerCase())) return undefined;
  if (!enough(usual.length, values.length, hinted || separated)) return undefined;
  const suffix = pattern.at(-1);
  if (typeof suffix !== 'string') return pattern;
  // A time of day is a period only if every value is on the hour. One value cannot show that.
  if (usual.length < values.length || values.length < 2) return undefined;
  if (usual.some(({ fields }) => fields[3] !== 0)) return pattern;
  return [...pattern.slice(0, -3), `${pattern.at(-3)}00${suffix}`];
}

/**
 * Which keys make up the date, and how each one's values are spelt, padding aside. `columns` holds each key's
 * distinct values. A key counts only if it makes the date finer, so a second date such as a load date stays text.
 */
export function findDateKeys(keys: Key[], columns: string[][]): (DatePattern | undefined)[] {
  const valuesAt = (index: number): string[] => (columns[index] ?? []).filter((value) => value !== NULL_VALUE);
  const patterns: (DatePattern | undefined)[] = keys.map(() => undefined);
  let [first, last, known] = [-1, -1, 0];
  for (const [index, key] of keys.entries()) {
    const pattern = leadingPattern(key, valuesAt(index));
    const length = fieldsIn(pattern ?? []).length;
    if (length > known) [first, last, known] = [index, index, length];
    if (first === index) patterns.fill(undefined)[index] = pattern;
  }
  const fits = (index: number, unit: Unit, named: boolean): boolean => {
    const values = valuesAt(index);
    return enough(values.filter((value) => fitsField(value, unit)).length, values.length, named);
  };
  const continues = (key: Key, index: number, unit: Unit): boolean => {
    if (patterns[index]) return false;
    if (dateHint(key) === unit) return fits(index, unit, true);
    const previous = keys[last];
    if (index !== last + 1 || !previous || isTelling(key) || !fits(index, unit, false)) return false;
    // Among keys with telling names, small numbers alone could be anything: it takes padding, or a day after them.
    const padded = valuesAt(index).some((value) => /^0\d$/.test(value));
    return !isTelling(previous) || padded || (unit === 'month' && fits(index + 1, 'day', false));
  };
  for (const unit of known > 0 ? UNITS.slice(known) : []) {
    const index = keys.findIndex((key, index) => continues(key, index, unit));
    if (index < 0) break;
    patterns[index] = [{ unit, padded: true }];
    [last, known] = [index, unitRank(unit) + 1];
  }
  const yearKey = keys[first];
  if (known === 1 && yearKey && !dateHint(yearKey) && !isRunOfYears(valuesAt(first))) patterns.fill(undefined);
  return patterns;
}

/** Four digits alone could be anything; several in a row, in this century, are years. */
function isRunOfYears(values: string[]): boolean {
  const years = values.map(Number);
  return years.length > 1 && Math.min(...years) >= 2000 && Math.max(...years) - Math.min(...years) < years.length;
}

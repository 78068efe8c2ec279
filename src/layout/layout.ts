import { escapeRegExp } from '../text.ts';
import { type DateField, type DatePattern, datePatternRegExp, fieldSource, listUnits } from './date-pattern.ts';
import type { Key } from './hive.ts';
import { FIELDS, UNITS, type Unit } from './period.ts';

/**
 * Where a key's value stands in the folder. A date key may be spelt one way there and another in the catalog, or have
 * no spelling there at all, if the other keys give its date.
 */
export interface Slot {
  key: number;
  date?: { folder: DatePattern; value: DatePattern };
}

/** Fixed text, or a slot. */
export type Part = string | Slot;

export interface Capture {
  key: number;
  field?: DateField;
}

/** One level of folders. */
export interface Level {
  tokens: (string | Capture)[];
  captures: Capture[];
  /** Accepts either padding and any letter case in the fixed text. */
  matcher: RegExp;
}

export interface LayoutKey extends Key {
  /** The folder is `name=value`, so Hive's escaping applies. */
  escaped: boolean;
  /** A whole date is `restated` where other keys give parts of it too. Their padding says nothing of its own. */
  date?: NonNullable<Slot['date']> & { valueMatcher: RegExp; restated: boolean };
}

/** How one table's partitions are spelt as values and as folders, and which period each stands for. */
export interface Layout {
  /** The folder, relative to the table's location and without its last slash. */
  parts: Part[];
  /** In the table's order. */
  keys: LayoutKey[];
  levels: Level[];
  /** The length of a partition's period, if the table has date keys. */
  unit?: Unit;
  /** Its date goes down to the minute, so an hour has many partitions. */
  hasMinutes: boolean;
}

const listSlots = (parts: Part[]): Slot[] => parts.filter((part) => typeof part !== 'string');

function buildLevels(parts: Part[]): Level[] {
  const tokens = parts.flatMap((part): Level['tokens'] => {
    if (typeof part === 'string') return [part];
    const { key, date } = part;
    return date ? date.folder.map((field) => (typeof field === 'string' ? field : { key, field })) : [{ key }];
  });
  const levels: Level['tokens'][] = [[]];
  for (const token of tokens) {
    for (const [index, piece] of (typeof token === 'string' ? token.split('/') : [token]).entries()) {
      if (index > 0) levels.push([]);
      if (piece !== '') levels.at(-1)?.push(piece);
    }
  }
  return levels.map((level) => {
    const captures = level.filter((token) => typeof token !== 'string');
    const sources = level.map((token, at) => {
      if (typeof token === 'string') return escapeRegExp(token);
      return token.field ? `(${fieldSource(token.field, level[at - 1], level[at + 1])})` : '(.+?)';
    });
    return { tokens: level, captures, matcher: new RegExp(`^${sources.join('')}$`, captures.length > 0 ? 'is' : '') };
  });
}

function finestUnit(slots: Slot[]): Pick<Layout, 'unit' | 'hasMinutes'> {
  const units = new Set(slots.flatMap(({ date }) => listUnits(date?.folder ?? [])));
  const derived = slots.flatMap(({ date }) => listUnits(date?.value ?? []));
  const missing = [...FIELDS.slice(0, units.size), ...derived].find((unit) => !units.has(unit));
  if (missing) throw new Error(`its date has no ${missing}`);
  return { unit: UNITS.slice(0, units.size).at(-1), hasMinutes: units.has('minute') };
}

function isRestated(slot: Slot, slots: Slot[]): boolean {
  const units = listUnits(slot.date?.value ?? []);
  const others = slots.flatMap((other) => (other === slot ? [] : listUnits(other.date?.value ?? [])));
  return units.length > 1 && others.some((unit) => unit !== 'year' && units.includes(unit));
}

export function buildLayout(keys: Key[], parts: Part[]): Layout {
  const slots = listSlots(parts);
  const levels = buildLevels(parts);
  if (levels.some(({ tokens }) => tokens.length === 0)) throw new Error('it has an empty folder name');
  const layoutKeys = keys.map(({ name, type }, key): LayoutKey => {
    const [slot, again] = slots.filter((slot) => slot.key === key);
    if (!slot || again) throw new Error(`it must have {${name}} exactly once`);
    const before = parts[parts.indexOf(slot) - 1];
    return {
      name,
      type,
      escaped: typeof before === 'string' && before.endsWith('='),
      date: slot.date && {
        ...slot.date,
        valueMatcher: datePatternRegExp(slot.date.value),
        restated: isRestated(slot, slots),
      },
    };
  });
  return { parts, keys: layoutKeys, levels, ...finestUnit(slots) };
}

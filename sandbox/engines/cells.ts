import { isDeepStrictEqual } from 'node:util';
import { type HiveType, printType } from '../../src/schema/hive-type.ts';

/** Whether an engine's cell says what a field of delimited text did. */
export function matchesField(text: string, cell: unknown): boolean {
  if (cell === null) return text === '' || text === '\\N';
  if (typeof cell === 'number') return /^-?(0|[1-9]\d*)(\.\d+)?(e[-+]?\d+)?$/i.test(text) && Number(text) === cell;
  if (typeof cell === 'boolean') return text.toLowerCase() === String(cell);
  // Timestamps come back with three places.
  return text === cell || (/^[\d-]{10} [\d:]{8}(\.\d\d?)?$/.test(text) && padTime(text) === cell);
}

const padTime = (text: string): string => (text.includes('.') ? text : `${text}.`).padEnd(23, '0');

/** Whether an engine's cell holds all of a written value, in a column of this type. A struct comes as a list. */
export function matchesValue(value: unknown, cell: unknown, type: HiveType): boolean {
  if (value === null || value === undefined || cell === null) return (value ?? null) === cell;
  const inner = cell as Record<string, unknown>;
  if (type.kind === 'array' || type.kind === 'map') {
    const entries = Object.entries(value);
    const element = type.kind === 'array' ? type.element : type.value;
    return (
      entries.length === Object.keys(inner).length &&
      entries.every(([key, each]) => matchesValue(each, inner[key], element))
    );
  }
  if (type.kind === 'struct') {
    const left = new Map(Object.entries(value).map(([key, each]) => [key.toLowerCase(), each]));
    const same = type.fields.every((field, at) => matchesValue(left.get(field.name), inner[at], field.type));
    for (const { name } of type.fields) left.delete(name);
    return same && left.size === 0;
  }
  if (typeof value === 'string' || printType(type) !== 'string') return value === cell;
  return isDeepStrictEqual(JSON.parse(JSON.stringify(value)), JSON.parse(String(cell)));
}

import { type DatePattern, formatDate, listUnits, parseDatePattern, withPadding } from '../date-pattern.ts';
import { escapePath, isIntegerType, type Key } from '../hive.ts';
import { FIELDS } from '../period.ts';
import { dateHint, type KeyPatterns } from './date-keys.ts';
import type { Sample } from './folder-values.ts';

// Early and below ten in every field: it shows padding, and any real partition outranks it.
const EXAMPLE_DATE = [1971, 2, 3, 4, 5];

const hiveFolder = (keys: Key[], values: string[]): string =>
  keys.map(({ name }, index) => `${name.toLowerCase()}=${escapePath(values[index] ?? '')}/`).join('');

/** A partition as it would be in a table with no partitions or folders: Hive style, padded, dated by key names. */
export function assumedSample(keys: Key[]): Sample {
  const hints = keys.map(dateHint);
  const values = keys.map(({ name, type }, index) => {
    const hint = hints[index];
    const day = isIntegerType(type) ? 'yyyyMMdd' : 'yyyy-MM-dd';
    const whole = !hints.includes('year') && !hints.includes('date');
    const pattern = {
      year: 'yyyy',
      month: whole ? day.slice(0, -2).replace(/-$/, '') : 'MM',
      day: whole && !hints.includes('month') ? day : 'dd',
      hour: 'HH',
      // A name such as `ts` says nothing of the format.
      date: type === 'date' || /(^|_)(dt|ds)$|date$/i.test(name) ? day : undefined,
      none: undefined,
    }[hint ?? 'none'];
    return pattern ? formatDate(parseDatePattern(pattern), EXAMPLE_DATE) : `${index + 101}`;
  });
  return { values, folder: hiveFolder(keys, values) };
}

/** A partition as a table's projection would give it, with the formats of the keys that hold a date from its year on. */
export interface ProjectedSample extends Sample {
  formats: KeyPatterns;
}

function readFormat(format = ''): DatePattern | undefined {
  try {
    return parseDatePattern(format);
  } catch {
    // No layout can hold it; the folders still show one.
    return undefined;
  }
}

function leadingFormat(format?: string): DatePattern | undefined {
  const pattern = readFormat(format) ?? [];
  const units = listUnits(pattern);
  const isWhole = units.length > 0 && FIELDS.slice(0, units.length).every((unit) => units.includes(unit));
  return isWhole ? withPadding(pattern, () => true) : undefined;
}

/** Where ranges start alike, each key takes another number, so that the folder shows which is which. */
function exampleInteger(range: string | undefined, index: number): string {
  const [first = '', last] = (range ?? '').split(',').map((bound) => bound.trim());
  return Number(first) < 2 && Number(last) > index + 1 ? String(index + 1) : first.replace(/^0+(?=\d)/, '');
}

function projectedValue(property: (name: string) => string | undefined, index: number): string | undefined {
  switch (property('type')?.trim().toLowerCase()) {
    case 'enum':
      return property('values')?.split(',')[0];
    case 'integer':
      return exampleInteger(property('range'), index).padStart(Number(property('digits')) || 0, '0');
    case 'injected':
      return '987654321';
    case 'date': {
      const format = readFormat(property('format'));
      return format && formatDate(format, EXAMPLE_DATE);
    }
    default:
      return undefined;
  }
}

/** One partition that the table's projection would give. `folderIn` makes a location relative to the table's. */
export function projectedSample(
  keys: Key[],
  parameters: Record<string, string>,
  folderIn: (location: string) => string | undefined,
): ProjectedSample | undefined {
  if (parameters['projection.enabled']?.toLowerCase() !== 'true') return undefined;
  const values = keys.map(({ name }, index) =>
    projectedValue((property) => parameters[`projection.${name}.${property}`], index),
  );
  if (!values.every((value) => value !== undefined)) return undefined;
  const location = parameters['storage.location.template']?.replace(
    /\$\{(.*?)\}/g,
    (placeholder, name: string) => values[keys.findIndex((key) => key.name === name)] ?? placeholder,
  );
  const folder = location === undefined ? hiveFolder(keys, values) : folderIn(location);
  const formats = keys.map(({ name }) => leadingFormat(parameters[`projection.${name}.format`]));
  return folder ? { values, folder, formats } : undefined;
}

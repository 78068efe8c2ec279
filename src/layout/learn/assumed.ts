import { formatDate, parseDatePattern } from '../date-pattern.ts';
import { escapePath, isIntegerType, type Key } from '../hive.ts';
import { dateHint } from './date-keys.ts';
import type { Sample } from './folder-values.ts';

// Early and below ten in every field: it shows padding, and any real partition outranks it.
const EXAMPLE_DATE = [1971, 2, 3, 4];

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

function projectedValue(property: (name: string) => string | undefined): string | undefined {
  switch (property('type')?.toLowerCase()) {
    case 'enum':
      return property('values')?.split(',')[0];
    case 'integer':
      return property('range')
        ?.split(',')[0]
        ?.trim()
        .padStart(Number(property('digits')) || 0, '0');
    case 'injected':
      return '987654321';
    case 'date':
      try {
        return formatDate(parseDatePattern(property('format') ?? ''), EXAMPLE_DATE);
      } catch {
        // A format finer than hours is no period; the folders still show the layout.
        return undefined;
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
): Sample | undefined {
  if (parameters['projection.enabled']?.toLowerCase() !== 'true') return undefined;
  const values = keys.map(({ name }) => projectedValue((property) => parameters[`projection.${name}.${property}`]));
  if (!values.every((value) => value !== undefined)) return undefined;
  const location = parameters['storage.location.template']?.replace(
    /\$\{(.*?)\}/g,
    (placeholder, name: string) => values[keys.findIndex((key) => key.name === name)] ?? placeholder,
  );
  const folder = location === undefined ? hiveFolder(keys, values) : folderIn(location);
  return folder ? { values, folder } : undefined;
}

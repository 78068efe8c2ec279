import { type DateField, fieldsIn, withPadding } from '../date-pattern.ts';
import { buildLayout, type Layout } from '../layout.ts';
import { type PartitionId, ROOT, readLevel, readValues, splitFolder } from '../partition-id.ts';
import { type Period, periodOfFields, startOf, type Unit } from '../period.ts';
import type { Sample } from './folder-values.ts';

/** For each unit, whether the newest evidence pads it. Only a number below ten can show that. */
class Padding {
  readonly #newest = new Map<Unit, { period: Period; padded: boolean }>();

  observe(unit: Unit, digits: string | undefined, { date }: PartitionId): void {
    if (unit === 'year' || digits === undefined || Number(digits) >= 10) return;
    const [period, padded] = [startOf(periodOfFields(date), unit), digits.length > 1];
    const newest = this.#newest.get(unit);
    if (!newest || period > newest.period || (period === newest.period && padded))
      this.#newest.set(unit, { period, padded });
  }

  of(unit: Unit): boolean | undefined {
    return this.#newest.get(unit)?.padded;
  }

  /** A writer that pads one field nearly always pads the others. */
  get ofAny(): boolean | undefined {
    return this.of('day') ?? this.of('month') ?? this.of('hour');
  }
}

function folderPadding(layout: Layout, paths: string[][]): Padding {
  const padding = new Padding();
  for (const segments of paths) {
    const seen: [Unit, string | undefined][] = [];
    let id: PartitionId | undefined = ROOT;
    for (const [depth, level] of layout.levels.slice(0, segments.length).entries()) {
      const name = segments[depth] ?? '';
      id &&= readLevel(layout, depth, name, id);
      const match = level.matcher.exec(name);
      for (const [at, { field }] of level.captures.entries()) if (field) seen.push([field.unit, match?.[at + 1]]);
    }
    if (id) for (const [unit, digits] of seen) padding.observe(unit, digits, id);
  }
  return padding;
}

function valuePadding(layout: Layout, partitions: Sample[]): Padding {
  const padding = new Padding();
  for (const { values } of partitions) {
    const id = readValues(layout, values);
    for (const [index, { date }] of id ? layout.keys.entries() : []) {
      const match = date?.valueMatcher.exec(values[index] ?? '');
      for (const [at, { unit }] of fieldsIn(date?.value ?? []).entries())
        padding.observe(unit, match?.[at + 1], id ?? ROOT);
    }
  }
  return padding;
}

/**
 * Sets each field's padding from the table's partitions, else from its folders, else to padded. `unsettled` means
 * that no partition showed any.
 */
export function settlePadding(
  layout: Layout,
  partitions: Sample[],
  folders: string[][],
): { layout: Layout; unsettled: boolean } {
  const registered = folderPadding(
    layout,
    partitions.flatMap(({ folder }) => (folder ? [splitFolder(folder)] : [])),
  );
  const listed = folderPadding(layout, folders);
  const values = valuePadding(layout, partitions);
  const inFolder = ({ unit }: DateField): boolean =>
    registered.of(unit) ?? listed.of(unit) ?? registered.ofAny ?? listed.ofAny ?? values.ofAny ?? true;
  const valuesFollowFolders = values.ofAny === undefined || values.ofAny === registered.ofAny;
  const inValue = (field: DateField): boolean =>
    values.of(field.unit) ?? (valuesFollowFolders ? inFolder(field) : (values.ofAny ?? true));
  const parts = layout.parts.map((part) => {
    if (typeof part === 'string' || !part.date) return part;
    const { folder, value } = part.date;
    const type = layout.keys[part.key]?.type;
    const compact = value.length > 1 && value.every((piece) => typeof piece !== 'string');
    const fixed = compact || type === 'date' || type === 'timestamp';
    return {
      ...part,
      date: { folder: withPadding(folder, inFolder), value: fixed ? value : withPadding(value, inValue) },
    };
  });
  const paddable = layout.unit !== undefined && layout.unit !== 'year';
  return { layout: buildLayout(layout.keys, parts), unsettled: paddable && values.ofAny === undefined };
}

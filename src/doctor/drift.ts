import type { Column, StorageDescriptor } from '@aws-sdk/client-glue';
import { widens, widensByName, widensInText, widensInTextByName } from '../tables/column-types.ts';
import { type Field, type Format, normalColumns, storageFormat } from '../tables/format.ts';
import type { Table } from '../tables/table.ts';

const COMPARISONS_KEPT = 16;

/** How a partition's columns stand against the table's. */
export interface Drift {
  format: Format;
  /** What makes queries fail or read the wrong column. */
  conflict?: string;
  /** The first of the table's columns that it lacks. */
  lacks?: string;
  /** Its columns that the table does not have. */
  extra: Field[];
  /** The table's columns that it has with another type. */
  retyped: Field[];
  /** The catalog alone shows that its files would be read rightly with the table's columns. */
  evident: boolean;
}

function allowedConversion({ kind, byName }: Format): (written: string, read: string) => boolean {
  if (kind === 'delimited') return widensInText;
  if (kind === 'json') return widensInTextByName;
  return byName ? widensByName : widens;
}

function compareColumns(format: Format, own: Field[], wanted: Field[]): Drift {
  const ownTypes = new Map(own.map(({ name, type }) => [name, type]));
  const wantedNames = new Set(wanted.map(({ name }) => name));
  const ownType = ({ name }: Field, at: number): string | undefined =>
    format.byName ? ownTypes.get(name) : own[at]?.type;
  const changes = wanted.flatMap((field, at) => {
    const from = ownType(field, at);
    return from !== undefined && from !== field.type ? [{ field, from }] : [];
  });
  // Athena compares even JSON and Avro columns by position, though it then reads them by name.
  const matchedByName = format.byName && (format.kind === 'parquet' || format.kind === 'orc');
  const shifted = own.findIndex(({ name, type }, at) => {
    const other = wanted[at];
    if (matchedByName || !other || other.name === name) return false;
    return format.byName ? type !== other.type : wantedNames.has(name) || ownTypes.has(other.name);
  });
  const [change] = changes;
  const renamed = !format.byName && own.some(({ name }, at) => wanted[at] && wanted[at].name !== name);
  return {
    format,
    conflict:
      shifted >= 0
        ? `column ${shifted + 1} is ${own[shifted]?.name}, not ${wanted[shifted]?.name}`
        : change && `${change.field.name} is ${change.from.slice(0, 60)}, not ${change.field.type.slice(0, 60)}`,
    lacks: wanted.find((field, at) => ownType(field, at) === undefined)?.name,
    extra: own.filter(({ name }) => !wantedNames.has(name)),
    retyped: changes.map(({ field }) => field),
    evident:
      format.kind !== 'other' &&
      !renamed &&
      // Avro takes its columns from the schema in its SerDe, and Parquet footers say more than the catalog.
      (changes.length === 0 || !['avro', 'parquet'].includes(format.kind)) &&
      changes.every(({ field, from }) => allowedConversion(format)(from, field.type)),
  };
}

const sameColumns = (a: Column[], b: Column[]): boolean =>
  a.length === b.length && a.every(({ Name, Type }, at) => Name === b[at]?.Name && Type === b[at]?.Type);

/** Compares partitions with one table. Most repeat a few column lists, so the latest comparisons are kept. */
export function driftFinder(table: Table): (descriptor: StorageDescriptor | undefined) => Drift {
  const wanted = normalColumns(table.definition.StorageDescriptor?.Columns);
  const latest: { columns: Column[]; drift: Drift }[] = [];
  return (descriptor = {}) => {
    const format = storageFormat(table, descriptor);
    // A registry schema is not the partition's to change.
    if (descriptor.SchemaReference) return compareColumns(format, [], []);
    const { Columns: columns = [] } = descriptor;
    const known = latest.find(
      ({ drift, columns: seen }) =>
        drift.format.kind === format.kind && drift.format.byName === format.byName && sameColumns(seen, columns),
    );
    if (known) return known.drift;
    const drift = compareColumns(format, normalColumns(columns), wanted);
    latest.unshift({ columns, drift });
    latest.splice(COMPARISONS_KEPT);
    return drift;
  };
}

import type { Column, TableInput } from '@aws-sdk/client-glue';
import type { Aws } from '../aws/aws.ts';
import { editTable } from '../aws/glue-table-update.ts';
import { getTable } from '../aws/glue-tables.ts';
import { widens, widensInText } from '../schema/compare.ts';
import { type HiveType, parseType, printType, type TypePath } from '../schema/hive-type.ts';
import { tableReading } from '../schema/table-reading.ts';
import { AVRO_LITERAL, serdeSettings, storageFormat, withLiteral } from '../tables/format.ts';
import { redefined, type Table, tableLocation } from '../tables/table.ts';
import type { ReadFile } from './files.ts';
import type { ColumnChange, ColumnPlan, Verdict } from './settle.ts';

const CHANGED_MEANWHILE = 'Its location, keys or columns changed while it was being examined. Run the command again.';

type Edit = Pick<TableInput, 'StorageDescriptor' | 'Parameters'>;

/** Why this table's definition must be left as it is. */
export function objectionToChange(table: Table, { path: [name] }: ColumnChange): string | undefined {
  const { SchemaReference, Columns = [] } = table.definition.StorageDescriptor ?? {};
  const { kind, byName } = storageFormat(table);
  const settings = serdeSettings(table);
  if (kind === 'parquet' && !byName) return 'the table is read by position';
  if (SchemaReference) return "the table's schema is in a registry";
  if (settings['avro.schema.url']) return "the table's schema is in a file";
  if (Object.keys(table.parameters).some((key) => key.startsWith('spark.sql.sources.schema')))
    return "Spark keeps its own copy of the table's schema";
  if (settings['case.insensitive'] === 'false') return 'the table tells keys apart by letter case';
  const column = Columns.find(({ Name }) => Name?.toLowerCase() === name);
  // Its type could not be written again as it is.
  return /[^\w<>:,()\s]|\w\s+\w/.test(column?.Type ?? '') ? 'its type has unusual names' : undefined;
}

/** It only ever appends and widens, so applying a change twice, or after someone else made it, does nothing. */
function applyAt(type: HiveType, [step, ...rest]: TypePath, wanted: HiveType, mayWiden: typeof widens): HiveType {
  const inside = (inner: HiveType): HiveType => applyAt(inner, rest, wanted, mayWiden);
  if (step === undefined) return mayWiden(printType(type), printType(wanted)) ? wanted : type;
  if (type.kind === 'array') return { ...type, element: inside(type.element) };
  if (type.kind === 'map')
    return step === '[key]' ? { ...type, key: inside(type.key) } : { ...type, value: inside(type.value) };
  if (type.kind !== 'struct') return type;
  const fields = type.fields.map((field) => (field.name === step ? { name: step, type: inside(field.type) } : field));
  const isNew = rest.length === 0 && !fields.some(({ name }) => name === step);
  return { kind: 'struct', fields: isNew ? [...fields, { name: step, type: wanted }] : fields };
}

function applyChange(
  table: Table,
  columns: Column[],
  { kind, path: [name = '', ...rest], type }: ColumnChange,
): Column[] {
  const isIt = ({ Name }: Column): boolean => Name?.toLowerCase() === name;
  if (!columns.some(isIt))
    return kind === 'new' && rest.length === 0 ? [...columns, { Name: name, Type: type }] : columns;
  const conversion = ['json', 'delimited'].includes(storageFormat(table).kind) ? widensInText : widens;
  return columns.map((column) => {
    const before = parseType(column.Type ?? '');
    const after =
      isIt(column) &&
      printType(applyAt(before, rest, parseType(type), (from, to) => kind === 'wider' && conversion(from, to)));
    return after && after !== printType(before) ? { ...column, Type: after } : column;
  });
}

/** The edit that makes those of the changes that the table still needs. */
function planEdit(table: Table, { changes, literal }: ColumnPlan): Edit | undefined {
  const { StorageDescriptor: descriptor, Parameters } = table.definition;
  const before = descriptor?.Columns ?? [];
  const Columns = changes.reduce((columns, change) => applyChange(table, columns, change), before);
  if (JSON.stringify(Columns) === JSON.stringify(before)) return undefined;
  const objection = changes.map((change) => objectionToChange(table, change)).find(Boolean);
  if (objection) throw new Error(`No column was changed, since by now ${objection}.`);
  const edit = { StorageDescriptor: { ...descriptor, Columns }, Parameters };
  if (literal && serdeSettings(table)[AVRO_LITERAL] !== literal.from) throw new Error(CHANGED_MEANWHILE);
  return literal ? withLiteral(edit, literal.to) : edit;
}

export const withChanges = (table: Table, plan: ColumnPlan): Table =>
  redefined(table, { ...table.definition, ...planEdit(table, plan) });

/** The Avro schema that reads the table's old files and its new ones. Throws if there is none. */
export async function planLiteral(
  table: Table,
  verdicts: Verdict[],
  files: ReadFile[],
): Promise<ColumnPlan['literal']> {
  const from = serdeSettings(table)[AVRO_LITERAL];
  const changes = verdicts.flatMap(({ change }) => change ?? []);
  if (!from || changes.length === 0) return undefined;
  const { growAvroLiteral } = await import('../schema/avro-literal.ts');
  const samples = files.flatMap(({ sample }) => (sample.avroSchema ? sample : []));
  return { from, to: growAvroLiteral(from, samples, tableReading(withChanges(table, { changes })).columns) };
}

/** The table as it is once it has the changes, and whether that took a write. */
export async function changeColumns(
  aws: Aws,
  table: Table,
  plan: ColumnPlan,
): Promise<{ table: Table; written: boolean }> {
  const columnsByPosition = ({ definition }: Table) => definition.StorageDescriptor?.Columns?.map(({ Name }) => Name);
  const anchor = (each: Table): string => JSON.stringify([tableLocation(each).url, each.keys, storageFormat(each)]);
  const current = { ...table, definition: await getTable(aws, table) };
  const { written, definition } = await editTable(aws, current, (now) => {
    const latest = redefined(table, now);
    const edit = planEdit(latest, plan);
    const isShifted =
      edit && !storageFormat(table).byName && String(columnsByPosition(latest)) !== String(columnsByPosition(table));
    if (anchor(latest) !== anchor(table) || isShifted) throw new Error(CHANGED_MEANWHILE);
    return edit;
  });
  return { table: redefined(table, definition), written };
}

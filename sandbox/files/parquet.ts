import { parquetWriteBuffer, type SchemaElement } from 'hyparquet-writer';
import {
  type Cell,
  type ColumnType,
  convertCell,
  epochDays,
  epochMilliseconds,
  type FileTable,
  type PlainType,
} from './table.ts';

const ELEMENTS: Record<PlainType, Partial<SchemaElement>> = {
  string: { type: 'BYTE_ARRAY', converted_type: 'UTF8' },
  boolean: { type: 'BOOLEAN' },
  int: { type: 'INT32' },
  bigint: { type: 'INT64' },
  float: { type: 'FLOAT' },
  double: { type: 'DOUBLE' },
  date: { type: 'INT32', converted_type: 'DATE' },
  timestamp: { type: 'INT64', converted_type: 'TIMESTAMP_MILLIS' },
};

function toElements(name: string, type: ColumnType): SchemaElement[] {
  const optional = { name, repetition_type: 'OPTIONAL' as const };
  if (typeof type === 'string') return [{ ...optional, ...ELEMENTS[type] }];
  if ('struct' in type)
    return [
      { ...optional, num_children: type.struct.length },
      ...type.struct.flatMap((field) => toElements(field.name, field.type)),
    ];
  if ('array' in type)
    return [
      { ...optional, converted_type: 'LIST', num_children: 1 },
      { name: 'list', repetition_type: 'REPEATED', num_children: 1 },
      ...toElements('element', type.array),
    ];
  return [
    { ...optional, converted_type: 'MAP', num_children: 1 },
    { name: 'key_value', repetition_type: 'REPEATED', num_children: 2 },
    { name: 'key', repetition_type: 'REQUIRED', ...ELEMENTS.string },
    ...toElements('value', type.map),
  ];
}

function toStored(type: PlainType, cell: Cell): unknown {
  if (type === 'date') return epochDays(cell);
  if (type === 'timestamp') return BigInt(epochMilliseconds(cell));
  return type === 'bigint' ? BigInt(String(cell)) : cell;
}

export function parquetTableFile({ columns, rows }: FileTable): Buffer {
  const schema = [
    { name: 'root', num_children: columns.length },
    ...columns.flatMap(({ name, type }) => toElements(name, type)),
  ];
  const columnData = columns.map(({ name, type }, at) => ({
    name,
    data: rows.map((row) => convertCell(type, row[at], toStored)),
  }));
  return Buffer.from(parquetWriteBuffer({ schema, columnData }));
}

import avsc from 'avsc';
import {
  type Cell,
  type ColumnType,
  convertCell,
  epochDays,
  epochMilliseconds,
  type FileTable,
  type PlainType,
  rowObjects,
} from './table.ts';

const PLAIN_TYPES: Partial<Record<PlainType, unknown>> = {
  bigint: 'long',
  date: { type: 'int', logicalType: 'date' },
  timestamp: { type: 'long', logicalType: 'timestamp-millis' },
};

/** No field has a default, as few writers give one. */
function toSchema(type: ColumnType, path: string): unknown {
  const nullable = (inner: ColumnType, name: string): unknown[] => ['null', toSchema(inner, `${path}_${name}`)];
  if (typeof type === 'string') return PLAIN_TYPES[type] ?? type;
  if ('array' in type) return { type: 'array', items: nullable(type.array, 'item') };
  if ('map' in type) return { type: 'map', values: nullable(type.map, 'value') };
  return {
    type: 'record',
    name: path,
    fields: type.struct.map(({ name, type }) => ({ name, type: nullable(type, name) })),
  };
}

function toStored(type: PlainType, cell: Cell): unknown {
  if (type === 'date') return epochDays(cell);
  if (type === 'timestamp') return epochMilliseconds(cell);
  return type === 'bigint' ? Number(cell) : cell;
}

const long = avsc.Type.forSchema('long');
const metadata = avsc.Type.forSchema({ type: 'map', values: 'string' });
const SYNC = Buffer.from('sixteen bytes!!!');

/** The start of an Avro file, and a whole one of no rows. The schema need not be valid. */
export const avroHeader = (schema: unknown, codec = 'null'): Buffer =>
  Buffer.concat([
    Buffer.from('Obj\x01'),
    metadata.toBuffer({
      'avro.schema': typeof schema === 'string' ? schema : JSON.stringify(schema),
      'avro.codec': codec,
    }),
    SYNC,
  ]);

export function avroRecordsFile(schema: unknown, records: unknown[]): Buffer {
  const type = avsc.Type.forSchema(schema as avsc.Schema);
  const block = Buffer.concat(records.map((record) => type.toBuffer(record)));
  return Buffer.concat([avroHeader(schema), long.toBuffer(records.length), long.toBuffer(block.length), block, SYNC]);
}

/** A bigint must be a safe integer. */
export function avroFile(table: FileTable): Buffer {
  const type = { struct: table.columns };
  const records = rowObjects(table).map((row) => convertCell(type, row, toStored));
  return avroRecordsFile(toSchema(type, 'row'), records);
}

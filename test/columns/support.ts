import { WRITERS } from '../../sandbox/files/index.ts';
import { columnsOf } from '../doctor/support.ts';

const HIVE = 'org.apache.hadoop.hive';
const DESCRIPTORS = {
  orc: ['ql.io.orc.OrcInputFormat', 'ql.io.orc.OrcOutputFormat', 'ql.io.orc.OrcSerde'],
  avro: ['ql.io.avro.AvroContainerInputFormat', 'ql.io.avro.AvroContainerOutputFormat', 'serde2.avro.AvroSerDe'],
};

function hiveType(type) {
  if (typeof type === 'string') return type;
  if (type.array) return `array<${hiveType(type.array)}>`;
  if (type.map) return `map<string,${hiveType(type.map)}>`;
  return `struct<${type.struct.map(({ name, type }) => `${name}:${hiveType(type)}`)}>`;
}

export const listColumns = ({ StorageDescriptor }) =>
  StorageDescriptor.Columns.map(({ Name, Type }) => `${Name}:${Type}`);

/** A table by `dt` in any of the five formats, as a user would define it for files with these columns. */
export function tableFor(table, format, columns, options = {}) {
  const parameters = format === 'csv' ? { 'skip.header.line.count': '1' } : {};
  const Columns = columnsOf(...columns.map(({ name, type }) => `${name}:${hiveType(type)}`));
  const t = table(['dt'], [], { format: DESCRIPTORS[format] ? 'csv' : format, parameters, ...options });
  const descriptor = { ...t.definition().StorageDescriptor, Columns };
  if (DESCRIPTORS[format]) {
    const [InputFormat, OutputFormat, SerializationLibrary] = DESCRIPTORS[format].map((name) => `${HIVE}.${name}`);
    const header = format === 'avro' && WRITERS.avro({ columns, rows: [] }).toString('latin1');
    const Parameters = header ? { 'avro.schema.literal': /\{"type":"record".*\]\}/.exec(header)[0] } : {};
    Object.assign(descriptor, { InputFormat, OutputFormat, SerdeInfo: { SerializationLibrary, Parameters } });
  }
  t.update({ StorageDescriptor: descriptor });
  return t;
}

/** Writes a day's file on that day. */
export const land = (t, day, body, name = 'a') =>
  t.write(`dt=${day}/${name}`, body, { modified: new Date(`${day}T06:00Z`) });

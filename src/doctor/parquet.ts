import type { SchemaElement, SchemaTree } from 'hyparquet';
import { parquetMetadataAsync, parquetSchema } from 'hyparquet/src/metadata.js';
import type { Aws } from '../aws/aws.ts';
import { listPages, readRange, type S3File } from '../aws/s3.ts';
import { isDataFile } from '../layout/hive.ts';
import { type Field, UNKNOWN_TYPE } from '../schema/hive-type.ts';
import type { Location } from '../tables/table.ts';

const FIRST_READ_BYTES = 64 * 1024;
// A decoded footer takes more than ten times its size in memory.
const MAX_FOOTER_MEGABYTES = 8;
// Athena passes over these, and S3 refuses to read them.
const ARCHIVED = ['GLACIER', 'DEEP_ARCHIVE'];

const HIVE_TYPES: Record<string, string> = {
  BOOLEAN: 'boolean',
  INT32: 'int',
  INT64: 'bigint',
  INT96: 'timestamp',
  FLOAT: 'float',
  DOUBLE: 'double',
  BYTE_ARRAY: 'binary',
  FIXED_LEN_BYTE_ARRAY: 'binary',
  STRING: 'string',
  UTF8: 'string',
  ENUM: 'string',
  JSON: 'string',
  DATE: 'date',
  TIMESTAMP: 'timestamp',
  TIMESTAMP_MILLIS: 'timestamp',
  TIMESTAMP_MICROS: 'timestamp',
  INT_8: 'tinyint',
  INT_16: 'smallint',
  INT_32: 'int',
  INT_64: 'bigint',
  UINT_8: 'smallint',
  UINT_16: 'int',
  UINT_32: 'bigint',
};

function readAnnotation({ logical_type: logical, converted_type }: SchemaElement): string | undefined {
  if (logical?.type === 'INTEGER') return `${logical.isSigned ? '' : 'U'}INT_${logical.bitWidth}`;
  return logical?.type ?? converted_type;
}

const structType = (fields: SchemaTree[]): string =>
  `struct<${fields.map((field) => `${field.element.name.toLowerCase()}:${fieldType(field)}`)}>`;

function primitiveType(element: SchemaElement): string {
  const annotation = readAnnotation(element);
  if (annotation !== 'DECIMAL') return HIVE_TYPES[annotation ?? element.type ?? ''] ?? UNKNOWN_TYPE;
  const { precision, scale = 0 } = element.logical_type?.type === 'DECIMAL' ? element.logical_type : element;
  return precision && precision <= 38 ? `decimal(${precision},${scale})` : UNKNOWN_TYPE;
}

/** The type of one value of a node, whether or not the node repeats. */
function valueType({ element, children }: SchemaTree): string {
  const annotation = readAnnotation(element);
  const [repeated] = children;
  if (!repeated) return primitiveType(element);
  if (annotation?.startsWith('MAP'))
    return repeated.children.length === 2 ? `map<${repeated.children.map(fieldType)}>` : UNKNOWN_TYPE;
  if (annotation !== 'LIST') return annotation ? UNKNOWN_TYPE : structType(children);
  // Older writers leave out the middle level of a list; the format's own rules tell them by these names.
  const [item, more] = repeated.children;
  const twoLevels = !item || more || ['array', `${element.name}_tuple`].includes(repeated.element.name);
  return `array<${twoLevels ? valueType(repeated) : fieldType(item)}>`;
}

const fieldType = (node: SchemaTree): string =>
  node.element.repetition_type === 'REPEATED' ? `array<${valueType(node)}>` : valueType(node);

export interface FileField extends Field {
  /** Hive can spell its name, its type and every name inside it. */
  spellable: boolean;
}

const hasPlainNames = ({ element, children }: SchemaTree): boolean =>
  /^\w{1,255}$/.test(element.name) &&
  new Set(children.map((child) => child.element.name.toLowerCase())).size === children.length &&
  children.every(hasPlainNames);

export const columnsOfSchema = (schema: SchemaElement[]): FileField[] =>
  parquetSchema({ schema }).children.map((node) => {
    const type = fieldType(node);
    const spellable = hasPlainNames(node) && !type.includes(UNKNOWN_TYPE);
    return { name: node.element.name.toLowerCase(), type, spellable };
  });

/** A Parquet file's columns as Hive types, from its footer alone. */
export async function readColumns(aws: Aws, folder: Location, { key, size }: S3File): Promise<FileField[]> {
  const slice = async (start: number, end = size): Promise<ArrayBuffer> => {
    const megabytes = Math.ceil((size - start) / 2 ** 20);
    if (megabytes > MAX_FOOTER_MEGABYTES)
      throw new Error(`its footer claims ${megabytes} MB, and uncrawl reads at most ${MAX_FOOTER_MEGABYTES} MB`);
    return new Uint8Array(await readRange(aws, folder, key, { start, end })).buffer;
  };
  const options = { initialFetchSize: FIRST_READ_BYTES, geoparquet: false };
  return columnsOfSchema((await parquetMetadataAsync({ byteLength: size, slice }, options)).schema);
}

/** The files that an engine reads in a folder, a page at a time. */
export async function* dataFiles(aws: Aws, folder: Location): AsyncGenerator<S3File[]> {
  for await (const { files } of listPages(aws, folder))
    yield files.filter((file) => isDataFile(file) && !ARCHIVED.includes(file.storageClass ?? ''));
}

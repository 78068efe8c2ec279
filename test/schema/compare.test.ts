import { expect, it } from 'vitest';
import { mergeTypes, parquetReadsAs, widensByPosition } from '../../src/schema/compare.ts';
import { convertParquetSchema } from '../../src/schema/formats/parquet.ts';
import { normalType, parseType, printType } from '../../src/schema/hive-type.ts';

const leaf = (name, type, more = {}) => [{ name, type, repetition_type: 'OPTIONAL', ...more }];
const group = (name, more, ...children) => [{ name, num_children: children.length, ...more }, ...children.flat()];
const [LIST, REPEATED] = [{ converted_type: 'LIST' }, { repetition_type: 'REPEATED' }];
const text = (name) => leaf(name, 'BYTE_ARRAY', { logical_type: { type: 'STRING' } });

it.each([
  ['timestamp', leaf('c', 'INT96')],
  ['timestamp', leaf('c', 'INT64', { logical_type: { type: 'TIMESTAMP', unit: 'NANOS' } })],
  ['decimal(9,2)', leaf('c', 'INT32', { converted_type: 'DECIMAL', precision: 9, scale: 2 })],
  ['smallint', leaf('c', 'INT32', { logical_type: { type: 'INTEGER', bitWidth: 8, isSigned: false } })],
  ['binary', leaf('c', 'BYTE_ARRAY')],
  ['?', leaf('c', 'INT32', { logical_type: { type: 'NULL' } })],
  ['bigint', leaf('c', 'INT64', { converted_type: 'UINT_64' })],
  ['array<int>', leaf('c', 'INT32', REPEATED)],
  ['array<string>', group('c', LIST, group('list', REPEATED, text('element')))],
  ['array<int>', group('c', LIST, leaf('array', 'INT32', REPEATED))],
  ['array<struct<s:string>>', group('c', LIST, group('array', REPEATED, text('s')))],
  [
    'map<string,double>',
    group('c', { converted_type: 'MAP' }, group('kv', REPEATED, text('key'), leaf('v', 'DOUBLE'))),
  ],
  ['struct<A:string,b:struct<c:float>>', group('c', {}, text('A'), group('b', {}, leaf('c', 'FLOAT')))],
])('reads a Parquet column as %s (case %#)', (type, column) => {
  expect(convertParquetSchema(group('root', {}, column)).map((each) => printType(each.type))).toEqual([type]);
});

it.each([
  ['int', 'bigint', true],
  ['bigint', 'INTEGER', false],
  ['int', 'string', false],
  ['double', 'float', false],
  ['binary', 'varchar(10)', true],
  ['decimal(9,2)', 'decimal(12, 2)', true],
  ['decimal(9,2)', 'decimal(9,3)', false],
  ['struct<a:int,b:decimal(9,2)>', 'STRUCT<`b`: decimal(9,2), c: date, a: bigint>', true],
  ['array<struct<a:string>>', 'array<struct<a:int>>', false],
  ['array<int>', 'map<int,int>', false],
  ['struct<a:int>', 'string', false],
])('a Parquet %s read as %s fits: %s', (written, read, fits) => {
  expect(parquetReadsAs(written, normalType(read))).toBe(fits);
});

it.each([
  ['struct<a:int>', 'struct<a:bigint,b:int>', true],
  ['array<struct<a:int,b:int>>', 'array<struct<b:int,a:int>>', false],
])('by position, %s widens to %s: %s', (written, read, widens) => {
  expect(widensByPosition(written, read)).toBe(widens);
});

it.each([
  ['int', 'bigint', 'bigint'],
  ['bigint', 'int', 'bigint'],
  ['float', 'double', 'double'],
  ['varchar(5)', 'char(9)', 'string'],
  ['?', 'array<int>', 'array<int>'],
  ['struct<b:int,a:string>', 'struct<a:string,c:double,b:bigint>', 'struct<b:bigint,a:string,c:double>'],
  ['map<string,array<struct<a:int>>>', 'map<string,array<struct<b:int>>>', 'map<string,array<struct<a:int,b:int>>>'],
  ['int', 'string', undefined],
  ['bigint', 'double', undefined],
  ['array<int>', 'int', undefined],
  ['struct<a:int>', 'struct<a:boolean>', undefined],
])('%s and %s merge into %s', (a, b, wanted) => {
  const merged = mergeTypes(parseType(a), parseType(b));
  expect(merged && printType(merged)).toBe(wanted);
});

import { expect, it } from 'vitest';
import { compileExclusions } from '../../src/tables/exclusions.ts';
import { findTableFormat } from '../../src/tables/table-formats.ts';

it.each([
  ['*.csv', ['a.csv', '.csv', '.a.csv'], ['x/a.csv', 'a.csv.gz', 'a.CSV', 'x/']],
  ['**.csv', ['a.csv', 'x/y/a.csv'], ['a.csv/b', 'a.csv/']],
  ['**/*.csv', ['x/a.csv', 'x/y/a.csv'], ['a.csv']],
  ['tmp**', ['tmp', 'tmp2/a/b', 'tmp/', 'tmp2/a/'], ['x/tmp/a', 'x/']],
  ['**/meta/**', ['a/meta/x', 'a/b/meta/'], ['meta/x', 'a/', 'a/metadata/x']],
  ['staff/*', ['staff/a'], ['staff/x/a', 'staff/']],
  ['staff', ['staff'], ['staff/a', 'staff/']],
  ['a?c', ['abc', 'a😀c'], ['a/c', 'ac', 'abbc']],
  ['[a-ce]x', ['bx', 'ex'], ['dx', '-x']],
  ['a[!a-c]x', ['adx'], ['abx', 'a/x']],
  ['[-*?\\]x', ['-x', '*x', '?x', '\\x'], ['ax']],
  ['[!-a]x', ['bx'], ['-x', 'ax']],
  ['*.{csv,json}', ['a.csv', 'a.json'], ['a.txt', 'a.{csv,json}']],
  ['m/{[!0],0[8-9]}**', ['m/10/a', 'm/08/a', 'm/09/'], ['m/07/a', 'm/']],
  ['{a/**,b}{,.gz}', ['a/x/', 'b', 'b.gz'], ['b/']],
  ['\\*\\{a,b\\}\\\\', ['*{a,b}\\'], ['xa\\']],
  ['a[b{c(d)+', ['a[b{c(d)+'], ['ab']],
])('reads %s as Glue does', (pattern, excluded, kept) => {
  const isExcluded = compileExclusions([pattern], 's3://lake/t[1]');
  expect([...excluded, ...kept].filter((key) => isExcluded(`s3://lake/t[1]/${key}`))).toEqual(excluded);
  expect(excluded.filter((key) => isExcluded(`s3://lake/t1/${key}`))).toEqual([]);
});

it('takes whole URLs in any scheme', () => {
  const isExcluded = compileExclusions(['s3a://lake/t/**.json', 's3://*/*.pdf']);
  const urls = ['S3://lake/t/x/a.json', 's3://other/a.pdf', 's3://lake/u/a.json'];
  expect(urls.map(isExcluded)).toEqual([true, true, false]);
});

it('answers for patterns that a backtracking matcher would never finish', () => {
  const patterns = [`${'**a'.repeat(40)}b`, `${'{a,a}'.repeat(60)}b`, `**a${'?'.repeat(30)}b`];
  const isExcluded = compileExclusions(patterns, 'lake');
  const mixed = Array.from({ length: 600 }, (_, at) => at.toString(2))
    .join('')
    .replaceAll('0', 'a');
  expect(isExcluded(`s3://lake/${'a'.repeat(1000)}`)).toBe(false);
  expect(isExcluded(`s3://lake/${mixed}`)).toBe(false);
  expect(isExcluded(`s3://lake/${mixed}b`)).toBe(true);
});

it.each([
  ['_delta_log/', { format: 'delta', root: '' }],
  ['a/b/_delta_log/00000000000000000000.json', { format: 'delta', root: 'a/b/' }],
  ['a/.hoodie/metadata/.hoodie/hoodie.properties', { format: 'hudi', root: 'a/' }],
  ['metadata/v3.metadata.json', { format: 'iceberg', root: '' }],
  ['a/metadata/00001-0b8e7c52-3a7d-4c1e-9f10-2d6a5b4c3e21.gz.metadata.json', { format: 'iceberg', root: 'a/' }],
  ['metadata/', undefined],
  ['metadata/report.metadata.json', undefined],
  ['old_delta_log/0.json', undefined],
  ['.hoodie_partition_metadata', undefined],
])('tells which table format %s marks', (path, expected) => expect(findTableFormat(path)).toEqual(expected));

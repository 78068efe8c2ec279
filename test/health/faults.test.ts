import { describe, expect, it } from 'vitest';
import { parquetFile } from '../../sandbox/fixtures.ts';
import { describeUnchecked } from '../../src/cli/format.ts';
import { backfill } from '../../src/commands/backfill.ts';
import { doctor } from '../../src/commands/doctor.ts';
import { freshness } from '../../src/commands/freshness.ts';
import { sync } from '../../src/commands/sync.ts';
import { markQueryResults } from '../../src/inventory/query-results.ts';
import { findDefinitionFaults } from '../../src/schema/definition.ts';
import { daysFrom, NOW, useLake } from '../support/harness.ts';
import { crowd, DAYS, dailyParquet, entryRunner, JSON_LINE, kindsAndExamples, PARQUET, settings } from './support.ts';

const lake = await useLake();
const { sandbox, table } = lake;
const entry = entryRunner(lake);
const GLACIER = { storageClass: 'GLACIER' };

async function expectInBoth(expected, environment) {
  for (const command of [sync, doctor])
    expect(kindsAndExamples(await entry(command, {}, environment))).toEqual(expected);
}

describe('the definition', () => {
  it.each([
    ['struct<a-b:int>', 'a field named "a-b"'],
    ['array<struct<x:struct<`@t`:int>>>', 'a field named "@t"'],
    ['struct<a:b:int>', 'b:int in its type'],
    ['struct<a,b:int>', 'in its type'],
    ['map<string,struct<a:int,A:int>>', 'two fields named a'],
    ['struct<>', 'struct<> in its type'],
    ['array<null>', 'null in its type'],
    ['struct<a:int', 'in its type'],
    ['struct<_a1:decimal(10, 2), `é`:map<string,array<int>>, null:uniontype<int,struct<b:int>>>', undefined],
  ])('judges the type %s', (Type, fault) => {
    const definition = { StorageDescriptor: { Columns: [{ Name: 'odd-name', Type }] } };
    expect(findDefinitionFaults({ definition })).toEqual(fault ? [expect.stringContaining(fault)] : []);
  });

  it.each([
    [['dt'], ['id', 'DT'], 'dt is both a column and a partition key'],
    [[], ['id', 'Id'], 'two columns are named id'],
  ])('fails a table with keys %j and columns %j', async (keys, columns, fault) => {
    table(keys, [], { columns });
    await expectInBoth([['invalid-definition', fault]]);
  });
});

describe('the location', () => {
  it.each([[[]], [['dt']]])('is a finding if it is a file, with keys %j', async (keys) => {
    table(keys, [], { location: 's3://lake/all/people.json', format: 'json' });
    sandbox.s3.put('s3://lake/all/people.json.bak', JSON_LINE);
    await expectInBoth([]);
    sandbox.s3.put('s3://lake/all/people.json', JSON_LINE);
    await expectInBoth([['location-is-file', 's3://lake/all/people.json']]);
  });

  it.each(['s3://lake/all//people/', 's3://lake//people'])('is a finding as %s', async (location) => {
    table([], ['a'], { location });
    await expectInBoth([['location-double-slash', location]]);
  });

  it('may have its scheme in capitals', async () => {
    const t = table(['dt'], [], { location: 'S3://lake/t/' });
    sandbox.s3.createBucket('lake');
    sandbox.s3.put('s3://lake/t/dt=2024-03-04/a', 'row\n', { modified: NOW });
    await entry(backfill);
    expect(t.partitions()).toEqual({ '2024-03-04': 's3://lake/t/dt=2024-03-04/' });
    expect(await entry(freshness)).toMatchObject({ status: 'fresh' });
  });
});

describe('a table format catalogued as plain files', () => {
  const MARKERS = [
    ['Delta', '_delta_log/00000000000000000000.json'],
    ['Hudi', '.hoodie/hoodie.properties'],
    ['Iceberg', 'metadata/v2.metadata.json'],
  ];
  const FOUND = [['table-format', 's3://lake/t/']];

  it.each(MARKERS)('is found in %s, which gets no partition', async (format, marker) => {
    const t = dailyParquet(lake);
    t.write(marker, '{}');
    t.write('dt=2024-02-28/a.parquet', PARQUET);
    await expectInBoth(FOUND);
    for (const [command, input] of [
      [sync, { lookback: 9 }],
      [backfill, { from: '2024-02-27', to: '2024-02-29' }],
      [doctor, { fix: true, yes: true }],
    ])
      expect((await entry(command, input)).findings).toMatchObject([{ problem: expect.stringContaining(format) }]);
    expect(Object.keys(t.partitions())).toEqual(DAYS);
  });

  it.each(MARKERS)('is found in %s with lookback, when every folder has its partition', async (_, marker) => {
    const t = table(['dt'], [], { format: 'parquet' });
    for (const day of daysFrom('2020-11-20', 1200).map((fields) => fields.join('-'))) {
      t.write(`dt=${day}/a.parquet`, PARQUET, { modified: new Date(day) });
      t.register([day], `dt=${day}/`);
    }
    t.write(marker, '{}');
    expect(await entry(sync, { lookback: 3 })).toMatchObject({ created: 0, findings: [{ kind: 'table-format' }] });
  });

  it.each(MARKERS)('is found in %s without partition keys', async (_, marker) => {
    const t = table([], [], { format: 'parquet' });
    t.write(marker, '{}');
    expect(kindsAndExamples(await entry(sync))).toEqual(FOUND);
    expect(sandbox.count('s3')).toBe(1);
    expect(kindsAndExamples(await entry(doctor))).toContainEqual(FOUND[0]);
  });

  it("is found behind many files, and beside a table of Iceberg's data folder", async () => {
    const t = dailyParquet(lake);
    crowd(t, 'dt=2024-03-01/');
    t.write('metadata/v1.metadata.json', '{}');
    await expectInBoth(FOUND);
    table([], [], { location: 's3://lake/t/data/' });
    expect(kindsAndExamples(await entry(doctor))).toEqual(FOUND);
  });

  it('is not taken for one that lies in a hidden or ignored folder', async () => {
    const t = dailyParquet(lake);
    for (const root of ['_old', 'backup']) t.write(`${root}/_delta_log/0.json`, '{}');
    await expectInBoth([], settings('ignore: backup'));
  });
});

describe('archived objects', () => {
  it('are a finding in partitions until the config allows them, and nothing elsewhere', async () => {
    const t = dailyParquet(lake);
    for (const key of ['dt=2024-03-01/a.parquet', 'dt=2024-03-02/b', 'dt=2024-03-03/_log', 'old/a'])
      t.write(key, PARQUET, GLACIER);
    t.write('dt=2024-03-04/b', PARQUET, { storageClass: 'GLACIER_IR' });
    await expectInBoth([['archived-objects', 'dt=2024-03-01/', 'dt=2024-03-02/']]);
    const allowed = await entry(sync, {}, settings('allowArchived: true'));
    expect(allowed).toMatchObject({ findings: [], notes: [expect.stringContaining('2 paths with archived')] });
  });

  it('are found in a table without keys', async () => {
    table([], ['a']).write('b', 'row\n', GLACIER);
    await expectInBoth([['archived-objects', 'b']]);
  });
});

describe('files beside the partitions', () => {
  it("are not data if they are Athena's results, which harm only where queries read them", async () => {
    const t = dailyParquet(lake);
    for (const key of ['athena-results/q.csv', 'r.txt']) for (const end of ['', '.metadata']) t.write(key + end);
    await expectInBoth([]);
    for (const end of ['', '.metadata']) t.write(`dt=2024-03-01/q.csv${end}`);
    expect(kindsAndExamples(await entry(sync))).toEqual([['excluded-files', 'dt=2024-03-01/q.csv']]);
  });

  it('are still results where a page ends between a result and its metadata', () => {
    const files = ['a/0.csv', 'a/1.csv', 'a/1.csv.metadata', 'a/2.csv'].map((key) => ({ key }));
    markQueryResults({ files, truncated: true });
    expect(files.map(({ isQueryResult = false }) => isQueryResult)).toEqual([false, true, true, true]);
  });

  it.each([
    ['LOAD00000001.parquet', PARQUET, false],
    ['full/load', PARQUET, false],
    ['errors/a.parquet', JSON_LINE, true],
    ['other/a.parquet', parquetFile([{ name: 'price', type: 'double', data: [1] }]), true],
  ])('get the advice to ignore %s only if it is not rows of the table', async (key, body, advised) => {
    dailyParquet(lake).write(key, body);
    const { findings } = await entry(sync);
    expect(findings.map(({ kind, mend }) => [kind, mend.includes('ignore')])).toEqual([
      ['unexplained-folders', advised],
    ]);
  });

  it('are named even when they are ignored, if they have the format of the table', async () => {
    const t = dailyParquet(lake);
    for (const key of ['LOAD00000001.parquet', 'LOAD.json']) t.write(key, PARQUET);
    expect(await entry(sync, {}, settings('ignore: LOAD*'))).toMatchObject({
      findings: [],
      notes: [expect.stringMatching(/^1 path .* ignore .*: LOAD00000001.parquet.$/)],
      unchecked: [expect.stringContaining('ignore')],
    });
  });

  it.each([false, true])('are found under a bare value with an underscore (walked: %s)', async (walked) => {
    const t = table(['tenant', 'dt'], ['_internal/2024-03-04/a', '_temporary/2024-03-04/a', '_notes/a']);
    for (const tenant of ['ACME', 'beta']) for (const day of DAYS) t.write(`${tenant}/${day}/a`);
    if (walked) crowd(t, `ACME/${DAYS[0]}/`, 'row\n');
    const layout = settings('layout: "{tenant}/{dt:yyyy-MM-dd}"');
    await entry(backfill, { from: DAYS[0] }, layout);
    await expectInBoth([['underscore-folders', '_internal/']], layout);
    t.register(['_internal', '2024-03-04'], '_internal/2024-03-04/');
    await expectInBoth([], layout);
  });
});

describe('what was not checked', () => {
  it('is nothing where every file was listed', async () => {
    dailyParquet(lake);
    expect((await entry(sync)).unchecked?.filter((text) => text.includes('listed')) ?? []).toEqual([]);
  });

  it('is said of a table without keys that is large, or may not be listed', async () => {
    crowd(table([], [], { format: 'parquet' }), '');
    expect(await entry(sync)).toMatchObject({
      status: 'skipped',
      unchecked: expect.arrayContaining([expect.stringContaining('the first')]),
    });
    sandbox.intercept(({ service }) => (service === 's3' ? { error: 'AccessDenied', status: 403 } : undefined));
    expect(await entry(sync)).toMatchObject({ status: 'skipped', unchecked: [expect.stringContaining('denied')] });
  });

  it('takes one line of text for each gap', () => {
    const tables = ['a', 'b', 'c', 'd'].map((name) => ({
      table: name,
      notes: ['Noted.'],
      unchecked: ['All.', 'Noted.'],
    }));
    tables[0].unchecked.push('One.');
    expect(describeUnchecked(tables)).toEqual(['4 tables: All.', 'a: One.']);
  });
});

import { describe, expect, it } from 'vitest';
import { sync } from '../../src/commands/sync.ts';
import { daysFrom, fill, useLake, YMD } from '../support/harness.ts';

const { sandbox, table, run } = await useLake();
const tables = ['db.t'];
const valuesIn = (t) => Object.keys(t.partitions());
const joined = (rows) => rows.map(String);
const writes = () => sandbox.count('glue', 'BatchCreatePartition');

describe("today's partition", () => {
  it("copies the table's descriptor to its own location, without whole-table statistics", async () => {
    const t = table(YMD, [], { parameters: { recordCount: '9', 'skip.header.line.count': '1' } });
    const descriptor = { ...t.definition().StorageDescriptor, Compressed: true };
    const Parameters = { recordCount: '9', sizeKey: '9', objectCount: '9', averageRecordSize: '9', typeOfData: 'file' };
    t.update({ StorageDescriptor: { ...descriptor, Parameters, AdditionalLocations: ['s3://lake/more/'] } });

    expect(await run(sync, { tables })).toMatchObject({
      command: 'sync',
      ok: true,
      done: true,
      tables: [{ table: 'db.t', status: 'changed', created: 1, notes: [] }],
    });
    const [partition] = sandbox.glue.partitions('db', 't');
    expect(partition.StorageDescriptor).toEqual({
      ...descriptor,
      Parameters: { typeOfData: 'file' },
      Location: 's3://lake/t/year=2024/month=03/day=05/',
    });
    expect(Object.keys(partition.Parameters)).toEqual(['uncrawl.ahead']);
    expect(JSON.parse(partition.Parameters['uncrawl.ahead'])).toEqual({
      v: 1,
      root: 's3://lake/t/',
      folder: 'year=2024/month=03/day=05/',
      filled: false,
    });
  });

  it.each([
    ['2023-12-31T22:30:00Z', 'Africa/Johannesburg', ['2024,01,01', '2024,01,02']],
    ['2024-01-01T03:00:00Z', 'America/Los_Angeles', ['2023,12,31', '2024,01,01']],
    ['2024-02-28T12:00:00Z', 'Pacific/Kiritimati', ['2024,02,29', '2024,03,01']],
    ['2023-02-28T12:00:00Z', 'UTC', ['2023,02,28', '2023,03,01']],
    ['2024-03-10T04:30:00Z', 'America/New_York', ['2024,03,09', '2024,03,10']],
    ['2024-11-04T04:30:00Z', 'America/New_York', ['2024,11,03', '2024,11,04']],
    ['2024-09-08T04:00:00Z', 'America/Santiago', ['2024,09,08', '2024,09,09']],
    ['2024-03-05T18:14:00Z', 'Asia/Kathmandu', ['2024,03,05', '2024,03,06']],
  ])('at %s in %s, with one day ahead, is %j', async (time, timezone, expected) => {
    const t = table(YMD);
    await run(sync, { ahead: 1 }, { now: new Date(time), config: `tables: [{ match: db.t, timezone: ${timezone} }]` });
    expect(valuesIn(t)).toEqual(expected);
  });

  it('waits for its folder when precreate is off', async () => {
    const t = fill(table(YMD), daysFrom('2024-03-03', 2), { register: true });
    const config = 'tables: [{ match: db.t, precreate: false, ahead: 3 }]';
    expect((await run(sync, {}, { config })).tables[0].status).toBe('unchanged');
    fill(t, daysFrom('2024-03-05', 1));
    await run(sync, {}, { config });
    expect(valuesIn(t)).toEqual(joined(daysFrom('2024-03-03', 3)));
  });

  it('is only counted in a dry run', async () => {
    fill(table(YMD), daysFrom('2024-01-01', 3));
    expect(await run(sync, { tables, dryRun: true })).toMatchObject({
      dryRun: true,
      tables: [{ status: 'changed', created: 0, planned: 4 }],
    });
    expect(writes()).toBe(0);
  });
});

describe('catching up', () => {
  it('fills the hole that missed runs left, and then writes nothing', async () => {
    const t = fill(table(YMD), daysFrom('2024-02-20', 8), { register: true });
    fill(t, daysFrom('2024-02-28', 7));
    expect((await run(sync, { tables })).tables[0].created).toBe(7);
    expect(valuesIn(t)).toEqual(joined(daysFrom('2024-02-20', 15)));
    sandbox.clearCalls();
    await run(sync, { tables });
    expect(writes()).toBe(0);
  });

  it('registers a folder however old, and no past day without one', async () => {
    const t = fill(table(YMD), [['2024', '03', '01']], { register: true });
    fill(t, [
      ['2024', '01', '01'],
      ['2024', '03', '03'],
    ]);
    await run(sync, { tables });
    expect(valuesIn(t)).toEqual(['2024,01,01', '2024,03,01', '2024,03,03', '2024,03,05']);
  });

  it('catches up after a long outage', async () => {
    const t = fill(table(YMD), daysFrom('2020-01-01', 1200), { register: true });
    t.register(['2030', '01', '01'], 'year=2030/month=01/day=01/');
    fill(t, daysFrom('2023-04-15', 325));
    await run(sync, { tables });
    expect(valuesIn(t)).toEqual([...joined(daysFrom('2020-01-01', 1526)), '2030,01,01']);
  });

  it('leaves no hole after a failure', async () => {
    const t = fill(table(YMD), daysFrom('2024-01-01', 64));
    const mend = sandbox.intercept(() => ({
      itemError: (values) => (values[1] === '01' ? 'InvalidInputException' : undefined),
    }));
    expect((await run(sync, { tables })).ok).toBe(false);
    mend();
    await run(sync, { tables });
    expect(valuesIn(t)).toEqual(joined(daysFrom('2024-01-01', 65)));
  });

  it.each([
    [100, 1],
    [1095, 2],
    [30_000, 31],
  ])('reads %i partitions in %i Glue calls on an ordinary day', async (count, reads) => {
    const tenants = ['a', 'b', 'c', 'd', 'e'];
    const days = daysFrom(new Date(Date.UTC(2024, 2, 5 - count / 5)).toISOString(), count / 5);
    fill(
      table(['tenant', ...YMD]),
      tenants.flatMap((tenant) => days.map((day) => [tenant, ...day])),
      { register: true },
    );
    expect((await run(sync, { tables })).tables[0].created).toBe(5);
    expect([sandbox.count('glue', 'GetPartitions'), sandbox.count('glue')]).toEqual([reads, reads + 2]);
  });
});

describe('spelling', () => {
  it('follows unpadded folders', async () => {
    const t = table(YMD, ['year=2024/month=3/day=4/a']);
    await run(sync, { tables });
    expect(t.partitions()).toEqual({ '2024,3,4': 'year=2024/month=3/day=4/', '2024,3,5': 'year=2024/month=3/day=5/' });
  });

  it.each([
    ['a folder of an earlier month', (t) => t.write('year=2023/month=9/day=30/a')],
    ['a folder of an earlier day', (t) => t.write('year=2023/month=12/day=2/a')],
    ['a partition of an earlier year', (t) => t.register(['2021', '4', '20'], 'year=2021/month=4/day=20/')],
  ])('finds the padding that late December hides in %s', async (_, plant) => {
    const t = fill(table(YMD), daysFrom('2023-12-12', 20), { register: true });
    plant(t);
    await run(sync, { tables, date: '2024-01-01' });
    expect(t.partitions()['2024,1,1']).toBe('year=2024/month=1/day=1/');
  });

  it.each([
    [
      ['year:int', 'month:int', 'day:int'],
      ['2024', '3', '4'],
      'year=2024/month=03/day=04/',
      { '2024,3,5': 'year=2024/month=03/day=05/' },
    ],
    [YMD, ['2024', '03', '04'], '2024/3/4/', { '2024,03,05': '2024/3/5/' }],
    [['dt'], ['2024-03-04'], '2024/03/04/', { '2024-03-05': '2024/03/05/' }],
    [['dt'], ['2024_03_04'], 'dt=20240304/', { '2024_03_05': 'dt=20240305/' }],
    [['dt'], ['2024-03-04'], 'year=2024/month=03/day=04/', { '2024-03-05': 'year=2024/month=03/day=05/' }],
    [YMD, ['2024', '03', '04'], 'export-2024-03-04/data/', { '2024,03,05': 'export-2024-03-05/data/' }],
    [YMD, ['2024', '03', '04'], '20240304/', { '2024,03,05': '20240305/' }],
    [
      ['day', 'month', 'year'],
      ['04', '03', '2024'],
      'day=04/month=03/year=2024/',
      { '05,03,2024': 'day=05/month=03/year=2024/' },
    ],
  ])('learns %j with values %j at %s', async (keys, values, folder, created) => {
    const t = table(keys, [`${folder}a`]);
    t.register(values, folder);
    expect((await run(sync, { tables })).ok).toBe(true);
    expect(t.partitions()).toEqual({ [String(values)]: folder, ...created });
  });

  it('learns a key that comes last in the catalog and first in the folder', async () => {
    const t = table([...YMD, 'region'], ['eu/2024/03/03/a', 'eu/2024/03/04/a']);
    t.register(['2024', '03', '04', 'eu'], 'eu/2024/03/04/');
    await run(sync, { tables });
    expect(t.partitions()).toMatchObject({ '2024,03,03,eu': 'eu/2024/03/03/', '2024,03,05,eu': 'eu/2024/03/05/' });
  });

  it('keeps the date apart from a padded shard number', async () => {
    const t = table(['dt', 'shard'], ['dt=2024-03-03/shard=07/a', 'dt=2024-03-04/shard=07/a']);
    await run(sync, { tables });
    expect(valuesIn(t)).toEqual(['2024-03-03,07', '2024-03-04,07', '2024-03-05,07']);
  });

  it.each([
    [['year', 'mnth', 'dy'], 'year=2023/mnth=11/dy=02/', 'year=2024/mnth=03/dy=05/'],
    [['year', 'mnth', 'dy'], '2023/11/02/', '2024/03/05/'],
    [['a', 'b', 'c', 'd'], '2024/3/4/7/', '2024/3/6/23/'],
    [['dt', 'stunde'], 'dt=2024-03-04/stunde=07/', 'dt=2024-03-06/stunde=23/'],
    [['year', 'store'], 'year=2024/store=1/', 'year=2024/store=1/'],
  ])('tells which of the keys %j make up the date from %s', async (keys, folder, last) => {
    const t = table(keys, [`${folder}a`]);
    expect((await run(sync, { tables })).ok).toBe(true);
    expect(Object.values(t.partitions())).toContain(last);
    expect(Object.values(t.partitions()).length).toBe(last.includes('23/') ? 49 : new Set([folder, last]).size);
  });

  it('needs two Glue calls on New Year, when no month shows its padding', async () => {
    fill(table(YMD), daysFrom('2023-11-17', 45), { register: true });
    expect((await run(sync, { tables, date: '2024-01-01' })).tables[0].examples).toEqual([
      'year=2024/month=01/day=01/',
    ]);
    expect(sandbox.calls.filter(({ action }) => action.includes('Partition'))).toHaveLength(2);
  });

  it('follows the first data when it comes in another layout than it assumed', async () => {
    const t = table(YMD);
    await run(sync, { tables, date: '2024-03-04' });
    t.write('2024/03/04/a');
    expect((await run(sync, { tables })).tables[0]).toMatchObject({ status: 'changed', created: 1, repaired: 1 });
    expect(t.partitions()).toEqual({ '2024,03,04': '2024/03/04/', '2024,03,05': '2024/03/05/' });
  });

  it('creates nothing ahead for a table whose partitions are added elsewhere', async () => {
    const t = table(['dt']);
    sandbox.s3.createBucket('exports');
    for (const day of daysFrom('2024-03-01', 4)) t.register([day.join('-')], `s3://exports/run-${day[2]}/`);
    expect((await run(sync, { tables })).tables[0]).toMatchObject({
      status: 'unchanged',
      notes: [expect.stringContaining('outside')],
    });
  });

  it("leaves today's folder alone when it is registered in another padding", async () => {
    const t = fill(table(YMD), daysFrom('2024-03-01', 4), { register: true });
    t.register(['2024', '3', '5'], 'year=2024/month=03/day=05');
    await run(sync, { tables });
    expect(writes()).toBe(0);
  });

  it.each([10, 3000])('leaves a past folder alone under any values, among %i partitions', async (count) => {
    const t = fill(table(YMD), daysFrom(new Date(Date.UTC(2024, 2, 4 - count)).toISOString(), count), {
      register: true,
    });
    t.write('year=2024/month=03/day=04/a');
    t.register(['zzzz', 'March', 'fourth'], 's3a://lake/t/year=2024/month=03/day=04');
    expect((await run(sync, { tables })).tables[0]).toMatchObject({
      created: 1,
      examples: ['year=2024/month=03/day=05/'],
    });
  });

  it('registers what a writer wrote after changing its padding, and follows it with the usual values', async () => {
    const t = fill(table(YMD), daysFrom('2024-03-01', 3), { register: true });
    t.write('year=2024/month=3/day=4/a');
    const {
      tables: [report],
    } = await run(sync, { tables });
    expect(t.partitions()['2024,03,04']).toBe('year=2024/month=3/day=4/');
    expect(t.partitions()['2024,03,05']).toBe('year=2024/month=3/day=5/');
    expect(report.status).toBe('changed');
  });
});

describe('other keys', () => {
  it('finds the region that stands on page two of the catalog', async () => {
    const t = table(['region', ...YMD]);
    for (const day of daysFrom('2021-06-09', 1000)) t.register(['us-east-1', ...day], `us-east-1/${day.join('/')}/`);
    t.register(['us-west-2', '2024', '03', '04'], 'us-west-2/2024/03/04/');
    for (const region of ['us-east-1', 'us-west-2']) t.write(`${region}/2024/03/05/a`);
    expect((await run(sync, { tables })).tables[0].examples).toEqual([
      'us-east-1/2024/03/05/',
      'us-west-2/2024/03/05/',
    ]);
  });

  it('serves 1,100 sibling folders with a few listings', async () => {
    const tenants = Array.from({ length: 1100 }, (_, at) => `t${at}`);
    const t = fill(
      table(['tenant', ...YMD]),
      tenants.flatMap((tenant) => ['03', '04'].map((day) => [tenant, '2024', '03', day])),
      { register: true },
    );
    await run(sync, { tables });
    expect(valuesIn(t)).toHaveLength(3300);
    expect(sandbox.count('s3', 'ListObjectsV2')).toBeLessThan(20);
  });

  it('registers the whole past of a new account', async () => {
    const t = fill(
      table(['account', 'dt']),
      daysFrom('2020-01-01', 1525).map((day) => ['a', day.join('-')]),
      { register: true },
    );
    fill(
      t,
      daysFrom('2024-01-01', 64).map((day) => ['b', day.join('-')]),
    );
    expect((await run(sync, { tables })).tables[0].created).toBe(66);
  });

  it('stops creating partitions for a series whose folders stopped coming', async () => {
    const t = fill(
      table(['region', 'dt']),
      [...daysFrom('2024-03-01', 4).map((day) => ['eu', day.join('-')]), ['us', '2024-01-01']],
      { register: true },
    );
    t.register(['us', '2024-03-04'], 'region=us/dt=2024-03-04/');
    expect((await run(sync, { tables })).tables[0].examples).toEqual(['region=eu/dt=2024-03-05/']);
  });

  it('creates nothing ahead for values that come once', async () => {
    const t = fill(
      table(['dt', 'batch']),
      daysFrom('2024-03-01', 4).map((day, at) => [day.join('-'), `run${at}`]),
    );
    expect((await run(sync, { tables })).ok).toBe(true);
    expect(valuesIn(t)).toHaveLength(4);
  });

  it('creates nothing ahead for a second date', async () => {
    const t = fill(table(['event_date', 'load_date']), [
      ['2024-03-03', '2024-03-04'],
      ['2024-03-04', '2024-03-04'],
    ]);
    await run(sync, { tables });
    expect(valuesIn(t)).toHaveLength(2);
  });

  it('registers the new folders of a table without a date', async () => {
    const t = fill(table(['country']), [['ZA']], { register: true });
    fill(t, [['KE']]);
    await run(sync, { tables });
    expect(valuesIn(t)).toEqual(['KE', 'ZA']);
  });
});

describe('which tables', () => {
  it.each([
    ['view', { table: { TableType: 'VIRTUAL_VIEW' } }],
    ['Iceberg', { parameters: { table_type: 'iceberg' } }],
    ['Delta', { parameters: { 'spark.sql.sources.provider': 'DELTA' } }],
    [
      'Hudi',
      {
        table: {
          StorageDescriptor: {
            Location: 's3://lake/t/',
            InputFormat: 'org.apache.hudi.hadoop.HoodieParquetInputFormat',
          },
        },
      },
    ],
    ['resource link', { table: { TargetTable: { DatabaseName: 'other', Name: 't' } } }],
    ['no partition keys', { table: { PartitionKeys: [] } }],
    ['no S3 location', { table: { StorageDescriptor: undefined } }],
  ])('skips a table with the reason: %s', async (reason, options) => {
    table(YMD, [], options);
    expect(await run(sync, { tables })).toMatchObject({
      ok: true,
      tables: [{ status: 'skipped', reason: expect.stringContaining(reason) }],
    });
    expect(writes()).toBe(0);
  });

  it('reports a pattern that matches nothing, and serves the others', async () => {
    for (const name of ['db.t', 'db.u', 'other.t', 'db.tmp_1']) table(YMD, [], { name });
    const report = await run(
      sync,
      {},
      { config: 'tables: ["*.t", db.t*, nope.*, db.gone, { match: db.tmp_*, skip: true }]' },
    );
    expect(report.ok).toBe(false);
    expect(report.tables.map(({ table, status }) => `${table} ${status}`)).toEqual([
      'db.t changed',
      'db.tmp_1 skipped',
      'other.t changed',
      'nope.* failed',
      'db.gone failed',
    ]);
  });

  it('fails a table whose listing is denied, names the action, and writes nothing for it', async () => {
    const [t, u] = [table(YMD), table(YMD, [], { name: 'db.u' })];
    sandbox.intercept(({ input }) => (input.Prefix?.startsWith('t/') ? { error: 'AccessDenied' } : undefined));
    const report = await run(sync, { tables: 'db.*' });
    expect(report.tables).toMatchObject([
      { status: 'failed', reason: expect.stringContaining('s3:ListBucket') },
      { status: 'changed' },
    ]);
    expect([valuesIn(t), valuesIn(u)]).toEqual([[], ['2024,03,05']]);
  });

  it('sends the catalog id with every Glue call', async () => {
    fill(table(YMD), daysFrom('2024-01-01', 3));
    await run(sync, { tables: ['d*.*', 'db.t'], catalogId: 123456789012 });
    expect(
      new Set(sandbox.calls.filter(({ service }) => service === 'glue').map(({ input }) => input.CatalogId)),
    ).toEqual(new Set(['123456789012']));
  });
});

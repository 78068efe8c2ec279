import { beforeEach, describe, expect, it } from 'vitest';
import { parquetFile } from '../../sandbox/fixtures.ts';
import { EVENT_FORMS, toMessage } from '../../sandbox/s3-events.ts';
import { backfill } from '../../src/commands/backfill.ts';
import { project } from '../../src/commands/project.ts';
import { sync } from '../../src/commands/sync.ts';
import { countReads } from '../simulation/oracle.ts';
import { daysFrom, fill, NOW, useLake, YMD } from '../support/harness.ts';
import { EVENTS, land, messageFor, startFunction } from './support.ts';

const lake = await useLake();
const { sandbox, table, run } = lake;
const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const TODAY = 'year=2024/month=03/day=05/';
let send = startFunction(lake);
beforeEach(() => {
  send = startFunction(lake);
});

const glueCalls = () => sandbox.calls.filter(({ service }) => service === 'glue').map(({ action }) => action);
const readCounts = (t) => [...new Set(Object.values(countReads(sandbox, t, NOW)))];
const ids = (...messages) => messages.map(({ messageId }) => messageId);
const pastDays = (days) => daysFrom(new Date(NOW - days * 24 * HOUR).toJSON(), days);
const history = (days, options) => fill(table(YMD, [], options), pastDays(days), { register: true });

describe('a message', () => {
  it.each(Object.keys(EVENT_FORMS))('from %s names its folder, whatever is in the key', async (form) => {
    const t = table(['ts']);
    const folders = { '2024-03-05 10:00': 'ts=2024-03-05 10%3A00/', 'a+b': 'ts=a+b/', 'é%': 'ts=é%25/' };
    const report = await send(Object.values(folders).map((folder) => land(t, `${folder}a b.csv`, form)));
    expect(report).toMatchObject({ ok: true, retry: [], tables: [{ table: 'db.t', created: 3 }] });
    expect(t.partitions()).toEqual(folders);
  });

  it('that names no new data is harmless, and one that cannot be read fails nothing', async () => {
    const t = history(3);
    const good = land(t, `${TODAY}a`);
    const other = 'year=2024/month=03/day=06/';
    const direct = land(t, 'year=2024/month=03/day=07/a', 'QueueConfiguration').body;
    const bad = ['', 'null', '{', '[]', '{"Records":[7]}', direct.replace('%3D', '%zz')].map(toMessage);
    const idle = [
      toMessage('{"Service":"Amazon S3","Event":"s3:TestEvent"}'),
      toMessage(direct.replace('ObjectCreated:Put', 'ObjectRemoved:Delete')),
      toMessage(messageFor(`${t.location}year=2024/month=03/day=07/a`).body.replace('Created', 'Deleted')),
      messageFor(`${t.location}year=2024/month=03/day=08/deleted-since`),
      messageFor('s3://elsewhere/t/a'),
      ...[`${other}_SUCCESS`, `${other}_temporary/0/a`, `.spark-staging/${other}a`, 'stray/a', 'a'].map((key) =>
        land(t, key),
      ),
    ];
    const report = await send([...bad, ...idle, good, toMessage(good.body)]);
    expect(report).toMatchObject({ ok: true, retry: [], unreadable: ids(...bad), tables: [{ created: 1 }] });
    expect(Object.values(t.partitions()).slice(3)).toEqual([TODAY]);
  });

  it.each([
    ['without events', 'tables: db.*'],
    ['that is skipped', 'tables: [{ match: db.*, events: true }, { match: db.t, skip: true }]'],
    ['that opts out', 'tables: [{ match: db.*, events: true }, { match: db.t, events: false }]'],
    ['that ignores the folder', 'tables: { match: db.*, events: true, ignore: "dt=2024-*" }'],
    ['that excludes the file', 'tables: { match: db.*, events: true, exclusions: "**/a" }'],
  ])('does nothing for a table %s', async (_, config) => {
    const t = table(['dt']);
    expect(await startFunction(lake, config)(land(t, 'dt=2024-03-05/a'))).toMatchObject({ retry: [], tables: [] });
    expect(t.partitions()).toEqual({});
  });
});

describe('a folder that sync would not admit', () => {
  const file = parquetFile([{ name: 'id', type: 'string', data: ['a'] }]);
  const plant = (days) => {
    const rows = pastDays(days).map((day) => ['eu', day.join('-')]);
    return fill(table(['region', 'dt'], [], { format: 'parquet' }), rows, { register: true });
  };
  const landFile = (t, region, body) => {
    const key = `region=${region}/dt=2024-03-05/a`;
    t.write(key, body, { modified: NOW });
    return messageFor(t.location + key);
  };

  it.each([5, 600])('is left if it starts a branch in another format, with %i partitions', async (days) => {
    const t = plant(days);
    expect(await send(landFile(t, 'us', file))).toMatchObject({ tables: [{ created: 1 }] });
    const refused = { created: 0, findings: [{ kind: 'foreign-folders' }] };
    expect(await send(landFile(t, 'logs', '{"a": 1}\n'))).toMatchObject({ retry: [], tables: [refused] });
  });

  it("is left if it is Delta's", async () => {
    const t = plant(5);
    t.write('_delta_log/00000000000000000000.json');
    const refused = { created: 0, findings: [{ kind: 'table-format' }] };
    expect(await send(landFile(t, 'eu', file))).toMatchObject({ retry: [], tables: [refused] });
  });
});

describe('a table is found by its location', () => {
  it('beside one with a longer name, and with a twin', async () => {
    const [t, longer] = ['t', 't2'].map((name) => table(['dt'], [], { name: `db.${name}` }));
    const twin = table(['dt'], [], { name: 'db.twin', location: 's3a://lake/t' });
    await send(land(t, 'dt=2024-03-05/a'));
    expect([t, longer, twin].map((each) => Object.keys(each.partitions()).length)).toEqual([1, 0, 1]);
  });

  it("inside another's, which takes the folder only if its own partitions show that it is its own", async () => {
    const empty = table(['dt'], [], { name: 'db.empty', location: 's3://lake/' });
    const all = fill(table(['region', 'dt']), [['us', '2024-03-04']], { register: true });
    const eu = table(['dt'], [], { name: 'db.eu', location: 's3://lake/t/region=eu/' });
    await send(land(eu, 'dt=2024-03-05/a'));
    expect([empty, all, eu].map((each) => Object.keys(each.partitions()).length)).toEqual([0, 2, 1]);
  });
});

describe.each([5, 600, 1100, 2100])('in a table of %i partitions', (days) => {
  it('a folder takes three calls cold, and none once it is known', async () => {
    const t = history(days);
    await send(land(t, `${TODAY}a`));
    expect(glueCalls().filter((action) => action !== 'GetTables').length).toBeLessThanOrEqual(3);
    await send(land(t, `${TODAY}b`));
    expect(sandbox.calls).toEqual([]);
    await send(land(t, 'year=2024/month=03/day=06/a'));
    expect(glueCalls()).toEqual([
      'GetTable',
      days < 500 ? 'GetPartitions' : 'BatchGetPartition',
      'BatchCreatePartition',
    ]);
    expect(readCounts(t)).toEqual([1]);
  });

  it('a folder that is registered in another spelling is not registered again, cold or warm', async () => {
    const t = history(days);
    for (const day of [5, 6]) {
      t.register(['2024', '3', `${day}`], `year=2024/month=03/day=0${day}/`);
      await send(land(t, `year=2024/month=03/day=0${day}/a`));
    }
    expect(readCounts(t)).toEqual([1]);
  });

  it.each([
    ['under unrelated values', TODAY],
    ['through the folder above', 'year=2024/'],
  ])('an old folder that is read %s is not registered', async (_, folder) => {
    const t = history(days);
    t.register(['9999', '12', '31'], folder);
    t.write(`${TODAY}old`, 'row', { modified: new Date(NOW - 2 * HOUR) });
    expect(await send(land(t, `${TODAY}a`))).toMatchObject({ retry: [] });
    expect(Object.keys(t.partitions())).toHaveLength(days + 1);
  });

  it('a table that has shown unrelated values is read whole for a new folder too', async () => {
    const t = table(YMD);
    t.register(['2000', '01', '01'], 'year=2000/month=02/day=02/');
    fill(t, pastDays(days), { register: true });
    for (const day of [5, 6]) {
      t.register(['2000', '01', `0${day}`], `year=2024/month=03/day=0${day}/`);
      await send(land(t, `year=2024/month=03/day=0${day}/a`));
    }
    expect(readCounts(t)).toEqual([1]);
  });
});

it('has sync take a partition back where a large table had its first unrelated values on a new folder', async () => {
  const t = history(2100);
  t.register(['batch', '7', 'b'], TODAY);
  await send(land(t, `${TODAY}a`));
  await run(sync, {}, { config: EVENTS });
  expect(readCounts(t)).toEqual([1]);
});

it('has sync take a partition back when its writer registers the folder too, however old its date', async () => {
  const t = history(5);
  const folder = 'year=2024/month=01/day=02/';
  await send(land(t, `${folder}a`));
  t.register(['2024', '1', '2'], folder);
  expect(await run(sync, {}, { config: EVENTS })).toMatchObject({ ok: true, tables: [{ repaired: 1, created: 0 }] });
  expect(readCounts(t)).toEqual([1]);
});

it("extends uncrawl's projection over a new value", async () => {
  const rows = daysFrom('2024-03-01', 4).flatMap((day) => ['eu', 'us'].map((region) => [region, day.join('-')]));
  const t = fill(table(['region', 'dt']), rows, { register: true });
  await run(project, { tables: 'db.t', yes: true });
  const report = await send(land(t, 'region=za/dt=2024-03-05/a'));
  expect(report.tables).toMatchObject([{ status: 'changed', notes: [expect.stringContaining('by za')] }]);
  expect(readCounts(t)).toEqual([1]);
});

it('takes 5,000 events over 50 tables in one batch, with one listing and one write a table', async () => {
  const tables = Array.from({ length: 50 }, (_, at) => history(5, { name: `db.t${at}` }));
  const report = await send(tables.flatMap((t) => Array.from({ length: 100 }, (_, at) => land(t, TODAY + at))));
  expect(report).toMatchObject({ retry: [], tables: tables.map(() => ({ created: 1 })) });
  expect([sandbox.count('glue'), sandbox.count('s3')]).toEqual([1 + 2 * 50, 50]);
});

describe('a warm function notices', () => {
  it('a dropped partition within a minute', async () => {
    const t = history(3);
    await send(land(t, `${TODAY}a`));
    sandbox.glue.storedTable('db', 't').partitions.delete(['2024', '03', '05']);
    await send(land(t, `${TODAY}b`), { after: MINUTE });
    expect(readCounts(t)).toEqual([1]);
  });

  it('a new table at once', async () => {
    await send(land(history(3), `${TODAY}a`));
    const t = table(YMD, [], { name: 'db.new' });
    await send(land(t, `${TODAY}a`));
    expect(readCounts(t)).toEqual([1]);
  });

  it('that a table has moved, and registers nothing in its old place', async () => {
    const t = history(3);
    await send(land(t, `${TODAY}a`));
    t.update({ StorageDescriptor: { ...t.definition().StorageDescriptor, Location: 's3://lake/moved/' } });
    await send(land(t, 'year=2024/month=03/day=06/a'));
    t.write('s3://lake/moved/year=2024/month=03/day=07/a');
    await send(messageFor('s3://lake/moved/year=2024/month=03/day=07/a'));
    expect(Object.values(t.partitions()).slice(3)).toEqual([TODAY, 's3://lake/moved/year=2024/month=03/day=07/']);
  });

  it('that a table is gone', async () => {
    const t = history(3);
    await send(land(t, `${TODAY}a`));
    sandbox.intercept(({ action }) => (action === 'GetTable' ? { error: 'EntityNotFoundException' } : undefined));
    const report = await send(land(t, 'year=2024/month=03/day=06/a'));
    expect(report).toMatchObject({ retry: [], tables: [{ status: 'skipped' }] });
  });
});

describe('what comes back', () => {
  const plant = () => ['a', 'b'].map((name) => land(history(3, { name: `db.${name}` }), `${TODAY}a`));

  it.each([
    ['GetPartitions', 'AccessDeniedException'],
    ['ListObjectsV2', 'AccessDenied'],
    ['BatchCreatePartition', 'AccessDeniedException'],
  ])('is the messages of a table whose %s failed, which then succeed', async (failing, error) => {
    const [a, b] = plant();
    const mend = sandbox.intercept(({ action, input }) =>
      action === failing && (input.TableName === 'b' || input.Prefix?.startsWith('b/')) ? { error } : undefined,
    );
    expect(await send([a, b])).toMatchObject({ retry: ids(b), tables: [{ created: 1 }, { status: 'failed' }] });
    mend();
    expect(await send(b)).toMatchObject({ retry: [], tables: [{ created: 1 }] });
  });

  it('is every message that may belong to a database that could not be listed', async () => {
    const messages = plant();
    sandbox.intercept(() => ({ error: 'AccessDeniedException' }));
    expect(await send(messages)).toMatchObject({ ok: false, retry: ids(...messages) });
  });

  it.each([0, 1, 3, 5])('is the messages of the tables that a deadline after %i calls left', async (calls) => {
    const messages = plant();
    const { retry } = await send(messages, { outOfTime: () => sandbox.calls.length >= calls });
    const left = messages.filter((_, at) => sandbox.glue.partitionCount('db', 'ab'[at]) === 3);
    expect(left).not.toEqual([]);
    expect(retry).toEqual(expect.arrayContaining(ids(...left)));
  });

  it('is not what only a person can put right', async () => {
    const t = history(3);
    const report = await send(land(t, 'year=2024/month=3/day=4/a'));
    expect(report).toMatchObject({ retry: [], tables: [{ findings: [{ kind: 'rival-folders' }] }] });
  });
});

describe('sync on a table with events', () => {
  const syncNow = async (config = EVENTS) => (await run(sync, {}, { config })).tables[0];
  const landAgo = (t, day, hours) =>
    t.write(`year=2024/month=02/day=${day}/a`, 'row', { modified: new Date(NOW - hours * HOUR) });

  it('creates nothing ahead, unless told to', async () => {
    history(3);
    expect(await syncNow()).toMatchObject({ created: 0 });
    expect(await syncNow('tables: [{ match: db.t, precreate: true }, { match: db.*, events: true }]')).toMatchObject({
      created: 1,
    });
  });

  it('registers what events missed, and says so once', async () => {
    const t = history(3);
    landAgo(t, 10, 20);
    t.write('year=2024/month=02/day=10/just-now', 'row', { modified: NOW });
    landAgo(t, 11, 0.5);
    const findings = [{ kind: 'missed-events', examples: ['year=2024/month=02/day=10/'], hidesData: false }];
    expect(await syncNow()).toMatchObject({ status: 'failed', created: 2, findings });
    expect(await syncNow()).toMatchObject({ status: 'unchanged' });
  });

  it.each([
    ['with no partitions', () => table(YMD), [20]],
    ['that nobody was keeping up', () => history(3), [20, 100]],
  ])('does not blame them for the history of a table %s', async (_, build, ages) => {
    const t = build();
    for (const [at, hours] of ages.entries()) landAgo(t, 10 + at, hours);
    expect(await syncNow()).toMatchObject({ status: 'changed', created: ages.length });
  });

  it('blames them only for what landed after the first event, however long ago', async () => {
    const t = history(3);
    await send(land(t, `${TODAY}a`));
    sandbox.glue.storedTable('db', 't').partitions.get(['2024', '03', '05']).created = (NOW - 200 * HOUR) / 1000;
    landAgo(t, 10, 201);
    landAgo(t, 11, 199);
    expect((await syncNow()).findings).toMatchObject([{ examples: ['year=2024/month=02/day=11/'] }]);
  });

  it('leaves backfill free to catch up', async () => {
    landAgo(history(3), 10, 20);
    expect(await run(backfill, {}, { config: EVENTS })).toMatchObject({ ok: true, tables: [{ created: 1 }] });
  });
});

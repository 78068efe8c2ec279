import { once } from 'node:events';
import { describe, expect, it } from 'vitest';
import { retire } from '../../src/commands/retire.ts';
import { configFile, fill, useLake } from '../support/harness.ts';

const { sandbox, table, run, cli } = await useLake();
const config = 'tables: db.*';
const DAYS = [['2024-03-03'], ['2024-03-04']];
const s3 = (...paths) => ({ Targets: { S3Targets: paths.map((Path) => ({ Path })) } });
const catalog = (DatabaseName, ...Tables) => ({ Targets: { CatalogTargets: [{ DatabaseName, Tables }] } });
const schedule = (State, cron = '0 2 * * ? *') => ({ Schedule: { ScheduleExpression: `cron(${cron})`, State } });
const healthy = (name = 'db.t', options = {}) =>
  fill(table(['dt'], [], { name, ...options }), DAYS, { register: true });
const stateOf = (name = 'c') => sandbox.glue.crawler(name).Schedule?.State;
const writes = () =>
  sandbox.calls.map(({ action }) => action).filter((action) => !/^(Get|List|BatchGet|Head)/.test(action));
const deny = (action, error = 'AccessDeniedException') =>
  sandbox.intercept((call) => (call.action === action ? { error } : undefined));

function addCrawler(more = {}, Name = 'c') {
  const crawler = { Name, DatabaseName: 'db', State: 'READY', ...s3('s3://lake/t/'), ...schedule('SCHEDULED') };
  sandbox.glue.putCrawler({ ...crawler, ...more });
}

describe("a crawler's tables", () => {
  const excluding = { Targets: { S3Targets: [{ Path: 's3://lake/sales', Exclusions: ['t2/**'] }] } };
  it.each([
    ['its own location', s3('s3://lake/sales/t'), ['db.t']],
    ['another scheme and more slashes', s3('s3a://lake//sales//t//'), ['db.t']],
    ['a path without a scheme', s3('lake/sales/t/'), ['db.t']],
    ['a folder inside the table', s3('s3://lake/sales/t/dt=2024-03-04/'), ['db.t']],
    ['a folder above several', s3('s3://lake/sales/'), ['db.t', 'db.t2']],
    ['the bucket', s3('s3://lake'), ['db.elsewhere', 'db.t', 'db.t2']],
    ['half a folder name', s3('s3://lake/sal'), []],
    ['another bucket', s3('s3://lake2/sales/t/'), []],
    ['an excluded folder', excluding, ['db.t', 'db.t2']],
    ['catalog targets', catalog('Other', 'T'), ['other.t']],
    ['the mark that it left', { Name: 'marker', ...s3('s3://lake/sales/t/') }, ['db.elsewhere', 'db.t']],
  ])('are found from %s', async (_, crawler, expected) => {
    healthy('db.t', { location: 's3://lake/sales/t/' });
    healthy('db.t2', { location: 's3n://lake/sales/t2' });
    healthy('db.elsewhere', { parameters: { UPDATED_BY_CRAWLER: 'marker' } });
    healthy('other.t', { location: 's3://lake/sales/t/' });
    addCrawler(crawler);
    expect((await run(retire, {}, { config })).crawlers[0].tables).toEqual(expected);
  });

  it('are read and examined once, however many crawlers share them', async () => {
    healthy();
    for (let at = 0; at < 20; at++) addCrawler({}, `c${at}`);
    await run(retire, { crawlers: 'c0' }, { config });
    const forOne = sandbox.calls.length;
    sandbox.clearCalls();
    expect((await run(retire, {}, { config })).crawlers).toHaveLength(20);
    expect(sandbox.calls).toHaveLength(forOne);
  });
});

describe('retire', () => {
  it('plans, stops with --yes, writes nothing the second time, and undoes', async () => {
    healthy();
    addCrawler();
    const step = async (input) => {
      sandbox.clearCalls();
      const { ok, dryRun, crawlers } = await run(retire, { crawlers: 'c', ...input }, { config });
      return [ok, dryRun, crawlers[0].status, writes(), stateOf()];
    };
    const undo = { undo: true, yes: true };
    expect(await step({})).toEqual([true, true, 'changed', [], 'SCHEDULED']);
    expect(await step({ yes: true })).toEqual([true, false, 'changed', ['StopCrawlerSchedule'], 'NOT_SCHEDULED']);
    expect(await step({ yes: true })).toEqual([true, false, 'unchanged', [], 'NOT_SCHEDULED']);
    expect(await step({ undo: true })).toEqual([true, true, 'changed', [], 'NOT_SCHEDULED']);
    expect(await step(undo)).toEqual([true, false, 'changed', ['StartCrawlerSchedule'], 'SCHEDULED']);
    expect(await step(undo)).toEqual([true, false, 'unchanged', [], 'SCHEDULED']);
  });

  const whole = s3('s3://lake/');
  const iceberg = () => table([], [], { name: 'db.i', parameters: { table_type: 'iceberg' } });
  const mixed = { Targets: { ...whole.Targets, JdbcTargets: [{ Path: 'x' }], DeltaTargets: [] } };
  it.each([
    ['db.u: It is not in the config', { config: 'tables: db.t', crawler: whole, plant: () => healthy('db.u') }],
    ['db.t: It is not in the config', { config: '' }],
    ['db.t: The config sets skip', { config: 'tables: [db.*, { match: db.t, skip: true }]' }],
    ['db.i: It is an Iceberg table', { crawler: whole, plant: iceberg }],
    ['It has JDBC targets', { crawler: mixed }],
    ['No table was found for s3://lake/new/', { crawler: s3('s3://lake/t/', 's3://lake/new/') }],
    ['No table was found for db.x', { crawler: catalog('db', 't', 'x') }],
    ['No table was found for s3://lake/t/', { crawler: { DatabaseName: 'gone' } }],
    ['No table was found for it', { crawler: { Targets: {} } }],
    ['It writes to catalog 999999999999', { crawler: { CatalogId: '999999999999' } }],
    ['1 folder with data but no partition', { plant: (t) => t.write('dt=2024-01-01/a') }],
    ['more than one partition', { plant: (t) => t.register(['2024-03-02'], 'dt=2024-03-03/') }],
    ['AWS denied glue:GetTables', { plant: () => deny('GetTables') }],
    ['db.t: It could not be checked', { plant: () => deny('ListObjectsV2', 'AccessDenied') }],
  ])('refuses with "%s"', async (reason, given) => {
    const t = healthy();
    given.plant?.(t);
    addCrawler(given.crawler);
    const report = await run(retire, { crawlers: 'c', yes: true }, { config: given.config ?? config });
    expect(report).toMatchObject({
      ok: false,
      crawlers: [{ status: 'failed', reason: expect.stringContaining(reason) }],
    });
    expect(writes()).toEqual([]);
  });

  it("refuses when --catalog-id names another account than the crawler's", async () => {
    healthy();
    addCrawler({ Role: 'arn:aws:iam::999999999999:role/crawl' });
    const report = await run(retire, { yes: true, catalogId: sandbox.accountId }, { config });
    expect(report.crawlers[0].reason).toContain('catalog 999999999999');
    expect(writes()).toEqual([]);
  });

  it('is not held back by a finding that hides nothing, or by a table without partitions', async () => {
    healthy().register(['2023-01-01'], 'dt=2023-01-01/');
    table([], ['a.csv'], { name: 'db.flat' });
    addCrawler(whole);
    const { ok, tables } = await run(retire, { yes: true }, { config });
    expect([ok, stateOf()]).toEqual([true, 'NOT_SCHEDULED']);
    expect(tables.map(({ notes }) => notes)).toEqual([
      [expect.stringContaining('no partitions')],
      [expect.stringContaining('whose folder is gone')],
    ]);
  });

  it("without names passes over other people's crawlers, and one refusal does not stop the rest", async () => {
    healthy();
    healthy('db.broken').write('dt=2024-01-01/a');
    healthy('hr.people');
    addCrawler();
    addCrawler(s3('s3://lake/broken/'), 'broken');
    addCrawler({ DatabaseName: 'hr', ...s3('s3://lake/people/') }, 'hr');
    const { crawlers, tables } = await run(retire, { yes: true }, { config });
    expect(crawlers.map(({ status }) => status)).toEqual(['failed', 'changed', 'skipped']);
    expect(['broken', 'c', 'hr'].map((name) => stateOf(name))).toEqual(['SCHEDULED', 'NOT_SCHEDULED', 'SCHEDULED']);
    expect(tables.map(({ table, status }) => `${table} ${status}`)).toEqual(['db.broken failed', 'db.t unchanged']);
  });

  it('without names is troubled by an unreadable database only if the config names it', async () => {
    addCrawler();
    addCrawler({ DatabaseName: 'hr' }, 'hr');
    deny('GetTables');
    expect((await run(retire, {}, { config })).crawlers.map(({ status }) => status)).toEqual(['failed', 'skipped']);
  });

  it('does not promise to follow the schema of Parquet files behind manifests', async () => {
    const t = healthy();
    const SerdeInfo = { SerializationLibrary: 'org.apache.hadoop.hive.ql.io.parquet.serde.ParquetHiveSerDe' };
    const InputFormat = 'org.apache.hadoop.hive.ql.io.SymlinkTextInputFormat';
    t.update({ StorageDescriptor: { ...t.definition().StorageDescriptor, SerdeInfo, InputFormat } });
    for (const [values, folder] of Object.entries(t.partitions())) t.register(values.split(','), folder);
    addCrawler(catalog('db', 't'));
    const { crawlers } = await run(retire, {}, { config });
    expect(crawlers[0].notes).toEqual([expect.stringContaining('cannot see schema changes in db.t')]);
  });

  it('says what would no longer happen', async () => {
    healthy();
    const policy = { SchemaChangePolicy: { DeleteBehavior: 'DELETE_FROM_DATABASE' } };
    addCrawler({ ...whole, ...policy, ...schedule('SCHEDULED', '0 * * * ? *'), State: 'RUNNING' });
    addCrawler(catalog('db', 't'), 'quiet');
    const { crawlers } = await run(retire, {}, { config });
    const all = [
      'new tables will be created from new folders under s3://lake/',
      'cannot see schema changes in db.t',
      'several times a day',
      'until prune',
      'crawling now',
    ];
    expect(crawlers[0].notes).toEqual(all.map((text) => expect.stringContaining(text)));
    expect(crawlers[1].notes).toEqual([expect.stringContaining('schema changes')]);
  });

  it('names the live triggers that start it or wait for it, on any page', async () => {
    healthy();
    addCrawler();
    const Actions = [{ JobName: 'load' }, { CrawlerName: 'c' }];
    for (let at = 0; at < 250; at++) sandbox.glue.putTrigger({ Name: `off-${at}`, State: 'DEACTIVATED', Actions });
    sandbox.glue.putTrigger({ Name: 'nightly', WorkflowName: 'etl', State: 'CREATED', Actions });
    sandbox.glue.putTrigger({ Name: 'after', State: 'ACTIVATED', Predicate: { Conditions: [{ CrawlerName: 'c' }] } });
    const [crawler] = (await run(retire, { yes: true }, { config })).crawlers;
    expect(crawler).toMatchObject({ status: 'changed', triggers: ['nightly'] });
    expect(crawler.notes.join('\n')).toMatch(/nightly of workflow etl still starts it.*\nTrigger after waits for it/);
  });

  it('does not take unreadable triggers for none', async () => {
    healthy();
    addCrawler();
    deny('GetTriggers');
    const [crawler] = (await run(retire, {}, { config })).crawlers;
    expect(crawler.triggers).toBeUndefined();
    expect(crawler.notes[0]).toContain('is not known. AWS denied glue:GetTriggers');
  });

  it('says whether a crawler that only a trigger starts can go', async () => {
    const t = healthy();
    addCrawler({ Schedule: undefined });
    sandbox.glue.putTrigger({ Name: 'nightly', State: 'ACTIVATED', Actions: [{ CrawlerName: 'c' }] });
    const advice = async () => (await run(retire, { yes: true }, { config })).crawlers[0].notes[1];
    expect(await advice()).toContain('can be taken out');
    t.write('dt=2024-01-01/a');
    expect(await advice()).toContain('Leave its triggers');
    expect(writes()).toEqual([]);
  });

  it.each([
    ['a lost reply', { drop: 'after' }, 'changed', 'NOT_SCHEDULED'],
    ['a schedule in transition', { error: 'SchedulerTransitioningException' }, 'changed', 'NOT_SCHEDULED'],
    ['a denial', { error: 'AccessDeniedException' }, 'failed', 'SCHEDULED'],
  ])('reports what AWS did after %s', async (_, fault, status, state) => {
    healthy();
    addCrawler();
    const faults = [fault];
    sandbox.intercept(({ action }) => (action === 'StopCrawlerSchedule' ? faults.pop() : undefined));
    expect((await run(retire, { yes: true }, { config })).crawlers[0].status).toBe(status);
    expect(stateOf()).toBe(state);
  });

  it('stops nothing unchecked at a deadline, and carries on from there', async () => {
    for (const name of ['a', 'b']) {
      healthy(`db.${name}`);
      addCrawler(s3(`s3://lake/${name}/`), name);
    }
    const deadline = new AbortController();
    const passed = once(deadline.signal, 'abort');
    sandbox.intercept(async ({ action, input }) => {
      if (action === 'StopCrawlerSchedule') deadline.abort();
      if (input.TableName === 'b') await passed;
    });
    const first = await run(retire, { yes: true }, { config, signal: deadline.signal });
    expect([first.done, stateOf('a'), stateOf('b')]).toEqual([false, 'NOT_SCHEDULED', 'SCHEDULED']);

    const { command: _, ...next } = first.next;
    expect(await run(retire, next, { config })).toMatchObject({
      done: true,
      crawlers: [{ crawler: 'b', status: 'changed' }],
    });
  });

  it('fails a crawler that no run has time for, so that a chain of runs ends', async () => {
    healthy();
    addCrawler();
    sandbox.intercept(({ service }) => (service === 's3' ? { hang: true } : undefined));
    const deadline = () => {
      sandbox.clearCalls();
      return { config, outOfTime: () => sandbox.count('s3') > 0 };
    };
    const { command: _, ...next } = (await run(retire, { yes: true }, deadline())).next;
    expect(await run(retire, next, deadline())).toMatchObject({ ok: false, done: true });
    expect(writes()).toEqual([]);
  });

  it('takes patterns, suggests the likely name, and prints the way back', async () => {
    healthy();
    addCrawler({}, "sales o'clock");
    addCrawler({}, 'other');
    const { status, stdout } = await cli(['retire', 'sales*', 'othr', '--yes', '--config', configFile(config)]);
    expect([status, stateOf("sales o'clock"), stateOf('other')]).toEqual([1, 'NOT_SCHEDULED', 'SCHEDULED']);
    expect(stdout).toContain('did you mean "other"?');
    expect(stdout).toContain(`uncrawl retire 'sales o'\\''clock' --undo --yes`);
  });
});

describe('retire --undo', () => {
  it('needs no config and no readable table', async () => {
    addCrawler(schedule('NOT_SCHEDULED'));
    expect((await cli(['retire', 'c', '--undo', '--yes'])).status).toBe(0);
    expect(stateOf()).toBe('SCHEDULED');
  });

  it('without names starts only what retire would have stopped', async () => {
    healthy();
    addCrawler(schedule('NOT_SCHEDULED'));
    addCrawler({ ...schedule('NOT_SCHEDULED'), DatabaseName: 'hr' }, 'paused');
    const { ok, crawlers } = await run(retire, { undo: true, yes: true }, { config });
    expect(crawlers).toMatchObject([
      { crawler: 'c', status: 'changed' },
      { crawler: 'paused', status: 'skipped' },
    ]);
    expect([ok, stateOf(), stateOf('paused')]).toEqual([true, 'SCHEDULED', 'NOT_SCHEDULED']);
  });
});

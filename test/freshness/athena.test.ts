import { AthenaClient, BatchGetQueryExecutionCommand, StartQueryExecutionCommand } from '@aws-sdk/client-athena';
import { mockClient } from 'aws-sdk-client-mock';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { Athena } from '../../src/aws/athena.ts';
import { Aws } from '../../src/aws/aws.ts';
import { freshness } from '../../src/commands/freshness.ts';
import { watermark } from '../../src/commands/watermark.ts';
import { useLake } from '../support/harness.ts';
import { answer, checksWith } from './support.ts';

const FRESH = '2024-03-05T11:00:00.000Z';
const ALL = { tables: 'db.*', column: 'ts' };

async function lakeWith(options) {
  const lake = await useLake(options);
  const starts = () => lake.sandbox.calls.filter(({ action }) => action === 'StartQueryExecution');
  return {
    ...lake,
    ...checksWith(lake.run),
    starts,
    tables(count) {
      for (let at = 0; at < count; at++) lake.table([], [], { name: `db.t${at || ''}`, columns: ['ts:timestamp'] });
    },
    onStart: (reply) =>
      lake.sandbox.intercept(({ action, input }) => (action === 'StartQueryExecution' ? reply(input) : undefined)),
  };
}

afterEach(() => vi.unstubAllEnvs());

describe('queries', async () => {
  const { sandbox, run, cli, check, mark, starts, tables, onStart } = await lakeWith({});

  it("uses the config's workgroup, else the environment's, and never an earlier result", async () => {
    tables(1);
    onStart(() => answer(FRESH));
    for (const name of ['stack', 'mine']) sandbox.athena.putWorkGroup(name);
    await mark();
    vi.stubEnv('ATHENA_WORKGROUP', 'stack');
    await mark();
    await mark({}, { config: 'athena: {workgroup: mine, outputLocation: "s3://out/x/"}' });
    expect(starts().map(({ input }) => [input.WorkGroup, input.ResultConfiguration])).toEqual([
      ['primary', undefined],
      ['stack', undefined],
      ['mine', { OutputLocation: 's3://out/x/' }],
    ]);
    expect(starts()[0].input.ResultReuseConfiguration).toEqual({ ResultReuseByAgeConfiguration: { Enabled: false } });
  });

  it('retries what is retryable, three times at most, and fails only that table', async () => {
    tables(4);
    let flaky = 1;
    onStart(({ QueryString }) => {
      const fails = (retryable) => ({ queryFails: { message: 'It broke', retryable } });
      if (QueryString.includes('"t1"') && flaky-- > 0) return fails(true);
      return QueryString.includes('"t2"') ? fails(true) : QueryString.includes('"t3"') ? fails(false) : answer(FRESH);
    });
    const report = await run(freshness, ALL);
    expect(report.tables.map(({ status }) => status)).toEqual(['fresh', 'fresh', 'failed', 'failed']);
    expect(report.tables[3].reason).toContain('It broke');
    // Two queries are billed, each for 10 MB.
    expect(report).toMatchObject({ ok: false, queries: 1 + 2 + 3 + 1, scannedBytes: 200, estimatedCost: 0.000095 });
  });

  it('never runs a statement that may write a second time', async () => {
    onStart(() => ({ queryFails: { message: 'It broke', retryable: true } }));
    const aws = new Aws({ endpoint: sandbox.endpoint });
    const usage = { queries: 0, scannedBytes: 0, billedBytes: 0 };
    const unload = new Athena(aws, {}).execute(aws, "UNLOAD (SELECT 1) TO 's3://out/'", usage);
    await expect(unload.finally(() => aws.close())).rejects.toThrow('It broke');
    expect(starts()).toHaveLength(1);
  });

  it('stops at the budget, fails the tables left over, and leaves others the next day', async () => {
    tables(4);
    onStart(() => answer(FRESH, 2 ** 30));
    const config = 'athena: {scanBudgetGb: 1, concurrency: 1}';
    const checked = new Set();
    for (const day of [5, 6, 7]) {
      const report = await run(freshness, { ...ALL, staleAfter: '9d', time: `2024-03-0${day}T12:00:00Z` }, { config });
      const left = report.tables.filter(({ status }) => status !== 'fresh');
      expect(report).toMatchObject({ ok: false, queries: 4 - left.length });
      expect(left.length).toBeGreaterThanOrEqual(2);
      for (const entry of left)
        expect(entry).toMatchObject({ status: 'failed', reason: expect.stringMatching(/not checked/) });
      for (const { table } of report.tables.filter((entry) => !left.includes(entry))) checked.add(table);
    }
    expect(checked.size).toBeGreaterThanOrEqual(3);
  });

  it('counts what earlier invocations of the run scanned', async () => {
    tables(3);
    onStart(() => answer(FRESH, 2 ** 30));
    const config = 'athena: {scanBudgetGb: 1.5, concurrency: 1}';
    const first = await run(freshness, ALL, { config, stopping: () => starts().length > 1 });
    const { command: _, ...next } = first.next;
    expect(first.scannedBytes).toBe(2 ** 30);
    expect(await run(freshness, next, { config })).toMatchObject({ done: true, ok: false, queries: 1 });
  });

  it('starts no second query when a reply is lost', async () => {
    tables(1);
    onStart(() => (starts().length === 1 ? { drop: 'after' } : undefined));
    await mark();
    expect([starts().length, sandbox.athena.queries.length]).toEqual([2, 1]);
  });

  it('prints only the value, or bootstrap, and nothing after a failure', async () => {
    tables(1);
    const replies = [answer(FRESH), answer(undefined), { queryFails: { message: 'It broke', retryable: false } }];
    onStart(() => replies.shift());
    const print = () => cli(['watermark', 'db.t', '--column', 'ts']);
    expect(await print()).toEqual({ status: 0, stdout: '2024-03-05 11:00:00.000\n', stderr: '' });
    expect(await print()).toEqual({ status: 0, stdout: 'bootstrap\n', stderr: '' });
    expect(await print()).toEqual({ status: 1, stdout: '', stderr: expect.stringContaining('It broke') });
  });

  it('fails a missing table or column without a query', async () => {
    tables(1);
    expect(await mark({ table: 'db.no' })).toMatchObject({ status: 'failed', watermark: null });
    expect(await mark({ column: 'tss' })).toMatchObject({ status: 'failed', reason: expect.stringContaining('"ts"?') });
    expect(starts()).toEqual([]);
  });

  it.each([
    ['delta', FRESH, [true]],
    ['delta', undefined, [true, false]],
    ['hudi', undefined, [false]],
  ])('calls a %s table with recent value %s empty only after an unfiltered query', async (type, recent, filtered) => {
    const StorageDescriptor = { Location: 's3://lake/t/', Columns: [{ Name: 'ts', Type: 'timestamp' }] };
    sandbox.glue.putTable('db', { Name: 't', Parameters: { table_type: type }, StorageDescriptor });
    onStart(() => answer(recent));
    expect(await mark()).toMatchObject({ status: recent ? 'incremental' : 'bootstrap' });
    expect(starts().map(({ input }) => input.QueryString.includes('WHERE'))).toEqual(filtered);
  });

  it("applies a configured format to that table's column only", async () => {
    sandbox.glue.putTable('db', {
      Name: 't',
      StorageDescriptor: { Location: 's3://lake/t/', Columns: ['a', 'b'].map((Name) => ({ Name, Type: 'string' })) },
    });
    onStart(() => answer(FRESH));
    const config = 'tables: [{match: db.t, freshness: {column: a, format: dd/MM/yyyy}}]';
    for (const column of [undefined, 'A', 'b']) await mark({ column }, { config });
    expect(starts().map(({ input }) => input.QueryString.includes('dd/MM/yyyy'))).toEqual([true, true, false]);
  });

  it("does not query its own table in place of another catalog's", async () => {
    tables(1);
    onStart(() => answer(FRESH));
    const input = { column: 'ts', catalogId: sandbox.accountId };
    expect(await check(input)).toMatchObject({ status: 'fresh' });
    sandbox.intercept(({ action, input }) =>
      action === 'GetTable' && !input.CatalogId ? { error: 'EntityNotFoundException' } : undefined,
    );
    expect(await check(input)).toMatchObject({ status: 'failed', reason: expect.stringContaining('athena.catalog') });
    await check(input, { config: 'athena: {catalog: shared}' });
    expect(starts().map(({ input }) => input.QueryExecutionContext)).toEqual([undefined, { Catalog: 'shared' }]);
  });

  it.each([
    [watermark, { table: 'db.*', column: 'ts' }, 'one database.table'],
    [watermark, { tables: ['db.a', 'db.b'], column: 'ts' }, 'one database.table'],
    [watermark, { tables: ['db.a'] }, 'column: is missing'],
    [freshness, { tables: 'db.a', staleAfter: '3d', criticalAfter: '1d' }, 'criticalAfter: is shorter'],
    [freshness, { tables: 'db.a', staleAfter: 24 }, 'with its unit'],
    [freshness, { tables: 'db.a', format: 'epoch' }, 'epoch-seconds'],
  ])('refuses bad input (%#) before any call', async (command, input, message) => {
    await expect(run(command, input)).rejects.toThrow(message);
    expect(sandbox.calls).toEqual([]);
  });
});

describe("under Athena's rates", async () => {
  const { sandbox, run, tables, onStart } = await lakeWith({ latency: true, athenaQueryMs: 1200 });

  it('runs queries side by side and is never throttled', async () => {
    tables(40);
    onStart(() => answer(FRESH));
    expect(await run(freshness, ALL)).toMatchObject({ ok: true, queries: 40 });
    expect(sandbox.athena.peakActive).toSatisfy((peak) => peak > 5 && peak <= 15);
    expect(sandbox.calls.filter(({ throttled }) => throttled)).toEqual([]);
  });
});

describe('with little of the quota left', async () => {
  const { run, tables, onStart } = await lakeWith({ athenaQuota: 2, athenaQueryMs: 200 });

  it('backs off until each query has run', async () => {
    tables(10);
    onStart(() => answer(FRESH));
    expect(await run(freshness, ALL)).toMatchObject({ ok: true, queries: 10 });
  });
});

describe('queries that do not end', async () => {
  const { sandbox, run, mark, tables } = await lakeWith({ athenaQueryMs: 600_000 });
  const states = () => sandbox.athena.queries.map(({ state }) => state);
  const after = (queries) => ({ stopping: () => states().length >= queries, config: 'athena: {concurrency: 3}' });

  it('stops them at the deadline, carries on, and fails each table that outlasts a whole run', async () => {
    tables(5);
    const first = await run(freshness, ALL, after(3));
    expect(states()).toEqual(Array(3).fill('CANCELLED'));
    expect(first.done).toBe(false);
    const failed = [];
    for (let report = first; !report.done; ) {
      const { command: _, ...next } = report.next;
      report = await run(freshness, next, after(states().length + 1));
      failed.push(...report.tables.filter(({ status }) => status === 'failed').map(({ table }) => table));
    }
    expect(failed).toEqual(['db.t', 'db.t1', 'db.t2', 'db.t3', 'db.t4']);
    expect(new Set(states())).toEqual(new Set(['CANCELLED']));
  });

  it('fails a watermark that is stopped', async () => {
    tables(1);
    expect(await mark({}, after(1))).toMatchObject({ status: 'failed', reason: expect.stringContaining('stopped') });
    expect(states()).toEqual(['CANCELLED']);
  });

  it('stops a query that it cannot follow', async () => {
    tables(1);
    sandbox.intercept(({ action }) => (action.startsWith('BatchGet') ? { error: 'AccessDeniedException' } : undefined));
    expect((await mark()).reason).toContain('athena:BatchGetQueryExecution');
    expect(states()).toEqual(['CANCELLED']);
  });
});

it('waits out an unprocessed id, and bills a query that a scan limit cancelled without running it again', async () => {
  const client = mockClient(AthenaClient);
  const Status = { State: 'CANCELLED', StateChangeReason: 'Bytes scanned limit was exceeded' };
  client.on(StartQueryExecutionCommand).resolves({ QueryExecutionId: 'q' });
  client
    .on(BatchGetQueryExecutionCommand)
    .resolvesOnce({ UnprocessedQueryExecutionIds: [{ QueryExecutionId: 'q' }] })
    .resolves({ QueryExecutions: [{ QueryExecutionId: 'q', Status, Statistics: { DataScannedInBytes: 2 ** 30 } }] });
  const usage = { queries: 0, scannedBytes: 0, billedBytes: 0 };
  const row = new Athena(new Aws(), {}).row(new Aws(), 'SELECT 1', usage).finally(() => client.restore());
  await expect(row).rejects.toThrow('Bytes scanned limit was exceeded');
  expect(usage).toEqual({ queries: 1, scannedBytes: 2 ** 30, billedBytes: 2 ** 30 });
});

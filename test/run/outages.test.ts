import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { StopSignal } from '../../src/aws/deadline.ts';
import { Pacer } from '../../src/aws/pacer.ts';
import { listPage } from '../../src/aws/s3.ts';
import { tableLocation } from '../../src/tables/table.ts';
import { useLake } from '../support/harness.ts';
import { probe, well } from './support.ts';

const { sandbox, table, run } = await useLake();
const SLOW_DOWN = { error: 'SlowDown', status: 503 };
const listing = probe(async (table, { aws }) => {
  for (let page = 0; page < 2; page++) await listPage(aws, tableLocation(table), {});
  return well(table);
});

function addTables(count, bucketFor) {
  for (let at = 0; at < count; at++) {
    const name = `t${String(at).padStart(3, '0')}`;
    table([], ['a'], { name: `db.${name}`, location: `s3://${bucketFor(at)}/${name}/` });
  }
}

it.each([
  ['a throttled bucket', 'bad', SLOW_DOWN],
  ['a bucket that hangs', 'bad', { hang: true }],
  ['throttled prefixes', 'lake', SLOW_DOWN],
  ['prefixes that hang', 'lake', { hang: true }],
])('finishes the other tables before any is given up for %s', async (_, bucket, fault) => {
  // Every third run of 50 names is bad, so wherever the run starts, bad tables could fill all its slots.
  const isBad = (at) => at % 150 < 50;
  addTables(300, (at) => (isBad(at) ? bucket : 'lake'));
  sandbox.intercept(({ service, input }) =>
    service === 's3' && isBad(Number(input.Prefix.slice(1, 4))) ? fault : undefined,
  );
  const ended = [];
  const controller = new AbortController();
  const finished = ({ status }) => ended.push(status) === 200 && controller.abort();
  const progress = { begin() {}, partitions() {}, finished };
  await run(listing, { tables: 'db.*' }, { signal: controller.signal, progress });
  expect(ended.slice(0, 200)).toEqual(Array(200).fill('unchanged'));
});

it('fails the rest of a bucket that is down after two attempts each, with the cause', async () => {
  addTables(600, () => 'bad');
  sandbox.intercept(({ service }) => (service === 's3' ? { error: 'InternalError', status: 500 } : undefined));
  const { tables, done } = await run(listing, { tables: 'db.*' });
  expect(done).toBe(true);
  expect(tables).toMatchObject(Array(600).fill({ status: 'failed', reason: expect.stringContaining('InternalError') }));
  const attempts = tables.map(({ table }) =>
    sandbox.calls.filter(({ input }) => input.Prefix === `${table.slice(3)}/`),
  );
  expect(attempts.filter(({ length }) => length === 2).length).toBeGreaterThan(250);
});

it('still does the good tables of a bucket that it took to be down', async () => {
  addTables(20, () => 'lake');
  const isGood = (prefix) => /[05]\/$/.test(prefix);
  sandbox.intercept(({ service, input }) => (service === 's3' && !isGood(input.Prefix) ? { hang: true } : undefined));
  const { tables } = await run(listing, { tables: 'db.*' }, { aws: { requestTimeoutMs: 700 } });
  expect(tables.filter(({ status }) => status === 'unchanged')).toHaveLength(4);
});

it("lets an item's one call pass another's thousands", async () => {
  const pacer = new Pacer();
  const stop = new StopSignal(() => false);
  const order = [];
  const send = async (caller) => {
    const slot = await pacer.acquire({ caller, stop, retry: false });
    order.push(caller.name);
    await nextTurn();
    slot.release('failed');
  };
  const huge = { name: 'huge' };
  await Promise.all([...Array.from({ length: 2000 }, () => send(huge)), send({ name: 'small' })]);
  expect(order).toHaveLength(2001);
  expect(order.indexOf('small')).toBe(33);
});

import { afterAll, beforeEach, expect, it, vi } from 'vitest';
import * as z from 'zod';
import { Aws } from '../../src/aws/aws.ts';
import { sync } from '../../src/commands/sync.ts';
import { openStateStore } from '../../src/state/store.ts';
import { useLake } from '../support/harness.ts';

const { sandbox, table, run } = await useLake();
const aws = new Aws({ endpoint: sandbox.endpoint });
afterAll(() => aws.close());
beforeEach(() => {
  vi.unstubAllEnvs();
  sandbox.s3.createBucket('state');
});

const store = openStateStore({ state: 's3://state/u/' });
const COUNT = { key: 'count', schema: z.number() };
const FILE = 's3://state/u/count.json';
const addOne = () => store.update(aws, COUNT, (count = 0) => count + 1);
const failOnce = (action, fault) => {
  const faults = [fault];
  sandbox.intercept((call) => (call.action === action ? faults.pop() : undefined));
};

it('counts every one of racing updates', async () => {
  expect(await Promise.all(Array.from({ length: 6 }, addOne))).toEqual(Array(6).fill(undefined));
  expect(await store.read(aws, COUNT)).toBe(6);
  expect(sandbox.count('s3', 'PutObject')).toBeGreaterThan(6);
});

it.each([{ drop: 'after' }, { drop: 'before' }, { error: 'ConditionalRequestConflict' }])(
  'applies an update once after %o',
  async (fault) => {
    await addOne();
    failOnce('PutObject', fault);
    expect(await addOne()).toBeUndefined();
    expect(await store.read(aws, COUNT)).toBe(2);
  },
);

it('writes nothing for an equal value', async () => {
  await addOne();
  await store.update(aws, COUNT, () => 1);
  expect(sandbox.count('s3', 'PutObject')).toBe(1);
});

it.each(['', '{"version":1,', 'null', '{"version":1,"writers":[],"value":"x"}'])(
  'starts afresh on %j',
  async (text) => {
    sandbox.s3.put(FILE, text);
    expect(await store.read(aws, COUNT)).toBeUndefined();
    await addOne();
    expect(await store.read(aws, COUNT)).toBe(1);
  },
);

it('neither reads nor overwrites a later version', async () => {
  sandbox.s3.put(FILE, '{"version":2,"writers":[],"value":7}');
  expect(await store.read(aws, COUNT)).toBeUndefined();
  expect(await addOne()).toMatch(/later version/);
  expect(sandbox.count('s3', 'PutObject')).toBe(0);
});

it('remembers nothing when denied, and says why', async () => {
  sandbox.intercept(() => ({ error: 'AccessDenied' }));
  expect(await store.read(aws, COUNT)).toBeUndefined();
  expect(await addOne()).toMatch(/denied s3:PutObject/);
});

it('keeps a file across a lost reply, and never replaces one', async () => {
  failOnce('PutObject', { drop: 'after' });
  expect(await store.keep(aws, 'a', 'one')).toBe('s3://state/u/a');
  await expect(store.keep(aws, 'a', 'two')).rejects.toThrow(/did not confirm/);
});

it.each([
  ['state: s3://lake/t/_state', /overlaps db\.t/],
  ['state: s3://lake', /overlaps db\.t/],
  ['state: s3://lake/raw/s\nsources: {location: s3://lake/raw, database: raw}', /overlaps a source/],
])('refuses %j', async (config, message) => {
  table(['dt'], ['dt=2024-03-01/a']);
  await expect(run(sync, { tables: 'db.t' }, { config })).rejects.toThrow(message);
});

it('prefers the variable, and checks it', () => {
  vi.stubEnv('UNCRAWL_STATE', '/var/state');
  expect(() => openStateStore({ state: 's3://state/u/' })).toThrow(/UNCRAWL_STATE: expected an S3 folder/);
});

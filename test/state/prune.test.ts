import { beforeEach, expect, it } from 'vitest';
import { prune } from '../../src/commands/prune.ts';
import { addDays, datesFrom, definitionsIn } from '../doctor/support.ts';
import { useLake } from '../support/harness.ts';

const { sandbox, table, run, cli } = await useLake();
const STORE = { config: 'state: s3://state/u' };
const YES = { tables: 'db.t', yes: true };
const savedLines = () =>
  sandbox.s3.keys('s3://state/').flatMap((key) =>
    String(sandbox.s3.get(`s3://state/${key}`).bytes)
      .trim()
      .split('\n'),
  );

beforeEach(() => {
  sandbox.s3.createBucket('state');
  addDays(addDays(table(['dt']), datesFrom('2020-01-01', 30), null), datesFrom('2022-01-01', 90));
});

it('has each partition in the store before its delete, and the CLI restores them all from the URL', async () => {
  const before = definitionsIn(sandbox);
  const wasSaved = [];
  sandbox.intercept(({ input }) => {
    const saved = savedLines().map((line) => JSON.parse(line).PartitionInput.Values[0]);
    for (const { Values } of input.PartitionsToDelete ?? []) wasSaved.push(saved.includes(Values[0]));
  });
  const [{ savedTo }] = (await run(prune, YES, STORE)).tables;
  expect([savedTo, wasSaved]).toEqual(['s3://state/u/pruned/20240305T120000.000Z/', Array(30).fill(true)]);
  expect(await cli(['prune', '--restore', savedTo, '--yes'])).toMatchObject({ status: 0 });
  expect(definitionsIn(sandbox)).toEqual(before);
});

it('restores one file of the folder, and nothing from a URL that only starts like it', async () => {
  await run(prune, YES, STORE);
  const planned = async (restore) => (await run(prune, { restore })).tables[0].planned;
  const counts = await Promise.all(sandbox.s3.keys('s3://state/').map((key) => planned(`s3://state/${key}`)));
  expect(counts.sort((a, b) => a - b)).toEqual([5, 25]);
  await expect(planned('s3://state/u/pruned/2024')).rejects.toThrow(/^restore: .*holds no partitions/);
});

it.each([{ error: 'AccessDenied' }, { error: 'PreconditionFailed' }])('deletes nothing after %o', async (fault) => {
  sandbox.intercept(({ action }) => (action === 'PutObject' ? fault : undefined));
  expect((await run(prune, YES, STORE)).tables).toMatchObject([{ status: 'failed', deleted: 0 }]);
  expect(sandbox.count('glue', 'BatchDeletePartition')).toBe(0);
});

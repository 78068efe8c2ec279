import { afterAll, expect, it, vi } from 'vitest';
import { startLake } from '../../sandbox/engines/index.ts';
import { EVENT_FORMS, EventQueue } from '../../sandbox/s3-events.ts';
import { EVENTS } from '../events/support.ts';
import { configFile, driversFor, YMD } from '../support/harness.ts';

const { sandbox, trino, stop } = await startLake({ iceberg: false });
afterAll(stop);
const { table, cli } = driversFor(() => sandbox);
for (const [name, value] of Object.entries({ ...sandbox.env, UNCRAWL_CONFIG: configFile(EVENTS) }))
  vi.stubEnv(name, value);
afterAll(() => vi.unstubAllEnvs());
const { handler } = await import('../../dist/handlers/events.mjs');
const queue = new EventQueue(sandbox.s3);
const deliver = () => queue.deliver((event) => handler(event, { getRemainingTimeInMillis: () => 60_000 }));
const query = (t) => trino.query(`SELECT * FROM ${t.name} ORDER BY id`);

it.each(Object.keys(EVENT_FORMS))('returns a file in a new folder with no sync, by %s', async (form) => {
  const bucket = form.toLowerCase();
  const t = table(['run'], [], { name: `db.${bucket}`, location: `s3://${bucket}/t/` });
  if (form === 'EventBridgeConfiguration') await cli(['enable-events', bucket, '--yes']);
  else sandbox.s3.notifications.set(bucket, `<${form}/>`);
  t.write('run=10%3A00 a+b/part-0.csv', 'a\n');
  expect(await query(t)).toEqual([]);
  await deliver();
  expect(queue.messages).toEqual([]);
  expect(await query(t)).toEqual([['a', '10:00 a+b']]);
});

it('returns each row once where a writer registered the folder in its own spelling', async () => {
  const t = table(YMD, [], { name: 'db.respelt' });
  await cli(['enable-events', 'lake', '--yes']);
  for (const day of [4, 5]) t.write(`year=2024/month=03/day=0${day}/part-0.csv`, `${day}\n`);
  t.register(['2024', '3', '4'], 'year=2024/month=03/day=04/');
  await deliver();
  expect(await query(t)).toEqual([
    ['4', '2024', '3', '4'],
    ['5', '2024', '3', '5'],
  ]);
});

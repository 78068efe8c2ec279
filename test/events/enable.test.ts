import { expect, it } from 'vitest';
import { EventQueue } from '../../sandbox/s3-events.ts';
import { enableEvents } from '../../src/commands/enable-events.ts';
import { useHandlers } from '../handlers/lambda.ts';
import { clientsFor } from '../sandbox/clients.ts';
import { EVENTS } from './support.ts';

const { sandbox, table, run, cli, configure, events } = await useHandlers();
const { s3 } = clientsFor(sandbox.endpoint);
const Events = ['s3:ObjectCreated:*'];
const Filter = { Key: { FilterRules: [{ Name: 'Prefix', Value: 'a&b/dt%3D' }] } };
const OTHERS = {
  QueueConfigurations: [{ Id: 'q', QueueArn: 'arn:aws:sqs:us-east-1:123456789012:q', Events, Filter }],
  TopicConfigurations: [{ Id: 't', TopicArn: 'arn:aws:sns:us-east-1:123456789012:t', Events }],
  LambdaFunctionConfigurations: [
    { Id: 'f', LambdaFunctionArn: 'arn:aws:lambda:us-east-1:123456789012:function:f', Events },
  ],
};
const countPuts = () => sandbox.count('s3', 'PutBucketNotification');

it('plans, then turns delivery on once and keeps the other notifications', async () => {
  sandbox.s3.createBucket('lake');
  await s3.putBucketNotificationConfiguration({ Bucket: 'lake', NotificationConfiguration: OTHERS });
  sandbox.clearCalls();
  const plan = await cli(['enable-events', 's3://lake/']);
  expect(plan).toMatchObject({ status: 0, stdout: expect.stringMatching(/planned.*3 other notifications.*--yes/s) });
  expect(countPuts()).toBe(0);
  for (const status of ['changed', 'unchanged'])
    expect(await run(enableEvents, { buckets: 'lake', yes: true })).toMatchObject({ ok: true, tables: [{ status }] });
  expect(countPuts()).toBe(1);
  const { $metadata: _, ...stored } = await s3.getBucketNotificationConfiguration({ Bucket: 'lake' });
  expect(stored).toEqual({ ...OTHERS, EventBridgeConfiguration: {} });
});

it('writes nothing to a bucket whose notifications it could not read, and goes on with the others', async () => {
  for (const bucket of ['lake', 'pond']) sandbox.s3.createBucket(bucket);
  sandbox.intercept(({ action, input }) =>
    action === 'GetBucketNotification' && input.Bucket === 'lake' ? { error: 'AccessDenied' } : undefined,
  );
  const report = await run(enableEvents, { buckets: ['lake', 'pond'], yes: true });
  expect(report).toMatchObject({ ok: false, tables: [{ status: 'failed' }, { status: 'changed' }] });
  expect([...sandbox.s3.notifications.keys()]).toEqual(['pond']);
});

it.each([
  [{}, '', /set events: true/],
  [{}, EVENTS, /no partitioned table/],
  [{ buckets: 'lake-*' }, '', /one bucket/],
  [{ buckets: 'lake/raw' }, '', /without a path/],
])('refuses %j under "%s"', (input, config, message) =>
  expect(run(enableEvents, input, { config })).rejects.toThrow(message),
);

it("gets the events of the config's tables to the built function, whose failures stay queued", async () => {
  const [good, bad] = ['good', 'bad'].map((name) => table(['dt'], [], { name: `db.${name}` }));
  const queue = new EventQueue(sandbox.s3);
  configure(EVENTS);
  good.write('dt=2024-03-04/a');
  expect(queue.messages).toEqual([]);
  await run(enableEvents, { yes: true }, { config: EVENTS });
  for (const t of [good, bad]) t.write('dt=2024-03-05/a');
  sandbox.intercept(({ input }) => (input.TableName === 'bad' ? { error: 'AccessDeniedException' } : undefined));
  await queue.deliver(events);
  expect(Object.keys(good.partitions())).toEqual(['2024-03-05']);
  expect(queue.messages).toMatchObject([{ body: expect.stringContaining('bad/dt=2024-03-05/a') }]);
  await expect(events({ command: 'sync' })).rejects.toThrow(/Records.*SQS batch/);
});

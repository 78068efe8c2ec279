import { afterAll, expect, it } from 'vitest';
import { startMoto } from '../../sandbox/engines/index.ts';
import { tableInput } from '../../sandbox/fixtures.ts';
import { startSandbox } from '../../sandbox/index.ts';
import { EVENT_FORMS } from '../../sandbox/s3-events.ts';
import { readMessage } from '../../src/events/messages.ts';
import { clientsFor } from '../sandbox/clients.ts';
import { resourcesFor } from '../stack/template.ts';
import { driversFor } from '../support/harness.ts';
import { LAYOUT_FAMILIES, partitionsAt } from '../support/layout-families.ts';

const [moto, sandbox] = await Promise.all([startMoto(), startSandbox()]);
afterAll(() => Promise.all([moto.stop(), sandbox.close()]));
const HISTORY = ['2022-12-31T23:00Z', '2023-09-09T09:00Z', '2024-02-29T00:00Z', '2024-03-04T07:00Z'];

/** Builds the same lake through the SDK, runs the CLI on it, and reads the catalog back after each command. */
async function catalogsOn(server) {
  const { glue, s3 } = clientsFor(server.endpoint);
  await glue.createDatabase({ DatabaseInput: { Name: 'db' } });
  for (const family of LAYOUT_FAMILIES) {
    await glue.createTable({ DatabaseName: 'db', TableInput: tableInput(family.name, { keys: family.keys }) });
    for (const folder of Object.values(partitionsAt(family, HISTORY)))
      await s3.putObject({ Bucket: 'lake', Key: `${family.name}/${folder}a`, Body: 'row' });
  }
  const sync = ['sync', 'db.*', '--date', '2024-03-05'];
  const catalogs = [];
  for (const args of [
    ['backfill', 'db.*', '--from', '2023-01-01', '--to', '2024-02-29'],
    sync,
    ['backfill', 'db.*'],
    sync,
  ]) {
    const { status, stdout } = await driversFor(() => server).cli([...args, '--json']);
    expect(status, stdout).toBe(0);
    const partitions = [];
    for (const { name } of LAYOUT_FAMILIES) {
      const { Partitions } = await glue.getPartitions({ DatabaseName: 'db', TableName: name, MaxResults: 1000 });
      partitions.push(...Partitions.map(({ Values, StorageDescriptor }) => ({ Values, StorageDescriptor })));
    }
    catalogs.push({
      report: JSON.parse(stdout),
      partitions: partitions.sort((a, b) => (a.StorageDescriptor.Location < b.StorageDescriptor.Location ? -1 : 1)),
    });
  }
  return catalogs;
}

it('gives the same reports and catalog on moto as on the sandbox', async () => {
  sandbox.s3.createBucket('lake');
  await clientsFor(moto.endpoint).s3.createBucket({ Bucket: 'lake' });
  const expected = await catalogsOn(sandbox);
  expect(expected.map(({ partitions }) => partitions.length > 0)).toEqual([true, true, true, true]);
  expect(await catalogsOn(moto)).toEqual(expected);
});

/** Calls SQS or EventBridge on moto, which finds the service by the signature's scope and checks no more of it. */
async function callMoto(service, action, input) {
  const headers = {
    authorization: `AWS4-HMAC-SHA256 Credential=sandbox/20240305/us-east-1/${service}/aws4_request`,
    'content-type': 'application/x-amz-json-1.0',
    'x-amz-target': `${{ sqs: 'AmazonSQS', events: 'AWSEvents' }[service]}.${action}`,
  };
  const reply = await fetch(moto.endpoint, { method: 'POST', headers, body: JSON.stringify(input) });
  const text = await reply.text();
  expect(reply.ok, text).toBe(true);
  return JSON.parse(text || '{}');
}

const Events = ['s3:ObjectCreated:*'];
/** Each leads a bucket's events to a queue. */
const ROUTES = {
  async EventBridgeConfiguration(_, bucket, Arn) {
    const { EventsRule } = resourcesFor(
      `tables: { match: db.*, events: true }\nstack: { buckets: ${bucket}, eventPrefixes: t/ }`,
    );
    await callMoto('events', 'PutRule', { Name: bucket, EventPattern: JSON.stringify(EventsRule.EventPattern) });
    await callMoto('events', 'PutTargets', { Rule: bucket, Targets: [{ Id: 'queue', Arn }] });
    expect(await driversFor(() => moto).cli(['enable-events', bucket, '--yes'])).toMatchObject({ status: 0 });
  },
  QueueConfiguration: ({ s3 }, Bucket, QueueArn) =>
    s3.putBucketNotificationConfiguration({
      Bucket,
      NotificationConfiguration: { QueueConfigurations: [{ QueueArn, Events }] },
    }),
  async TopicConfiguration({ s3, sns }, Bucket, Endpoint) {
    const { TopicArn } = await sns.createTopic({ Name: Bucket });
    await sns.subscribe({ TopicArn, Protocol: 'sqs', Endpoint });
    await s3.putBucketNotificationConfiguration({
      Bucket,
      NotificationConfiguration: { TopicConfigurations: [{ TopicArn, Events }] },
    });
  },
};

it.each(Object.keys(EVENT_FORMS))(
  "reads the same object from moto's events as from the sandbox's, by %s",
  async (form) => {
    const clients = clientsFor(moto.endpoint);
    const object = { bucket: form.toLowerCase(), key: 't/ts=2024-03-05 10%3A00/é+b.csv', size: 3 };
    await clients.s3.createBucket({ Bucket: object.bucket });
    const { QueueUrl } = await callMoto('sqs', 'CreateQueue', { QueueName: object.bucket });
    await ROUTES[form](clients, object.bucket, `arn:aws:sqs:us-east-1:123456789012:${object.bucket}`);
    await clients.s3.putObject({ Bucket: object.bucket, Key: object.key, Body: 'row' });
    await clients.s3.deleteObject({ Bucket: object.bucket, Key: object.key });
    const { Messages } = await callMoto('sqs', 'ReceiveMessage', { QueueUrl, MaxNumberOfMessages: 10 });
    expect(Messages.flatMap(({ Body }) => readMessage(Body))).toEqual([object]);
    expect(readMessage(EVENT_FORMS[form](object))).toEqual([object]);
  },
);

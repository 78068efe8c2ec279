import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { CloudFormation } from '@aws-sdk/client-cloudformation';
import { CloudWatch } from '@aws-sdk/client-cloudwatch';
import { S3 } from '@aws-sdk/client-s3';
import { SNS } from '@aws-sdk/client-sns';
import { afterAll, expect, test } from 'vitest';
import { startMoto } from '../../sandbox/engines/moto.ts';
import { CLI, configFile, scratchFolder } from '../support/harness.ts';
import { exec } from './checkout.ts';

const { endpoint, env, stop } = await startMoto();
afterAll(stop);
const client = { endpoint, maxAttempts: 1 };
const cloudFormation = new CloudFormation(client);
const s3 = new S3({ ...client, forcePathStyle: true });
const sns = new SNS(client);
const StackName = 'uncrawl-prod';
const STACK = 'stack: { buckets: lake, alerts: { email: a@example.com } }';
const FIRST = `tables: db.*\n${STACK}`;
const SECOND = `tables: [db.*, { match: raw.*, events: true }]\n${STACK}`;

const stack = (yaml, ...args) =>
  exec(process.execPath, [CLI, 'stack', '--json', '--config', configFile(yaml), ...args], { env });

async function listFailedChecks(yaml) {
  const { stdout, output } = await stack(yaml, '--check', '--test-alert');
  expect(stdout, output).not.toBe('');
  return JSON.parse(stdout).checks.flatMap(({ check, ok }) => (ok ? [] : check));
}

/** Uploads what `stack --out` writes, and gives the request that deploys it. */
async function upload(yaml) {
  const out = scratchFolder();
  expect(await stack(yaml, '--out', out)).toMatchObject({ status: 0 });
  for (const name of readdirSync(out).filter((name) => name.includes('.')))
    await s3.putObject({ Bucket: 'code', Key: `uncrawl/${name}`, Body: readFileSync(join(out, name)) });
  return {
    StackName,
    TemplateURL: 'https://code.s3.amazonaws.com/uncrawl/template.json',
    Parameters: [{ ParameterKey: 'CodeBucket', ParameterValue: 'code' }],
    Capabilities: ['CAPABILITY_IAM'],
  };
}

async function describeStack(name) {
  const [{ StackStatus, Outputs = [] }] = (await cloudFormation.describeStacks({ StackName: name })).Stacks;
  return { StackStatus, ...Object.fromEntries(Outputs.map((each) => [each.OutputKey, each.OutputValue])) };
}

// moto's CloudFormation passes over schedules and subscriptions, so the check rightly misses those.
test('moto deploys, updates and removes the template, and the check follows it', async () => {
  await s3.createBucket({ Bucket: 'code' });
  const { StackId } = await cloudFormation.createStack(await upload(FIRST));
  const { StackStatus, AlertTopicArn: TopicArn } = await describeStack(StackName);
  expect(StackStatus).toBe('CREATE_COMPLETE');
  expect(await listFailedChecks(FIRST)).toEqual(['schedules', 'subscribers']);
  await sns.subscribe({ TopicArn, Protocol: 'email', Endpoint: 'a@example.com' });
  expect(await listFailedChecks(SECOND)).toEqual(['config', 'schedules', 'events', 'rights']);

  await cloudFormation.updateStack(await upload(SECOND));
  const updated = await describeStack(StackName);
  expect(updated.StackStatus).toBe('UPDATE_COMPLETE');
  expect(await listFailedChecks(SECOND)).toEqual(['schedules', 'events']);
  const Dimensions = [{ Name: 'QueueName', Value: updated.EventsQueueArn.split(':').at(-1) }];
  await new CloudWatch(client).putMetricData({
    Namespace: 'AWS/SQS',
    MetricData: [
      { MetricName: 'NumberOfMessagesSent', Dimensions, Value: 3, Timestamp: new Date(Date.now() - 60_000) },
    ],
  });
  expect(await listFailedChecks(SECOND)).toEqual(['schedules']);

  await cloudFormation.deleteStack({ StackName });
  expect((await describeStack(StackId)).StackStatus).toBe('DELETE_COMPLETE');
  expect((await sns.listTopics({})).Topics).toEqual([]);
  expect(await stack(SECOND, '--check')).toMatchObject({ status: 1, output: expect.stringMatching(/does not exist/) });
});

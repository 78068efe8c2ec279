import { createHash } from 'node:crypto';
import type { Config } from '../src/config/schema.ts';
import { UsageError } from '../src/errors.ts';
import { printable } from '../src/text.ts';
import {
  allowService,
  arnOf,
  denyPlainHttp,
  FROM_THIS_ACCOUNT,
  policy,
  type Resource,
  type Resources,
  ref,
  sub,
  type Value,
} from './cloudformation.ts';
import { ALERTED } from './state-machine.ts';

const CONSOLE = 'https://<region>.console.aws.amazon.com';
const FOURTEEN_DAYS = 14 * 86_400;

/** The services that publish. EventBridge gives SNS and KMS no source account to check. */
const publishers = (actions: string[], resource: Value) => [
  allowService('cloudwatch.amazonaws.com', actions, resource, FROM_THIS_ACCOUNT),
  allowService('events.amazonaws.com', actions, resource),
];

const NEW_TOPIC: Resources = {
  // Alarms and rules cannot publish to a topic under the AWS-managed key, whose policy cannot be changed.
  AlertKey: {
    Type: 'AWS::KMS::Key',
    Properties: {
      Description: sub('Encrypts the alerts of ${AWS::StackName}'),
      EnableKeyRotation: true,
      KeyPolicy: policy([
        {
          Effect: 'Allow',
          Principal: { AWS: sub('arn:${AWS::Partition}:iam::${AWS::AccountId}:root') },
          Action: 'kms:*',
          Resource: '*',
        },
        ...publishers(['kms:GenerateDataKey*', 'kms:Decrypt'], '*'),
      ]),
    },
  },
  AlertTopic: { Type: 'AWS::SNS::Topic', Properties: { DisplayName: 'uncrawl', KmsMasterKeyId: ref('AlertKey') } },
  AlertTopicPolicy: {
    Type: 'AWS::SNS::TopicPolicy',
    Properties: {
      Topics: [ref('AlertTopic')],
      // SNS refuses statements without distinct ids.
      PolicyDocument: policy(
        publishers(['sns:Publish'], ref('AlertTopic')).map((statement, at) => ({
          Sid: `Publisher${at}`,
          ...statement,
        })),
      ),
    },
  },
};

const inPartition = (name: string) => ({ 'Fn::Equals': [ref('AWS::Partition'), name] });
export const CONDITIONS = { InChina: inPartition('aws-cn'), InGovCloud: inPartition('aws-us-gov') };

/** `text` with its link to the console of the stack's own partition. */
function linkToOwnConsole(text: string): Value {
  const at = (host: string): string => text.replace(CONSOLE, `https://${host}`);
  const elsewhere = { 'Fn::If': ['InGovCloud', at('console.amazonaws-us-gov.com'), text] };
  return { 'Fn::If': ['InChina', at('console.amazonaws.cn'), elsewhere] };
}

/** A rule that publishes `lines` as plain text, with each `<name>` taken from the event by `paths`. */
const rule = (topic: Value, Description: string, EventPattern: object, paths: object, lines: string[]): Resource => ({
  Type: 'AWS::Events::Rule',
  Properties: {
    Description,
    EventPattern,
    Targets: [
      {
        Id: 'alerts',
        Arn: topic,
        DeadLetterConfig: { Arn: arnOf('UndeliveredQueue') },
        InputTransformer: {
          InputPathsMap: { region: '$.region', time: '$.time', ...paths },
          InputTemplate: linkToOwnConsole(lines.map((line) => `"${line}"`).join('\n')),
        },
      },
    ],
  },
});

// EventBridge does not escape what it puts in a template, so an error message with a quote would lose the alert.
const glueJobRule = (topic: Value): Resource =>
  rule(
    topic,
    'Alerts on any Glue job that fails, times out or is stopped',
    {
      source: ['aws.glue'],
      'detail-type': ['Glue Job State Change'],
      detail: { state: ['FAILED', 'TIMEOUT', 'STOPPED'] },
    },
    { job: '$.detail.jobName', run: '$.detail.jobRunId', state: '$.detail.state' },
    [
      'The Glue job <job> ended as <state> at <time>, so the tables that it writes may be late or incomplete.',
      `Its error and logs: ${CONSOLE}/gluestudio/home?region=<region>#/job/<job>/run/<run>`,
    ],
  );

const stateMachineRule = (topic: Value): Resource =>
  rule(
    topic,
    'Alerts on an execution that ended without sending its own alert',
    {
      source: ['aws.states'],
      'detail-type': ['Step Functions Execution Status Change'],
      detail: {
        stateMachineArn: [ref('StateMachine')],
        $or: [
          { status: ['TIMED_OUT', 'ABORTED'] },
          { status: ['FAILED'], error: [{ 'anything-but': [ALERTED] }, { exists: false }] },
        ],
      },
    },
    { name: '$.detail.name', execution: '$.detail.executionArn', status: '$.detail.status' },
    [
      'The uncrawl execution <name> ended as <status> at <time>, so some tables may not have been reached.',
      'Start it again with the same input; nothing is written twice.',
      `What happened: ${CONSOLE}/states/home?region=<region>#/v2/executions/details/<execution>`,
    ],
  );

/** SNS allows an address one subscription. One that is under `email` has no filter, and so hears everything. */
function subscribeEmails({ stack, tables = [] }: Config, TopicArn: Value): Resources {
  const { email = [], owners = {} } = stack?.alerts ?? {};
  const idle = Object.keys(owners).find((name) => !tables.some(({ owner }) => owner === name));
  if (idle !== undefined)
    throw new UsageError(printable(`stack.alerts.owners.${idle}: no entry under tables has this owner.`));
  const resources: Resources = {};
  for (const Endpoint of [...email, ...Object.values(owners).flat()]) {
    const owner = Object.keys(owners).filter((name) => owners[name]?.includes(Endpoint));
    const FilterPolicy = email.includes(Endpoint) ? undefined : { owner };
    // An id that follows the address keeps its confirmation when the lists change.
    resources[`Email${createHash('sha256').update(Endpoint).digest('hex').slice(0, 12)}`] = {
      Type: 'AWS::SNS::Subscription',
      Properties: { TopicArn, Protocol: 'email', Endpoint, FilterPolicy },
    };
  }
  return resources;
}

/** The one topic, what EventBridge sends to it, and the queue for events that could not be delivered. */
export function alertsOf(config: Config): { topic: Value; keys: Value[]; resources: Resources } {
  const { topic: own, glueJobs = true } = config.stack?.alerts ?? {};
  const topic = own ?? ref('AlertTopic');
  const rules = { StateMachineRule: stateMachineRule(topic), ...(glueJobs && { GlueJobRule: glueJobRule(topic) }) };
  const queue = arnOf('UndeliveredQueue');
  const fromRules = { ArnEquals: { 'aws:SourceArn': Object.keys(rules).map(arnOf) } };
  return {
    topic,
    keys: own ? [] : [arnOf('AlertKey')],
    resources: {
      ...(!own && NEW_TOPIC),
      ...subscribeEmails(config, topic),
      ...rules,
      UndeliveredQueue: {
        Type: 'AWS::SQS::Queue',
        Properties: { MessageRetentionPeriod: FOURTEEN_DAYS, SqsManagedSseEnabled: true },
      },
      UndeliveredQueuePolicy: {
        Type: 'AWS::SQS::QueuePolicy',
        Properties: {
          Queues: [ref('UndeliveredQueue')],
          PolicyDocument: policy([
            allowService('events.amazonaws.com', ['sqs:SendMessage'], queue, fromRules),
            denyPlainHttp('sqs:*', [queue]),
          ]),
        },
      },
    },
  };
}

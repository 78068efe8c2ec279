import type { Config } from '../src/config/schema.ts';
import { listEventPatterns } from '../src/config/settings.ts';
import { UsageError } from '../src/errors.ts';
import { thousands } from '../src/text.ts';
import {
  allowService,
  arnOf,
  denyPlainHttp,
  EVENTS_FUNCTION,
  FROM_THIS_ACCOUNT,
  plainText,
  policy,
  type Resources,
  ref,
  regionalArn,
  s3Arn,
} from './cloudformation.ts';

export const EVENTS_TIMEOUT_SECONDS = 60;
const BATCH_WINDOW_SECONDS = 5;
const MAX_BATCH_SIZE = 1000;
const MAX_RECEIVES = 5;
/** The least that Lambda takes. The functions share the account's Glue rate with Athena. */
const EVENTS_CONCURRENCY = 2;
const MAX_PATTERN_LENGTH = 2048;
const DAY_SECONDS = 86_400;

export const hasEvents = (config: Config): boolean => listEventPatterns(config).length > 0;

/** A bus takes few rules with wildcards, so a prefix is used where it does as well. */
function matchBucket(name: string): string | object {
  if (!name.includes('*')) return name;
  return name.indexOf('*') === name.length - 1
    ? { prefix: name.slice(0, -1) }
    : { wildcard: name.replace(/\*+/g, '*') };
}

function buildPattern(buckets: string[], prefixes: string[]): object {
  const key = prefixes.map((prefix) => ({ prefix: plainText('stack.eventPrefixes', prefix) }));
  const pattern = {
    source: ['aws.s3'],
    'detail-type': ['Object Created'],
    detail: { bucket: { name: buckets.map(matchBucket) }, ...(key.length > 0 && { object: { key } }) },
  };
  if (JSON.stringify(pattern).length <= MAX_PATTERN_LENGTH) return pattern;
  throw new UsageError(
    `stack.buckets and stack.eventPrefixes pass EventBridge's limit of ${thousands(MAX_PATTERN_LENGTH)} characters a rule. Cover several with one, such as acme-lake-* or raw/.`,
  );
}

/** The way from S3 to the events function. No bucket's notifications are part of it. */
export function eventResources(config: Config, buckets: string[]): Resources {
  const queue = arnOf('EventsQueue');
  const send = (service: string, condition: object) =>
    allowService(`${service}.amazonaws.com`, ['sqs:SendMessage'], queue, condition);
  return {
    EventsRule: {
      Type: 'AWS::Events::Rule',
      Properties: {
        Description: "Queues the new objects of the tables' buckets",
        EventPattern: buildPattern(buckets, config.stack?.eventPrefixes ?? []),
        Targets: [{ Id: 'queue', Arn: queue }],
      },
    },
    EventsQueue: {
      Type: 'AWS::SQS::Queue',
      Properties: {
        MessageRetentionPeriod: 4 * DAY_SECONDS,
        SqsManagedSseEnabled: true,
        // As AWS advises, so that a throttled batch can be tried again before it is due elsewhere.
        VisibilityTimeout: 6 * EVENTS_TIMEOUT_SECONDS + BATCH_WINDOW_SECONDS,
        RedrivePolicy: { deadLetterTargetArn: arnOf('EventsDeadLetterQueue'), maxReceiveCount: MAX_RECEIVES },
      },
    },
    EventsDeadLetterQueue: {
      Type: 'AWS::SQS::Queue',
      Properties: { MessageRetentionPeriod: 14 * DAY_SECONDS, SqsManagedSseEnabled: true },
    },
    EventsQueuePolicy: {
      Type: 'AWS::SQS::QueuePolicy',
      Properties: {
        Queues: [ref('EventsQueue')],
        PolicyDocument: policy([
          send('events', { ArnEquals: { 'aws:SourceArn': arnOf('EventsRule') } }),
          send('s3', { ...FROM_THIS_ACCOUNT, ArnLike: { 'aws:SourceArn': buckets.map(s3Arn) } }),
          send('sns', { ArnLike: { 'aws:SourceArn': regionalArn('sns', '*') } }),
          denyPlainHttp('sqs:*', [queue]),
        ]),
      },
    },
    EventsMapping: {
      Type: 'AWS::Lambda::EventSourceMapping',
      Properties: {
        EventSourceArn: queue,
        FunctionName: ref(EVENTS_FUNCTION),
        BatchSize: MAX_BATCH_SIZE,
        MaximumBatchingWindowInSeconds: BATCH_WINDOW_SECONDS,
        FunctionResponseTypes: ['ReportBatchItemFailures'],
        ScalingConfig: { MaximumConcurrency: EVENTS_CONCURRENCY },
      },
    },
  };
}

import { describe, expect, test } from 'vitest';
import { resourcesFor } from './template.ts';

const withStack = (settings) => `tables: { match: db.*, events: true }\nstack: { ${settings} }`;
const listEventResources = (yaml) => Object.keys(resourcesFor(yaml)).filter((id) => id.startsWith('Events'));

test.each(['db.*', '{ match: db.*, events: false }', '{ match: db.*, events: true, skip: true }'])(
  'there is no queue for tables: %s',
  (tables) => expect(listEventResources(`tables: ${tables}`)).toEqual(['EventsRole']),
);

describe('with events: true', () => {
  test('failed messages come back alone, and are given up loudly within the hour', () => {
    const resources = resourcesFor(withStack('buckets: lake'));
    const { EventsRule, EventsQueue, EventsDeadLetterQueue, EventsMapping, EventsDeadLetterAlarm } = resources;
    expect(EventsRule.Targets).toMatchObject([{ Arn: EventsMapping.EventSourceArn }]);
    expect(EventsMapping.FunctionResponseTypes).toEqual(['ReportBatchItemFailures']);
    expect(EventsQueue.RedrivePolicy.deadLetterTargetArn).toBe('EventsDeadLetterQueue.Arn');
    expect(EventsQueue.VisibilityTimeout * EventsQueue.RedrivePolicy.maxReceiveCount).toBeLessThan(3600);
    expect(EventsDeadLetterQueue.MessageRetentionPeriod).toBeGreaterThan(EventsQueue.MessageRetentionPeriod);
    expect(EventsDeadLetterAlarm.Dimensions).toEqual([{ Name: 'QueueName', Value: 'EventsDeadLetterQueue.QueueName' }]);
    expect(JSON.stringify(resources)).not.toMatch(/NotificationConfiguration|BucketNotification/);
  });

  test('the rule takes the new objects of the buckets and prefixes', () => {
    const yaml = withStack('buckets: [lake, acme-*, logs-*-eu], eventPrefixes: [raw/, dt=]');
    expect(resourcesFor(yaml).EventsRule.EventPattern).toEqual({
      source: ['aws.s3'],
      'detail-type': ['Object Created'],
      detail: {
        bucket: { name: ['lake', { prefix: 'acme-' }, { wildcard: 'logs-*-eu' }] },
        object: { key: [{ prefix: 'raw/' }, { prefix: 'dt=' }] },
      },
    });
  });

  test.each([
    ['s3://lake/raw/', /without its bucket/],
    ['/raw/', /the start of a key/],
    ['raw/*', /eventPrefixes: .* \*/],
    [`[${Array.from({ length: 100 }, (_, at) => `warehouse/${at}/`)}]`, /limit of 2,048/],
  ])('a prefix that would match nothing or not deploy is refused: %#', (prefixes, message) => {
    expect(() => resourcesFor(withStack(`buckets: lake, eventPrefixes: ${prefixes}`))).toThrow(message);
  });
});

import { expect, test } from 'vitest';
import { stackOf } from '../../infra/stack.ts';
import { parseConfig } from '../../src/config/load.ts';
import { BASIC, resolved, resourcesFor } from './template.ts';

test('the state bucket outlasts the stack, and no current object in it expires', () => {
  const { state, resources } = resolved(stackOf(parseConfig(BASIC)));
  const { DeletionPolicy, Properties } = resources.Resources.StateBucket;
  expect([state, DeletionPolicy]).toEqual(['s3://state/', 'RetainExceptOnCreate']);
  expect(Properties.LifecycleConfiguration.Rules).toEqual([
    { Status: 'Enabled', NoncurrentVersionExpiration: { NoncurrentDays: 30 } },
  ]);
});

test("the config's own store takes the bucket's place, and is all that may be written", () => {
  const { StateBucket, PartitionsRole } = resourcesFor(`${BASIC}state: s3://lake/memory`);
  const denial = PartitionsRole.Policies[0].PolicyDocument.Statement.find(({ Effect }) => Effect === 'Deny');
  expect([StateBucket, denial.NotResource]).toEqual([undefined, ['arn:aws:s3:::lake/memory/*']]);
  expect(() => resourcesFor(`${BASIC}state: s3://lake`)).toThrow(/^state: .*anywhere in lake/);
});

test('each address has one subscription, filtered unless it hears everything', () => {
  const yaml = (owners) => `tables: [{match: db.a, owner: ingest}, {match: db.b, owner: sales}]
stack: { alerts: { email: all@x.io, owners: ${owners} } }`;
  const subscriptions = Object.values(
    resourcesFor(yaml('{ingest: [all@x.io, both@x.io], sales: [both@x.io, s@x.io]}')),
  );
  expect(subscriptions.flatMap(({ Endpoint, FilterPolicy }) => (Endpoint ? [[Endpoint, FilterPolicy]] : []))).toEqual([
    ['all@x.io', undefined],
    ['both@x.io', { owner: ['ingest', 'sales'] }],
    ['s@x.io', { owner: ['sales'] }],
  ]);
  expect(() => resourcesFor(yaml('{Ingest: a@x.io}'))).toThrow(/owners\.Ingest: no entry/);
});

test('an alarm watches the budget of bytes scanned', () => {
  expect(resourcesFor(`${BASIC}athena: {scanBudgetGb: 3}`).ScanBudgetAlarm).toMatchObject({
    MetricName: 'BytesScanned',
    Threshold: 3 * 2 ** 30,
  });
});

import { expect, test } from 'vitest';
import { listStatements } from '../../infra/policies.ts';
import { stackOf } from '../../infra/stack.ts';
import { parseConfig } from '../../src/config/load.ts';
import { arn, BASIC, resolved, resourcesFor } from './template.ts';

const templateFor = (yaml) => stackOf(parseConfig(yaml)).resources;

test('no alarm takes the name of another when the zones change', () => {
  const owners = {};
  for (const usual of ['UTC', 'Asia/Tokyo', 'Europe/Paris']) {
    const yaml = `timezone: ${usual}\ntables: [{ match: a.*, timezone: Asia/Tokyo }, { match: b.*, timezone: UTC }]`;
    for (const [id, { AlarmName }] of Object.entries(resourcesFor(yaml))) {
      if (!AlarmName) continue;
      owners[AlarmName] ??= id;
      expect(id).toBe(owners[AlarmName]);
    }
  }
  expect(Object.values(owners)).toEqual(expect.arrayContaining(['SyncMissedAlarm', 'SyncAsiaTokyoMissedAlarm']));
});

test('a new stack waits a whole window before it says that a run is missing', () => {
  const { WarmUpConfiguration, Period, EvaluationPeriods } = resourcesFor(BASIC).SyncMissedAlarm;
  expect(WarmUpConfiguration).toEqual({ WarmUpPeriodDurationInMinutes: (Period * EvaluationPeriods) / 60 });
});

test.each([
  ['asia/kolkata', 'Asia/Kolkata'],
  ['ASIA/HO_CHI_MINH', 'Asia/Ho_Chi_Minh'],
  ['europe/kyiv', 'Europe/Kyiv'],
  ['africa/dar_es_salaam', 'Africa/Dar_es_Salaam'],
  ['us/eastern', 'America/New_York'],
])('Scheduler gets %s as %s', (given, zone) => {
  const { SyncSchedule, ...rest } = resourcesFor(`timezone: ${given}\ntables: { match: a.*, timezone: ${zone} }`);
  expect(SyncSchedule.ScheduleExpressionTimezone).toBe(zone);
  expect(Object.keys(rest).filter((id) => /^Sync.+Schedule$/.test(id))).toEqual([]);
});

test.each([28, 60, 200])("%i databases with long names are all granted, within IAM's limits", (count) => {
  const names = Array.from({ length: count }, (_, at) => `acme_analytics_production_curated_layer_${at}`);
  const resources = resolved(templateFor(`tables: [${names.map((name) => `${name}.*`)}]`).Resources);
  for (const { Properties } of Object.values(resources)) {
    expect(JSON.stringify(Properties.PolicyDocument ?? '').length).toBeLessThanOrEqual(6144);
    expect(JSON.stringify(Properties.Policies?.[0].PolicyDocument ?? '').length).toBeLessThanOrEqual(10_240);
  }
  const { Resources } = templateFor(`tables: [${names.map((name) => `${name}.*`)}]`);
  for (const role of ['PartitionsRole', 'FreshnessRole', 'EventsRole']) {
    const statements = resolved(listStatements(Resources, role));
    const readable = statements.filter(({ Action }) => Action.includes('glue:GetPartitions'));
    expect(readable.flatMap(({ Resource }) => Resource)).toEqual([
      arn('glue', 'catalog'),
      ...names.flatMap((name) => [arn('glue', `database/${name}`), arn('glue', `table/${name}/*`)]),
    ]);
    expect(statements.map(({ Sid }) => Sid)).toContain('NeverWriteData');
  }
});

test("a link in an alert leads to the console of the stack's partition", () => {
  const { Conditions, Resources } = templateFor(BASIC);
  const choose = (value, partition) => {
    const [condition, ifSo, ifNot] = value['Fn::If'] ?? [];
    if (!condition) return value;
    return choose(Conditions[condition]['Fn::Equals'][1] === partition ? ifSo : ifNot, partition);
  };
  for (const id of ['GlueJobRule', 'StateMachineRule']) {
    const { InputTemplate } = Resources[id].Properties.Targets[0].InputTransformer;
    expect(
      ['aws', 'aws-cn', 'aws-us-gov'].map((each) => /https:..([^/]+)/.exec(choose(InputTemplate, each))[1]),
    ).toEqual(['<region>.console.aws.amazon.com', 'console.amazonaws.cn', 'console.amazonaws-us-gov.com']);
  }
});

test.each(['PartitionsRole', 'FreshnessRole', 'EventsRole'])('%s may read the config in S3', (role) => {
  const { Resources } = templateFor(`${BASIC}  config: s3://settings/a/uncrawl.yml`);
  expect(resolved(listStatements(Resources, role))).toContainEqual(
    expect.objectContaining({ Action: ['s3:GetObject'], Resource: ['arn:aws:s3:::settings/a/uncrawl.yml'] }),
  );
});

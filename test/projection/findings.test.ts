import { describe, expect, it } from 'vitest';
import { doctor } from '../../src/commands/doctor.ts';
import { NOW, useLake } from '../support/harness.ts';

const { table, run } = await useLake();

const KEYS = ['region', 'year', 'month'];
const HEALTHY = {
  'projection.enabled': 'true',
  'projection.region.type': 'enum',
  'projection.region.values': 'eu-west-1,eu-west-2',
  'projection.year.type': 'integer',
  'projection.year.range': '2020,2030',
  'projection.month.type': 'integer',
  'projection.month.range': '1,12',
  'projection.month.digits': '2',
  'storage.location.template': 's3://lake/t/${region}/${year}/${month}',
};
const dated = (range, format = 'yyyy') => ({
  'projection.year.type': 'date',
  'projection.year.format': format,
  'projection.year.range': range,
  'projection.year.interval': '1',
  'projection.year.interval.unit': 'YEARS',
});

/** Doctor's findings about the projection. Each of `partitions` is its values, its location and whether it has data. */
async function findings(changes, { base = HEALTHY, config = '', now = NOW, partitions = [], withLayout = true } = {}) {
  const parameters = Object.fromEntries(Object.entries({ ...base, ...changes }).filter(([, value]) => value));
  const t = table(KEYS, ['eu-west-2/2023/03/a'], { parameters });
  for (const [values, location, hasData] of partitions) {
    t.register(values, location);
    if (hasData) t.write(`${location.replace(/\/?$/, '/')}a`);
  }
  const settings = ['match: db.t', withLayout && 'layout: "{region}/{year:yyyy}/{month:MM}"', config].filter(Boolean);
  const report = await run(doctor, {}, { now, config: `tables: [{ ${settings.join(', ')} }]` });
  return report.tables[0].findings.filter(({ kind }) => kind.startsWith('projection-'));
}

describe('the check of a projection', () => {
  it.each([
    ['a healthy projection', {}, {}],
    ['a healthy projection that the config expects', {}, { config: 'projection: { expected: true }' }],
    ['a table without a projection', { owner: 'x' }, { base: {} }],
    ['a projection that was switched off on purpose', { 'projection.enabled': 'false' }, {}],
    ['an open date range', dated('2020,NOW'), {}],
    ['a range that ends in 91 days', { 'projection.year.range': '2020,2024' }, { now: new Date('2024-10-02') }],
    [
      'an empty partition out of range',
      {},
      { partitions: [[['eu-west-1', '2019', '01'], 's3://lake/t/eu-west-1/2019/01/']] },
    ],
    [
      'a partition that it reaches',
      {},
      { partitions: [[['eu-west-1', '2024', '01'], 's3a://lake/t/eu-west-1/2024/01', true]], withLayout: false },
    ],
    [
      'a partition made ahead',
      dated('2020,NOW'),
      { partitions: [[['eu-west-1', '2025', '01'], 's3://lake/t/eu-west-1/2025/01']], withLayout: false },
    ],
  ])('is quiet about %s', async (_, changes, options) => {
    expect(await findings(changes, options)).toEqual([]);
  });

  it.each([
    ['misspelt', { 'projection.enabled': '', 'projection.enable': 'true' }, {}, 'did you mean "projection.enabled"'],
    ['misspelt', { 'projection.day.type': 'integer' }, {}, 'projection.day.type'],
    ['invalid', { 'projection.enabled': '' }, {}, 'projection.enabled is not true'],
    ['invalid', { 'projection.month.type': '' }, {}, 'projection.month.type is missing'],
    ['invalid', { 'projection.year.type': 'enum' }, {}, 'projection.year.values is missing'],
    ['invalid', { 'projection.year.range': '2020-2030' }, {}, 'two values with a comma'],
    ['invalid', { 'projection.year.range': '2020,NOW' }, {}, 'whole numbers'],
    ['invalid', { 'storage.location.template': 's3://lake/t/${region}/${year}/${}' }, {}, 'lacks ${month}'],
    ['invalid', dated('2020,NOW', 'YYYY'), {}, 'year of the week'],
    ['invalid', dated('2020-01-01,NOW'), {}, "neither in the key's format"],
    ['invalid', { ...dated('2020,NOW'), 'projection.year.interval.unit': '' }, {}, 'interval.unit is missing'],
    ['unchecked', dated('2020-Jan,NOW', 'yyyy-MMM'), {}, 'does not evaluate MMM'],
    ['expired', { 'projection.year.range': '2020,2023' }, {}, 'ran out after 2023-12-31'],
    ['expired', { 'projection.year.range': '2020,2023' }, { withLayout: false }, 'ran out after 2023-12-31'],
    ['expired', { 'projection.year.type': 'enum', 'projection.year.values': '2023,2022' }, {}, 'after 2023-12-31'],
    ['expired', dated('2020,2023'), {}, 'ran out after 2023-12-31'],
    ['expiring', { 'projection.year.range': '2020,2024' }, { now: new Date('2024-10-04') }, 'after 2024-12-31'],
    ['unreachable', { 'projection.region.values': 'eu-west-1, eu-west-2' }, {}, 'the space is part of the value'],
    ['unreachable', { 'projection.region.values': 'eu-west-1' }, {}, 'lacks "eu-west-2"'],
    ['unreachable', { 'projection.month.digits': '' }, {}, 'digits makes it "3", not "03"'],
    ['unreachable', { 'projection.year.range': '2024,2030' }, {}, 'range does not give "2023"'],
    ['unreachable', { 'storage.location.template': '' }, {}, 'is not like s3://lake/t/region='],
    [
      'unreachable',
      {},
      { partitions: [[['eu-west-1', '2020', '01'], 's3://archive/2020/', true]] },
      's3://archive/2020/',
    ],
    ['erased', {}, { base: {}, config: 'projection: { expected: true }' }, 'the config expects'],
    ['erased', { 'uncrawl.projected': 'v=1' }, { base: {} }, 'uncrawl project db.t --yes'],
  ])('finds projection-%s in %j', async (kind, changes, options, text) => {
    const found = await findings(changes, options);
    expect(found.map(({ kind }) => kind)).toEqual([`projection-${kind}`]);
    expect(found.flatMap(({ problem, examples, mend }) => [problem, ...examples, mend]).join('\n')).toContain(text);
  });

  it('says that a range which has yet to run out hides nothing', async () => {
    const expiring = { 'projection.year.range': '2020,2024' };
    expect(await findings(expiring, { now: new Date('2024-12-31T23:00Z') })).toMatchObject([{ hidesData: false }]);
    expect(await findings(expiring, { now: new Date('2025-01-01T00:00Z') })).toMatchObject([{ hidesData: true }]);
  });
});

import { describe, expect, it } from 'vitest';
import { backfill } from '../../src/commands/backfill.ts';
import { doctor } from '../../src/commands/doctor.ts';
import { project } from '../../src/commands/project.ts';
import { sync } from '../../src/commands/sync.ts';
import { learnLayout } from '../../src/layout/learn/learn.ts';
import { formatFolder, formatValues, readFolder, readValues } from '../../src/layout/partition-id.ts';
import { layoutFromTemplate, printTemplate } from '../../src/layout/template.ts';
import { configWith, stock } from '../projection/support.ts';
import { daysFrom, useLake, YMD } from '../support/harness.ts';

const { sandbox, table, run } = await useLake();
const one = async (command, input = {}, environment = {}) =>
  (await run(command, { tables: ['db.t'], ...input }, environment)).tables[0];
const seconds = (y, m, d, h = 0) => Date.UTC(y, m - 1, d, h) / 1000;

describe('learning', () => {
  const TIMES = [
    ['2023', '12', '31', '23', '00'],
    ['2024', '01', '02', '03', '15'],
    ['2024', '02', '29', '10', '05'],
  ];

  it.each([
    [
      'y={y:yyyy}/m={m:M}/dt={dt:yyyy-MM-dd}',
      'y m dt',
      ([y, m, d]) => [`y=${y}/m=${+m}/dt=${y}-${m}-${d}/`, y, `${+m}`, `${y}-${m}-${d}`],
    ],
    [
      '{partition_0:yyyy}/{partition_1:MM}/{partition_2:yyyy-MM-dd}',
      'partition_0 partition_1 partition_2',
      ([y, m, d]) => [`${y}/${m}/${y}-${m}-${d}/`, y, m, `${y}-${m}-${d}`],
    ],
    [
      'month={month:yyyy-MM}/day={day:yyyy-MM-dd}',
      'month day',
      ([y, m, d]) => [`month=${y}-${m}/day=${y}-${m}-${d}/`, `${y}-${m}`, `${y}-${m}-${d}`],
    ],
    [
      '{year:yyyy}/{month:MM}/{day:dd}{dt:|yyyy-MM-dd}',
      'year month day dt:date',
      ([y, m, d]) => [`${y}/${m}/${d}/`, y, m, d, `${y}-${m}-${d}`],
    ],
    [
      'dt={dt:yyyy-MM-dd}{year:|yyyy}{month:|MM}',
      'year month dt',
      ([y, m, d]) => [`dt=${y}-${m}-${d}/`, y, m, `${y}-${m}-${d}`],
    ],
    [
      'dt={dt:yyyy-MM-dd}{ms:|epochMillis(day)}',
      'dt ms:bigint',
      ([y, m, d]) => [`dt=${y}-${m}-${d}/`, `${y}-${m}-${d}`, `${seconds(y, m, d)}000`],
    ],
    ['t={t:epochSeconds(hour)}', 't', ([y, m, d, h]) => [`t=${seconds(y, m, d, h)}/`, `${seconds(y, m, d, h)}`]],
    ['{at:yyyy/MM/dd/HH/mm}', 'at', (time) => [`${time.join('/')}/`, time.join('/')]],
    [
      "ts={ts:yyyy-MM-dd HH'%3A'mm'%3A00'}",
      'ts:timestamp',
      ([y, m, d, h, min]) => [`ts=${y}-${m}-${d} ${h}%3A${min}%3A00/`, `${y}-${m}-${d} ${h}:${min}:00`],
    ],
    // Dates that agree only so far, and numbers that are no dates.
    [
      'dt={dt:yyyy-MM-dd}/due={due}',
      'dt due',
      ([y, m, d]) => [`dt=${y}-${m}-${d}/due=${y}-${m}-${d}/`, `${y}-${m}-${d}`, `${y}-${m}-${d}`],
    ],
    [
      'dt={dt:yyyy-MM-dd}/loaded={loaded}',
      'dt loaded',
      (time) => {
        const [day, minute] = [time.slice(0, 3).join('-'), time.join('-')];
        return [`dt=${day}/loaded=${minute}/`, day, minute];
      },
    ],
    [
      'year={year}/dt={dt:yyyy-MM-dd}',
      'year dt',
      ([y, m, d]) => [`year=2024/dt=${y}-${m}-${d}/`, '2024', `${y}-${m}-${d}`],
    ],
    [
      'fiscal_year={fiscal_year}/dt={dt:yyyy-MM-dd}',
      'fiscal_year dt',
      ([y, m, d]) => [`fiscal_year=${y}/dt=${y}-${m}-${d}/`, y, `${y}-${m}-${d}`],
    ],
    ['account={account}', 'account', (time) => [`account=${time.join('')}/`, time.join('')]],
  ])('finds %s', (template, names, partition) => {
    const keys = names.split(' ').map((key) => ({ name: key.split(':')[0], type: key.split(':')[1] ?? 'string' }));
    const partitions = TIMES.map(partition).map(([folder, ...values]) => ({ folder, values }));
    const learnt = learnLayout({ name: 't', keys, partitions, folders: { followed: [], passed: [] } });
    expect(printTemplate(learnt)).toBe(template);
    const layout = layoutFromTemplate(keys, template);
    for (const { folder, values } of partitions) {
      expect(formatValues(layout, readFolder(layout, folder))).toEqual(values);
      expect(formatFolder(layout, readValues(layout, values))).toBe(folder);
    }
  });
});

describe('a date stated twice', () => {
  const keys = ['import_year', 'import_month', 'import_day', 'import_date'];
  const folder = ([y, m, d]) => `import_year=${y}/import_month=${m}/import_day=${d}/import_date=${y}${m}${d}/`;
  const files = daysFrom('2024-02-25', 9).map((day) => `${folder(day)}a`);

  it('is one date, which is created ahead and not projected', async () => {
    const t = table(keys, files);
    await one(sync);
    expect(Object.values(t.partitions())).toEqual(daysFrom('2024-02-25', 10).map(folder));
    expect((await one(project, { yes: true })).reason).toContain('states its date twice');
  });

  it('loses no folder in which the two differ', async () => {
    const t = table(keys, files);
    await one(sync);
    const late = 'import_year=2024/import_month=03/import_day=01/import_date=20240304/';
    t.write(`${late}a`);
    expect((await one(sync)).reason).toContain(late);
    const layout = keys.map((key) => `${key}={${key}}`).join('/');
    expect((await one(sync, {}, { config: configWith(`layout: "${layout}"`) })).reason).toBeUndefined();
    expect(t.partitions()['2024,03,01,20240304']).toBe(late);
  });
});

it.each([
  ['quarter', '2024-03-29', ['1,2024-03-29']],
  ['quarter', '2024-04-01', []],
  ['week', '2024-03-29', []],
])('creates ahead on a %s key only what it knows, on %s', async (key, today, ahead) => {
  const days = daysFrom(new Date(Date.parse(today) - 5 * 86_400_000).toISOString(), 5).map((day) => day.join('-'));
  const t = table(
    [key, 'dt'],
    days.map((dt) => `${key}=1/dt=${dt}/a`),
  );
  await one(sync, {}, { now: new Date(today) });
  expect(Object.keys(t.partitions()).slice(days.length)).toEqual(ahead);
});

describe('a key with no folder', () => {
  const keys = [...YMD, 'hour', 'partition_time'].map((key) => `${key}:${key.includes('_') ? 'bigint' : 'int'}`);
  const hours = (day, count, shift = 0) =>
    Object.fromEntries(
      Array.from({ length: count }, (_, hour) => [
        `2024,3,${day},${hour},${seconds(2024, 3, day, hour) + shift}`,
        `year=2024/month=03/day=0${day}/hour=${String(hour).padStart(2, '0')}/`,
      ]),
    );

  it('gets the value that the partitions show', async () => {
    const t = stock(table(keys), hours(4, 20));
    for (const folder of Object.values(hours(4, 24))) t.write(`${folder}a`);
    expect((await one(sync)).reason).toBeUndefined();
    expect(t.partitions()).toEqual({ ...hours(4, 24), ...hours(5, 24), ...hours(6, 24) });
    expect((await one(doctor)).reason).toBeUndefined();
    expect((await one(project)).reason).toContain('partition_time has no folder');
  });

  it('gets a suggestion that works, where only folders show the rest', async () => {
    const t = table(keys);
    for (const folder of Object.values(hours(4, 3))) t.write(`${folder}a`);
    const [, layout] = /starting from (layout: ".*")/.exec((await one(sync)).reason);
    expect((await one(sync, {}, { config: configWith(layout) })).reason).toBeUndefined();
    expect(t.partitions()[`2024,03,04,02,${seconds(2024, 3, 4, 2)}`]).toBe('year=2024/month=03/day=04/hour=02/');
  });

  it('gets no suggestion that the partitions contradict', async () => {
    const t = stock(table(keys), hours(4, 20, 3600));
    const { reason } = await one(sync);
    expect(reason).toContain('No template was found that fits its partitions');
    expect(reason).not.toContain('layout:');
    expect(t.partitions()).toEqual(hours(4, 20, 3600));
  });
});

describe("a table's own projection", () => {
  const projected = (format, range, unit, files) =>
    table(['at'], files, {
      parameters: {
        'projection.enabled': 'true',
        'projection.at.type': 'date',
        'projection.at.format': format,
        'projection.at.range': range,
        'projection.at.interval': '1',
        'projection.at.interval.unit': unit,
        'storage.location.template': 's3://lake/t/${at}',
      },
    });

  it.each([
    ['yyyy/MM/dd/HH/mm', '2021/01/01/00/00,NOW', 'minutes', ['2024/03/04/10/00/a', '2024/03/05/11/35/a']],
    ['yyyy/MM/dd/HH/mm', '2024/01/01/00/00,NOW', 'minutes', ['2024/03/04/10/00/a']],
    ['dd-MM-yyyy', '01-01-2024,NOW', 'DAYS', ['03-02-2024/a', '04-03-2024/a']],
    ['MM/dd/yyyy', '01/01/2024,NOW', 'DAYS', ['03/02/2024/a', '02/03/2024/a']],
  ])('shows the layout %s from %s', async (format, range, unit, files) => {
    const t = projected(format, range, unit, files);
    expect(await one(sync)).toMatchObject({ status: 'unchanged', layout: `{at:${format}}` });
    expect((await one(doctor)).reason).toBeUndefined();
    const { 'storage.location.template': _, ...kept } = t.definition().Parameters;
    expect((await one(project, { emit: 'sql' })).properties).toMatchObject(kept);
  });
});

it('registers minutes as they come, in a date range too, and creates none ahead', async () => {
  const values = ['2024-03-04-23-45', '2024-03-05-00-00', '2024-03-05-10-15'];
  const t = table(
    ['dt'],
    values.map((value) => `dt=${value}/a`),
  );
  await one(backfill, { from: '2024-03-04', to: '2024-03-04' });
  expect(Object.keys(t.partitions())).toEqual(values.slice(0, 1));
  const filled = await one(backfill, { from: '2024-03-04', to: '2024-03-04', includeEmpty: true });
  expect(filled).toMatchObject({ status: 'failed', created: 0, reason: expect.stringContaining('which minutes') });
  expect((await one(sync)).notes).toContain('Nothing is created ahead, as it is partitioned by the minute.');
  expect(Object.keys(t.partitions())).toEqual(values);
  await one(project, { yes: true });
  expect(t.definition().Parameters).toMatchObject({
    'projection.dt.format': 'yyyy-MM-dd-HH-mm',
    'projection.dt.interval.unit': 'MINUTES',
  });
});

it('reads escaped UTF-8, and reports partitions that misread it until they are dropped', async () => {
  const folder = (dt) => `city=S%C3%A3o%20Paulo/dt=${dt}/`;
  const days = ['2024-01-01', '2024-01-02', '2024-01-03', '2024-01-04'];
  const t = table(['city', 'dt'], [`${folder(days[3])}a`]);
  stock(t, Object.fromEntries(days.slice(0, 3).map((dt) => [`SÃ£o Paulo,${dt}`, folder(dt)])));
  expect((await one(sync)).findings).toMatchObject([{ kind: 'garbled-values', count: 3, hidesData: true }]);
  for (const dt of days.slice(0, 3)) sandbox.glue.storedTable('db', 't').partitions.delete(['SÃ£o Paulo', dt]);
  expect((await one(sync)).reason).toBeUndefined();
  expect(t.partitions()).toEqual(Object.fromEntries(days.map((dt) => [`São Paulo,${dt}`, folder(dt)])));
});

describe('a fixed sub-folder', () => {
  const days = daysFrom('2023-12-12', 20);
  const folder = ([y, m, d], name) => `${y}/${+m}/${+d}/${name}/`;
  const snapshots = () =>
    stock(table(['dt']), Object.fromEntries(days.map((day) => [day.join('-'), folder(day, 'Snapshot')])));
  const now = new Date('2024-01-02T12:00:00Z');

  it("has another dataset beside it, and does not lend its values the folder's padding", async () => {
    const t = snapshots();
    for (const day of days.filter((_, at) => at % 3 === 1)) t.write(`${folder(day, 'History')}a`);
    t.write('2024/1/1/Snapshot/a');
    const { reason, notes } = await one(sync, {}, { now });
    expect(reason).toBeUndefined();
    expect(notes).toEqual([expect.stringContaining('7 folders not read, as another dataset')]);
    expect(t.partitions()).toMatchObject({ '2024-01-01': '2024/1/1/Snapshot/', '2024-01-02': '2024/1/2/Snapshot/' });
  });

  it.each([
    ['began later', days.slice(10)],
    ['came once', days.slice(0, 1)],
    ['took its place', daysFrom('2024-01-01', 2)],
  ])('fails for a sibling that %s', async (_, when) => {
    const t = snapshots();
    for (const day of when) t.write(`${folder(day, 'v2')}a`);
    expect((await one(sync, {}, { now })).findings).toMatchObject([
      { kind: 'unexplained-folders', count: when.length },
    ]);
  });
});

import { describe, expect, it } from 'vitest';
import { doctor } from '../../src/commands/doctor.ts';
import { listPartitions } from '../simulation/oracle.ts';
import { daysFrom, fill, hiveFolder, YMD } from '../support/harness.ts';
import { asRows, dates, denyRepairs, HIDES_DATA, OK, repoint, setDescriptor, unpad, useTable } from './support.ts';

const { sandbox, table, runOn, syncOn, misread, empty, writes } = await useTable();
const register = true;
const TODAY = ['2026', '03', '10'];
const MOVED = 's3://lake/moved/';
const paddedTable = () => fill(table(YMD), daysFrom('2026-03-01', 9), { register });
const definitionOf = (t, values) => listPartitions(sandbox, t).find(({ id }) => id === values.join())?.definition;

function loadAsSpark(t, day) {
  fill(t, [day]);
  t.register(unpad(day), hiveFolder(YMD, day));
}

/** What happens after today's partition was created ahead, and goes wrong unless that partition changes. */
const MISHAPS = [
  ['its data lands in another spelling', (t) => fill(t, [unpad(TODAY)])],
  ['a writer registers its folder too', (t) => loadAsSpark(t, TODAY)],
  [
    "the table's location changes",
    (t) => {
      setDescriptor(t, { Location: MOVED });
      t.write(`${MOVED}${hiveFolder(YMD, TODAY)}a`);
    },
  ],
];

describe('a partition that sync created ahead', () => {
  it('is marked, and one for a folder with data is not', async () => {
    fill(table(['dt']), asRows(['2026-03-08', '2026-03-09']));
    await syncOn('2026-03-10');
    const marked = sandbox.glue
      .partitions('db', 't')
      .filter(({ Parameters }) => /uncrawl/.test(JSON.stringify(Parameters)));
    expect(marked.map(({ Values }) => Values)).toEqual([['2026-03-10']]);
  });

  it.each(MISHAPS)('is repaired by the next sync when %s', async (_, mishap) => {
    const t = paddedTable();
    await syncOn('2026-03-10T00:05');
    mishap(t);
    expect(misread(t)).toHaveLength(1);
    expect(await syncOn('2026-03-11T00:05')).toMatchObject({ status: 'changed', findings: [] });
    expect(misread(t, '2026-03-11', ['s3://lake/'])).toEqual([]);
    sandbox.clearCalls();
    expect(await syncOn('2026-03-11T00:05')).toMatchObject({ status: 'unchanged' });
    expect(writes()).toEqual([]);
  });

  it.each(MISHAPS)('is left as it is by a dry run when %s', async (_, mishap) => {
    const t = paddedTable();
    await syncOn('2026-03-10T00:05');
    mishap(t);
    sandbox.clearCalls();
    expect((await syncOn('2026-03-10', { dryRun: true })).status).not.toBe('unchanged');
    expect(writes()).toEqual([]);
  });

  it("gives way to a writer's own, whose spelling sync then follows", async () => {
    const t = table(YMD);
    const days = daysFrom('2026-03-10', 60);
    for (const [index, day] of days.entries()) {
      expect(await syncOn(`${day.join('-')}T00:05`)).toMatchObject({ status: OK });
      expect(misread(t)).toEqual([]);
      loadAsSpark(t, day);
      if (index > 0) expect(misread(t)).toEqual([]);
    }
    expect(t.partitions()).toEqual(Object.fromEntries(days.map((day) => [unpad(day), hiveFolder(YMD, day)])));
  });

  it('lies where the data will land once a writer has dropped its padding', async () => {
    const t = fill(table(YMD), daysFrom('2026-02-01', 28), { register });
    for (const [index, day] of daysFrom('2026-03-01', 14).entries()) {
      expect(await syncOn(`${day.join('-')}T00:05`)).toMatchObject({ status: OK });
      expect(misread(t)).toEqual([]);
      fill(t, [unpad(day)]);
      if (index > 0) expect(misread(t)).toEqual([]);
    }
  });

  it('is pointed at bare folders when the Hive guess for an empty table was wrong', async () => {
    const t = table(YMD);
    await syncOn('2026-03-10T00:05');
    t.write('2026/03/10/a');
    expect(await syncOn('2026-03-11T00:05')).toMatchObject({ status: 'changed', findings: [] });
    expect(t.partitions()).toEqual({ '2026,03,10': '2026/03/10/', '2026,03,11': '2026/03/11/' });
  });

  it("moves with the table's location before its data lands, unless it has data", async () => {
    const t = fill(table(['dt', 'hour']), [['2026-03-09', '07']], { register });
    await syncOn('2026-03-10T00:05');
    fill(t, [['2026-03-10', '01']]);
    setDescriptor(t, { Location: MOVED });
    expect(await syncOn('2026-03-10T02:05')).toMatchObject({ status: 'changed', findings: [] });
    for (const hour of ['03', '23']) t.write(`${MOVED}dt=2026-03-10/hour=${hour}/a`);
    expect(misread(t, '2026-03-10', ['s3://lake/'])).toEqual([]);
  });

  it('is withdrawn if it is still empty a week after its period, and comes back with its data', async () => {
    const t = paddedTable();
    await syncOn('2026-03-10');
    await syncOn('2026-03-17');
    expect(empty(t)).toContain('2026,03,10');
    expect(await syncOn('2026-03-18')).toMatchObject({ status: 'changed', findings: [] });
    expect(empty(t)).toEqual(['2026,03,17', '2026,03,18']);
    fill(t, [TODAY]);
    await syncOn('2026-03-19');
    expect(misread(t)).toEqual([]);
  });

  it('stays for the whole of its month and a week more', async () => {
    const t = fill(table(['year', 'month']), [['2026', '02']], { register });
    await syncOn('2026-03-01');
    await syncOn('2026-04-07');
    expect(empty(t)).toEqual(['2026,03', '2026,04']);
    await syncOn('2026-04-09');
    expect(empty(t)).toEqual(['2026,04']);
  });

  it('is not withdrawn while its folder cannot be listed', async () => {
    const t = paddedTable();
    await syncOn('2026-03-10');
    fill(t, [TODAY]);
    sandbox.intercept(({ service }) => (service === 's3' ? { error: 'AccessDenied', status: 403 } : undefined));
    expect(await syncOn('2026-03-25')).toMatchObject({ status: 'failed' });
    expect(misread(t)).toEqual([]);
  });

  it('is not lost when its data lands just before it is withdrawn', async () => {
    const t = paddedTable();
    await syncOn('2026-03-10');
    sandbox.intercept(({ action }) => void (action === 'BatchDeletePartition' && fill(t, [TODAY])));
    await syncOn('2026-03-25');
    expect(sandbox.count('glue', 'BatchDeletePartition')).toBe(1);
    expect(misread(t)).toEqual([]);
  });

  it('is not pointed away from its data at a second spelling', async () => {
    const t = paddedTable();
    await syncOn('2026-03-10');
    fill(t, [TODAY, unpad(TODAY)]);
    expect(await syncOn('2026-03-11')).toMatchObject({ status: 'failed', findings: HIDES_DATA });
    expect(misread(t)).toEqual(['s3://lake/t/year=2026/month=3/day=10/a']);
  });
});

describe("anyone else's partition", () => {
  const byWriter = (t) => t.register(TODAY, hiveFolder(YMD, TODAY));

  it.each(MISHAPS)('stays as it is, and the table fails, when %s', async (_, mishap) => {
    const t = paddedTable();
    byWriter(t);
    const before = definitionOf(t, TODAY);
    await syncOn('2026-03-10');
    mishap(t);
    for (const today of ['2026-03-11', '2026-03-25']) {
      expect(await syncOn(today)).toMatchObject({ status: 'failed', findings: HIDES_DATA });
      expect(definitionOf(t, TODAY)).toBe(before);
    }
  });

  it('is never withdrawn', async () => {
    const t = paddedTable();
    byWriter(t);
    expect(await syncOn('2026-06-01')).toMatchObject({ status: OK });
    expect(empty(t)).toContain('2026,03,10');
  });

  it.each([
    ['an empty folder elsewhere', 's3://lake/staging/', () => {}],
    ['an empty folder of the same name elsewhere', `s3://lake/staging/${hiveFolder(YMD, TODAY)}`, () => {}],
    ['another spelling of its folder', 's3://lake/t/year=2026/month=3/day=10/', () => {}],
    ['nothing, while data lands in its folder', 's3://lake/staging/', (t) => fill(t, [TODAY])],
    ["another day's folder", 's3://lake/t/year=2026/month=03/day=09/', () => {}],
  ])('includes one created ahead that a user pointed at %s', async (_, location, then) => {
    const t = paddedTable();
    await syncOn('2026-03-10');
    repoint(sandbox, TODAY, location);
    const before = definitionOf(t, TODAY);
    then(t);
    for (const today of ['2026-03-10', '2026-03-11', '2026-03-25']) {
      const { status } = await syncOn(today);
      expect(definitionOf(t, TODAY)).toBe(before);
      expect(status === 'failed').toBe(misread(t).length > 0);
    }
  });
});

describe('without the rights to update and delete', () => {
  it.each(MISHAPS)('the table fails with the command that repairs it when %s', async (_, mishap) => {
    const t = paddedTable();
    const allow = denyRepairs(sandbox);
    await syncOn('2026-03-10T00:05');
    mishap(t);
    t.write(`${t.definition().StorageDescriptor.Location}year=2026/month=01/day=20/a`);
    for (const today of ['2026-03-11', '2026-03-12']) {
      const report = await syncOn(today);
      expect(report).toMatchObject({ status: 'failed', reason: expect.stringContaining('uncrawl doctor db.t --fix') });
      expect(report.findings).toContainEqual(
        expect.objectContaining({ hidesData: true, mend: expect.stringContaining('uncrawl doctor db.t --fix') }),
      );
      expect(misread(t)).toEqual([expect.stringContaining('day=10/')]);
    }
    allow();
    await runOn(doctor, '2026-03-12', { fix: true, yes: true });
    expect(misread(t)).toEqual([]);
    denyRepairs(sandbox);
    expect(await syncOn('2026-03-12')).toMatchObject({ status: OK, findings: [] });
  });

  it('a table that needs no repair is ok', async () => {
    const t = paddedTable();
    denyRepairs(sandbox);
    for (const day of daysFrom('2026-03-10', 12)) {
      expect(await syncOn(day.join('-'))).toMatchObject({ status: 'changed', findings: [] });
      fill(t, [day]);
    }
  });
});

describe('doctor --fix, on the unmarked partitions that 0.1.0 created ahead,', () => {
  it.each(MISHAPS)('plans, and with --yes repairs, when %s', async (_, mishap) => {
    const t = paddedTable();
    t.register(TODAY, hiveFolder(YMD, TODAY));
    mishap(t);
    const { findings } = await syncOn('2026-03-11');
    expect(findings).toMatchObject([{ hidesData: true, mend: expect.stringContaining('uncrawl doctor db.t --fix') }]);
    sandbox.clearCalls();
    await runOn(doctor, '2026-03-11', { fix: true });
    expect(writes()).toEqual([]);
    expect(await runOn(doctor, '2026-03-11', { fix: true, yes: true })).toMatchObject({ findings: [] });
    expect(misread(t, '2026-03-11', ['s3://lake/'])).toEqual([]);
    expect(await syncOn('2026-03-11')).toMatchObject({ status: OK });
  });

  it("removes weeks of twins and keeps the writer's, so that no more are made", async () => {
    const t = table(YMD);
    const days = daysFrom('2026-01-09', 60);
    for (const day of days) {
      t.register(day, hiveFolder(YMD, day));
      loadAsSpark(t, day);
    }
    expect(misread(t)).toHaveLength(60);
    expect(await runOn(doctor, '2026-03-10', { fix: true, yes: true })).toMatchObject({ findings: [] });
    expect(Object.keys(t.partitions()).sort()).toEqual(days.map((day) => unpad(day).join()).sort());
    await syncOn('2026-03-10');
    loadAsSpark(t, TODAY);
    expect(misread(t)).toEqual([]);
  });

  it('points a guessed month at the folder where its data landed', async () => {
    const history = ['10', '11', '12'].map((month) => ['2025', month]);
    const t = fill(table(['year', 'month']), history, { register });
    t.register(['2026', '01'], 'year=2026/month=01/');
    fill(t, [['2026', '1']]);
    expect(await runOn(doctor, '2026-01-20', { fix: true, yes: true })).toMatchObject({ findings: [] });
    expect(misread(t)).toEqual([]);
  });

  it('does not point a partition away from data', async () => {
    const t = fill(table(['dt']), asRows(dates('2026-03-01', 9)), { register });
    t.write('s3://lake/older/a', 'row\n', { modified: new Date(0) });
    repoint(sandbox, ['2026-03-02'], 's3://lake/older/');
    expect(await runOn(doctor, '2026-03-10', { fix: true, yes: true })).toMatchObject({ findings: HIDES_DATA });
    expect(t.partitions()['2026-03-02']).toBe('s3://lake/older/');
  });
});

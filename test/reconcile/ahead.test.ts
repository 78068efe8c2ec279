import { describe, expect, it } from 'vitest';
import { daysFrom, fill, YMD } from '../support/harness.ts';
import { asRows, dates, OK, useTable } from './support.ts';

const { table, syncOn, misread, empty } = await useTable();
const register = true;
const HOURS = Array.from({ length: 24 }, (_, hour) => String(hour).padStart(2, '0'));
const cross = (firsts, seconds) => firsts.flatMap((first) => seconds.map((second) => [first, second].flat()));
const emptyOn = (t, day) => empty(t).filter((id) => id.includes(day));

describe('a table with only date keys', () => {
  it.each([
    ['daily', ['dt'], asRows(dates('2026-03-01', 9)), '2026-03-10'],
    ['long silent', ['dt'], asRows(dates('2025-03-01', 9)), '2026-03-10'],
    ['weekly', ['dt'], asRows(['2026-02-15', '2026-02-22', '2026-03-01', '2026-03-08']), '2026-03-10'],
    ['monthly', ['year', 'month'], cross(['2026'], ['01', '02']), '2026,03'],
    ['unpadded', YMD, cross([['2026', '3']], ['7', '8', '9']), '2026,3,10'],
  ])('gets the current period when %s', async (_, keys, history, current) => {
    const t = fill(table(keys), history, { register });
    expect(await syncOn('2026-03-10')).toMatchObject({ status: 'changed' });
    expect(empty(t)).toEqual([current]);
    fill(t, [current.split(',')]);
    expect(misread(t)).toEqual([]);
  });

  it('gets the hours that it usually fills', async () => {
    const rows = [...cross(dates('2026-02-08', 30), ['03', '15']), ['2026-03-04', '21']];
    const t = fill(table(['dt', 'hour']), rows, { register });
    await syncOn('2026-03-10T00:05');
    expect(emptyOn(t, '2026-03-10')).toEqual(['2026-03-10,03', '2026-03-10,15']);
    expect(empty(t).filter((id) => !/,(03|15)$/.test(id))).toEqual([]);
  });

  it('gets every hour while it has too little history to tell', async () => {
    const t = fill(table(['dt', 'hour']), cross(['2026-03-09'], ['03', '04']), { register });
    await syncOn('2026-03-10T00:05');
    expect(emptyOn(t, '2026-03-10')).toEqual(HOURS.map((hour) => `2026-03-10,${hour}`));
  });

  it('gets nothing under precreate: false', async () => {
    const t = fill(table(['dt']), asRows(dates('2026-03-01', 9)));
    await syncOn('2026-03-10', {}, 'precreate: false');
    expect([empty(t), misread(t)]).toEqual([[], []]);
  });

  it('is not taken for hourly because its daily folder names a time', async () => {
    const stamp = (day) => [`${day}-01-00`];
    const t = fill(table(['dt']), dates('2026-11-03', 54).map(stamp), { register });
    for (const today of dates('2026-12-27', 7)) {
      expect(await syncOn(`${today}T00:05`)).toMatchObject({ status: OK });
      fill(t, [stamp(today)]);
    }
    await syncOn('2027-01-02');
    expect(misread(t)).toEqual([]);
    expect(empty(t).length).toBeLessThanOrEqual(2);
  });
});

describe('a series', () => {
  it.each([[['tenant', 'dt']], [['dt', 'tenant']]])(
    'gets a partition only if it had data in most of its recent periods, under %j',
    async (keys) => {
      const feeds = {
        steady: dates('2026-02-08', 30),
        mostly: dates('2026-02-08', 30).filter((_, day) => day % 5 !== 2),
        weekly: dates('2026-02-09', 29).filter((_, day) => day % 7 === 0),
        once: ['2026-03-09'],
        stopped: dates('2026-01-01', 40),
      };
      const row = (tenant, day) => keys.map((key) => (key === 'dt' ? day : tenant));
      const rows = Object.entries(feeds).flatMap(([tenant, days]) => days.map((day) => row(tenant, day)));
      const t = fill(table(keys), rows, { register });
      await syncOn('2026-03-10');
      expect(empty(t)).toEqual(['mostly', 'steady'].map((tenant) => row(tenant, '2026-03-10').join()));
    },
  );

  it('is not kept alive by markers or by the partitions created for it', async () => {
    const t = fill(table(['tenant', 'dt']), cross(['acme', 'bolt'], dates('2026-02-01', 28)), { register });
    for (const today of dates('2026-03-01', 25)) {
      await syncOn(today);
      fill(t, [['acme', today]]);
      t.write(`tenant=bolt/dt=${today}/_SUCCESS`);
    }
    await syncOn('2026-03-26');
    expect(emptyOn(t, '2026-03-26')).toEqual(['acme,2026-03-26']);
  });

  it('gets nothing when it is a run id, though one run spans midnight', async () => {
    const runs = cross(dates('2026-03-03', 7), HOURS).map((values, run) => [...values, `run-${run * 7919}`]);
    const spanning = [
      ['2026-03-08', '23', 'run-long'],
      ['2026-03-09', '00', 'run-long'],
    ];
    const t = fill(table(['dt', 'hr', 'run_id']), [...runs, ...spanning]);
    expect(await syncOn('2026-03-10T00:05')).toMatchObject({ status: 'changed', created: 170 });
    expect([empty(t), misread(t)]).toEqual([[], []]);
  });

  it.each([
    ['of one day', ['2026-03-09,22', '2026-03-09,23']],
    ['of two days', ['2026-03-08,07', '2026-03-09,07']],
  ])('gets no flood when each of many tenants has two hours %s', async (_, hours) => {
    const tenants = Array.from({ length: 300 }, (_, tenant) => `t${tenant}`);
    const periods = hours.map((hour) => hour.split(','));
    const t = fill(table(['tenant', 'dt', 'hr']), cross(tenants, periods));
    expect(await syncOn('2026-03-10T00:05')).toMatchObject({ status: 'changed' });
    expect(misread(t)).toEqual([]);
    expect(empty(t).length).toBeLessThanOrEqual(600);
  });
});

describe('the spelling of a coming value', () => {
  it.each([
    ['month', ['year', 'month'], cross(['2025'], ['10', '11', '12']), '2026-01-01', ['2026', '1']],
    ['month', ['year', 'month'], cross(['2025'], ['10', '11', '12']), '2026-01-01', ['2026', '01']],
    ['day', YMD, daysFrom('2025-11-10', 21), '2025-12-01', ['2025', '12', '1']],
    ['hour', ['dt', 'hour'], cross(['2026-03-09'], ['22', '23']), '2026-03-10', ['2026-03-10', '7']],
  ])('is not guessed for a %s of which the table shows none below ten', async (_, keys, history, today, landing) => {
    const t = fill(table(keys), history, { register });
    expect(await syncOn(`${today}T00:05`)).toMatchObject({ status: OK });
    expect(empty(t).filter((id) => /,0?\d$/.test(id))).toEqual([]);
    fill(t, [landing]);
    expect(await syncOn(today)).toMatchObject({ status: 'changed', findings: [] });
    expect(misread(t)).toEqual([]);
  });

  it('needs no evidence where padding makes no difference', async () => {
    const t = fill(table(YMD), daysFrom('2025-11-10', 5), { register });
    await syncOn('2025-11-15');
    expect(empty(t)).toEqual(['2025,11,15']);
  });

  it('is the padded Hive guess for an empty table', async () => {
    const t = table(YMD);
    await syncOn('2026-03-05');
    expect(t.partitions()).toEqual({ '2026,03,05': 'year=2026/month=03/day=05/' });
  });
});

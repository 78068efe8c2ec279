import { describe, expect, it } from 'vitest';
import { parseConfig } from '../../src/config/load.ts';
import { hiveFolder, NOW, useLake } from '../support/harness.ts';
import { at, checksWith, DAY, HOUR, ymd } from './support.ts';

const { sandbox, table, run } = await useLake();
const { check } = checksWith(run);
const withSettings = (settings, rest = '') => ({ config: `tables: [{match: db.t, freshness: ${settings}, ${rest}}]` });

it.each([
  ['[{match: db.*, freshness: false}]', 'skipped'],
  ['[{match: db.*, freshness: {staleAfter: 1h}}, {match: db.t, freshness: off}]', 'skipped'],
  ['[{match: db.*, freshness: false}, {match: db.t, owner: a}]', 'skipped'],
  ['[{match: db.*, freshness: false}, {match: db.t, freshness: {staleAfter: 1h}}]', 'empty'],
  ['[{match: db.*, freshness: false}, {match: db.t, freshness: true}]', 'empty'],
])('under %s a table without data is %s', async (tables, status) => {
  table([]);
  expect(await check({}, { config: `tables: ${tables}` })).toMatchObject({ status });
});

describe('days', () => {
  const read = (days) => parseConfig(withSettings(`{days: ${days}}`).config).tables[0].freshness.days;

  it.each([
    ['Mon-Fri', [1, 2, 3, 4, 5]],
    ['saturday to Monday', [6, 0, 1]],
    ['"Mon, wed-thurs"', [1, 3, 4]],
    ['[Tue, Tue]', [2]],
  ])('reads %s', (text, days) => expect(read(text)).toEqual(days));

  it.each(['""', '[]', 'Mon-', 'M-F', '1-5', 'Mon-Wed-Fri'])('refuses %s', (text) =>
    expect(() => read(text)).toThrow(/days: expected days of the week/),
  );

  it.each([
    ['UTC', '2024-03-01T20:00Z', '2024-03-03T23:00:00Z', 4],
    ['UTC', '2024-03-01T20:00Z', '2024-03-04T07:00:00Z', 11],
    ['UTC', '2024-03-02T10:00Z', '2024-03-04T07:00:00Z', 7],
    ['UTC', '2024-02-19T07:00Z', '2024-03-04T07:00:00Z', 240],
    ['Asia/Tokyo', '2024-03-01T20:00Z', '2024-03-04T07:00:00Z', 16],
    // The clocks go forward on the Sunday.
    ['America/New_York', '2024-03-09T01:00Z', '2024-03-11T11:00:00Z', 11],
  ])('in %s counts from %s to %s as %d hours', async (zone, written, time, hours) => {
    table([]).write('a', 'x', at(written));
    const entry = await check({ time }, withSettings('{days: Mon-Fri}', `timezone: ${zone}`));
    expect(entry.ageSeconds).toBe(hours * 3600);
  });
});

describe('series by file time', () => {
  /** Each tenant gets a partition every `gap` days, the last of them `silent` days ago. */
  function plant(tenants, { files = 1, ...options } = {}) {
    const made = table(['tenant', 'dt'], [], options);
    for (const [tenant, { silent = 0, gap = 1, periods = 10 }] of Object.entries(tenants)) {
      for (let period = 0; period < periods; period++) {
        const time = NOW.getTime() - HOUR - (silent + period * gap) * DAY;
        const values = [tenant, ymd(time).join('-')];
        const folder = hiveFolder(['tenant', 'dt'], values);
        for (let file = 0; file < files; file++) made.write(`${folder}${file}`, 'x', at(time));
        if (!options.parameters) made.register(values, folder);
      }
    }
  }
  const TENANTS = { a: {}, b: { silent: 2 }, constructor: { silent: 5 } };
  const parameters = {
    'projection.enabled': 'true',
    'projection.tenant.type': 'injected',
    'projection.dt.type': 'date',
    'projection.dt.format': 'yyyy-MM-dd',
    'projection.dt.range': '2024-01-01,NOW',
  };

  it.each([{}, { files: 40 }, { parameters }])('names those that stopped, with no query: %#', async (options) => {
    plant(TENANTS, options);
    expect(await check({}, withSettings('{by: tenant}'))).toMatchObject({
      status: 'critical',
      series: 3,
      ageSeconds: 121 * 3600,
      watermark: '2024-03-05T11:00:00.000Z',
      reason: '2 of 3 series stopped, by their newest data file: tenant=b (2d 1h), tenant=constructor (5d 1h).',
    });
    expect(sandbox.count('athena')).toBe(0);
  });

  it('leaves out those that are retired', async () => {
    plant(TENANTS);
    const entry = await check({}, withSettings('{by: tenant, retired: [b, constructor]}'));
    expect(entry).toMatchObject({ status: 'fresh', series: 1, stoppedSeries: [] });
  });

  it('fails a name that is no key, and more series than it can keep', async () => {
    plant(Object.fromEntries(Array.from({ length: 2001 }, (_, n) => [`t${n}`, { periods: 1 }])));
    expect((await check({}, withSettings('{by: id}'))).reason).toMatch(/must be a partition key/);
    expect((await check({}, withSettings('{by: tenant}'))).reason).toMatch(/over 2,000 series/);
  });

  it('without `by`, notes only a series that broke its own rhythm', async () => {
    const calm = { weekly: { gap: 7, silent: 6 }, brief: { periods: 2, silent: 9 }, ended: { silent: 60 } };
    plant({ ...TENANTS, ...calm });
    const { status, notes } = await check();
    expect(status).toBe('fresh');
    expect(notes.at(-1)).toMatch(
      /^1 series came regularly and then stopped.*: tenant=constructor \(last 2024-02-29\)\.$/,
    );
  });
});

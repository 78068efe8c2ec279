import { createHash } from 'node:crypto';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { Aws } from '../../src/aws/aws.ts';
import { settingsFinder } from '../../src/config/settings.ts';
import { coarsen, isWithin } from '../../src/inventory/key-range.ts';
import { Listing } from '../../src/inventory/listing.ts';
import { Scan } from '../../src/inventory/scan.ts';
import { layoutFromTemplate } from '../../src/layout/template.ts';
import { buildTable } from '../../src/tables/table.ts';
import { useLake } from '../support/harness.ts';
import { fieldsAt } from '../support/layout-families.ts';

const { sandbox, table } = await useLake();
const aws = new Aws({ endpoint: sandbox.endpoint });
const [START, HOUR, DAY] = [Date.UTC(2021, 10, 20), 3_600_000, 86_400_000];

const SHAPES = {
  daily: {
    keys: ['t', 'y', 'm', 'd'],
    template: '{t}/{y:yyyy}/{m:M}/{d:d}',
    length: DAY,
    folder: (t, { y, M, d }) => `${t}/${y}/${M}/${d}/`,
  },
  hourly: {
    keys: ['y', 'm', 'd', 'h'],
    template: 'y={y:yyyy}/m={m:MM}/d={d:dd}/h={h:HH}',
    length: HOUR,
    folder: (_, { y, MM, dd, HH }) => `y=${y}/m=${MM}/d=${dd}/h=${HH}/`,
  },
  trailing: {
    keys: ['dt', 't'],
    template: 'dt={dt:yyyy-MM-dd}/t={t}',
    length: DAY,
    folder: (t, { y, MM, dd }) => `dt=${y}-${MM}-${dd}/t=${t}/`,
  },
  single: { keys: ['dt'], template: 'dt={dt:yyyy-M-d}', length: DAY, folder: (_, { y, M, d }) => `dt=${y}-${M}-${d}/` },
};
// Names that sort awkwardly around the slash, and differently in UTF-8 and UTF-16.
const TENANTS = ['a', 'a-b', 'a0', 'a.b', '\uff5e', '\u{1f600}'];

/** Writes a lake, and returns its partitions' times by folder, its scan and what the two plain listings cost. */
function plant({ shape, tenants, periods, files }) {
  sandbox.reset();
  const { keys, template, length, folder } = SHAPES[shape];
  const t = table(keys, ['_temporary/0/a']);
  const times = new Map();
  let objects = 1;
  for (const tenant of tenants) {
    for (let at = 0; at < periods; at++) {
      const path = folder(tenant, fieldsAt(START + at * length));
      if (times.has(path)) continue;
      times.set(path, START + at * length);
      for (let file = files(at); file > 0; file--, objects++) t.write(`${path}${file}`);
    }
  }
  const children = new Map();
  for (const path of times.keys()) {
    for (const { index } of `/${path}`.slice(0, -1).matchAll(/\//g)) {
      const parent = path.slice(0, index);
      children.set(parent, (children.get(parent) ?? new Set()).add(path.slice(index).split('/')[0]));
    }
  }
  const walk = [...children.values()].reduce((calls, names) => calls + Math.ceil(names.size / 1000), 0);
  const subject = buildTable('db', t.definition(), settingsFinder({}, {}));
  const scan = (range = {}, remaining = undefined) =>
    new Scan(
      { layout: layoutFromTemplate(subject.keys, template), listing: new Listing(aws, subject), range },
      remaining,
    );
  return { times, scan, cheaper: Math.min(walk, Math.ceil(objects / 1000)) };
}

const lakes = fc.record({
  shape: fc.constantFrom(...Object.keys(SHAPES)),
  tenants: fc.subarray(TENANTS, { minLength: 1 }),
  periods: fc.integer({ min: 1, max: 900 }),
  files: fc.tuple(fc.constantFrom(1, 2, 7), fc.constantFrom(1, 60, 1300), fc.integer({ min: 100, max: 400 })).map(
    ([usual, burst, every]) =>
      (at) =>
        at % every < (burst > 1000 ? 1 : 40) ? burst : usual,
  ),
});

it('finds every partition once, in the whole table, in a range, and when stopped and resumed', async () => {
  const property = fc.asyncProperty(lakes, fc.nat(400), fc.nat(400), fc.nat(5), async (lake, skip, days, chunks) => {
    const { times, scan } = plant(lake);
    expect((await scan().all()).sort()).toEqual([...times.keys()].sort());

    const unit = lake.shape === 'hourly' ? 20 : 1;
    const from = START + Math.floor(skip / unit) * DAY;
    const range = { from, until: from + (1 + Math.floor(days / unit)) * DAY };
    const inRange = [...times]
      .filter(([, time]) => time >= range.from && time < range.until)
      .map(([folder]) => folder)
      .sort();
    expect((await scan(range).all()).sort()).toEqual(inRange);

    const [stopped, early] = [scan(range), []];
    for await (const chunk of stopped.chunks()) if (early.push(chunk) > chunks) break;
    const later = await scan(range, stopped.remaining()).all();
    expect([...new Set([...early.flat(), ...later])].sort()).toEqual(inRange);
  });
  await fc.assert(property, { seed: 3, numRuns: 30 });
});

it.each([
  ['one page', 'hourly', 1, 400, () => 2],
  ['just over one page', 'daily', 1, 1001, () => 1],
  ['a few pages', 'daily', 3, 700, () => 1],
  ['many small partitions', 'hourly', 1, 9000, () => 2],
  ['a page a month', 'daily', 2, 700, () => 33],
  ['large partitions', 'daily', 1, 400, () => 200],
  ['one level of large partitions', 'single', 1, 300, () => 100],
  ['one level of small partitions', 'single', 1, 5000, () => 1],
  ['many values under each day', 'trailing', 6, 900, () => 3],
  ['a large first partition', 'hourly', 1, 6000, (at) => (at === 0 ? 5000 : 1)],
  ['a large partition at the start of each series', 'daily', 5, 130, (at) => (at === 0 ? 1300 : 1)],
  ['bursts that span folders', 'hourly', 1, 835, (at) => (at % 150 < 40 ? 60 : 7)],
  ['very large partitions', 'daily', 1, 100, () => 1500],
  ['a dense start', 'hourly', 1, 9000, (at) => (at < 72 ? 200 : 1)],
  ['a dense end', 'daily', 1, 900, (at) => (at > 750 ? 400 : 1)],
  ['scattered bursts', 'hourly', 1, 9000, (at) => (at % 700 === 0 ? 1500 : 1)],
])('lists %s with at most twice the calls of the cheaper plain way', async (_, shape, tenants, periods, files) => {
  const { times, scan, cheaper } = plant({ shape, tenants: TENANTS.slice(0, tenants), periods, files });
  expect(await scan().all()).toHaveLength(times.size);
  expect(sandbox.count('s3')).toBeLessThanOrEqual(2 * cheaper);
});

it.each([
  ['numbers', (at) => `${at}`],
  ['hashes', (at) => createHash('md5').update(`${at}`).digest('hex')],
  ['names with a common start', (at) => `tenant-${at.toString(36)}`],
])('lists 20,000 sibling %s side by side, each once, with at most twice the calls', async (_, nameOf) => {
  const tenants = Array.from({ length: 20_000 }, (_, at) => nameOf(at));
  for (const shape of ['daily', 'trailing']) {
    const { times, scan, cheaper } = plant({ shape, tenants, periods: 1, files: () => 1 });
    expect((await scan().all()).sort()).toEqual([...times.keys()].sort());
    expect(sandbox.count('s3')).toBeGreaterThan(cheaper + 3);
    expect(sandbox.count('s3')).toBeLessThanOrEqual(2 * cheaper);
  }
});

it('stays within a few calls of that on lakes with bursts', async () => {
  const property = fc.asyncProperty(lakes, async (lake) => {
    const { scan, cheaper } = plant(lake);
    await scan().all();
    expect(sandbox.count('s3')).toBeLessThanOrEqual(2 * cheaper + 4);
  });
  await fc.assert(property, { seed: 5, numRuns: 100 });
});

it('coarsens ranges without losing a key', () => {
  const key = fc.string({ unit: fc.constantFrom(...'ab/0\uff5e\u{1f600}'), maxLength: 4 });
  const inside =
    (key) =>
    ({ after, until }) =>
      !isWithin(key, after) && isWithin(key, until);
  const range = fc
    .record({ after: key, until: fc.option(key, { nil: undefined, freq: 20 }) })
    .filter(({ after, until }) => until === undefined || !isWithin(until, after));
  const property = fc.property(fc.array(range), key, (ranges, key) => {
    const coarse = coarsen(ranges, 3);
    return coarse.length <= 3 && (!ranges.some(inside(key)) || coarse.some(inside(key)));
  });
  fc.assert(property, { seed: 3, numRuns: 2000 });
});

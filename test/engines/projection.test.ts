import { afterAll, beforeEach, describe, expect, it } from 'vitest';
import { startLake } from '../../sandbox/engines/index.ts';
import { project } from '../../src/commands/project.ts';
import { sync } from '../../src/commands/sync.ts';
import { configWith, regional, stock } from '../projection/support.ts';
import { driversFor } from '../support/harness.ts';
import { LAYOUT_FAMILIES, partitionsAt } from '../support/layout-families.ts';

const { sandbox, trino, stop } = await startLake({ iceberg: false });
const { table, run } = driversFor(() => sandbox);
beforeEach(() => sandbox.reset());
afterAll(stop);

const tables = ['db.t'];
// Trino evaluates NOW by its own clock.
const now = new Date();
const hoursOn = (hours) => now.getTime() + hours * 3_600_000;
const dayOf = (hours) => new Date(hoursOn(hours)).toISOString().slice(0, 10);
const rows = async (where = 'true') => (await trino.query(`SELECT * FROM db.t WHERE ${where}`)).sort();
const projectIt = async (input = {}, config = '') =>
  (await run(project, { tables, yes: true, ...input }, { now, config })).tables[0];

/** Names each key's values, as a user would: without that, Trino lists every folder of the years ahead. */
function filterFor(keys, partitions) {
  const columns = keys.map((key, at) => {
    const [name, type = 'varchar'] = key.split(':');
    const values = new Set(Object.keys(partitions).map((values) => `CAST('${values.split(',')[at]}' AS ${type})`));
    return `"${name}" IN (${[...values]})`;
  });
  return columns.join(' AND ');
}

describe.each(LAYOUT_FAMILIES)('$name', (family) => {
  // The second of this January shows the padding, whenever the test runs.
  const history = partitionsAt(family, [Date.UTC(now.getUTCFullYear() - 1, 0, 2, 3), hoursOn(-24 * 400)]);

  if (/slashes/.test(family.name)) {
    it('is refused, and keeps its rows', async () => {
      stock(table(family.keys), history);
      expect(await projectIt()).toMatchObject({ status: 'failed' });
      expect(await rows()).toHaveLength(Object.keys(history).length);
    });
    return;
  }

  it('keeps its rows, shows new data with no catalog write, and loses none of it on undo', async () => {
    // Fourteen hours on is today in the zone furthest ahead of UTC.
    const arriving = partitionsAt(family, [hoursOn(14)]);
    const all = { ...history, ...arriving };
    const t = stock(table(family.keys), history);
    const filter = filterFor(family.keys, all);
    const before = await rows();
    expect(before).toHaveLength(Object.keys(history).length);

    expect(await projectIt()).toMatchObject({ status: 'changed' });
    expect(await rows(filter)).toEqual(before);
    for (const folder of Object.values(arriving)) t.write(`${folder}a`, `${folder}\n`);
    const after = await rows(filter);
    expect(after.map(([id]) => id)).toEqual(Object.values(all).sort());
    expect(t.partitions()).toEqual(history);

    expect(await projectIt({ undo: true })).toMatchObject({ status: 'changed' });
    expect(t.definition().Parameters).toEqual({});
    expect(await rows()).toEqual(after);
  });
});

it('gives the same rows without a filter, for odd values and a key in mixed case', async () => {
  const values = ['é u', "o'b", 'a+b', '100%', 'Ab7'];
  stock(
    table(['userId', 'shard:int']),
    Object.fromEntries(values.map((value, at) => [`${value},${at}`, `userId=${value}/shard=0${at}/`])),
  );
  const before = await rows();
  expect(before).toHaveLength(values.length);
  expect(await projectIt()).toMatchObject({ status: 'changed' });
  expect(await rows()).toEqual(before);
});

it('shows a new value, older data and later data after a sync', async () => {
  const t = stock(table(['region', 'dt']), regional(['eu'], [dayOf(-48), dayOf(-24)]));
  await projectIt();
  for (const folder of [`us/dt=${dayOf(0)}`, `eu/dt=${dayOf(-24 * 30)}`, `eu/dt=${dayOf(24 * 9)}`])
    t.write(`region=${folder}/a`);
  expect(await rows()).toHaveLength(2);
  await run(sync, { tables }, { now, config: configWith('projection: { keepPartitions: false }') });
  expect(await rows()).toHaveLength(5);
});

it('reads any value of an injected key that a query names', async () => {
  const t = stock(table(['region', 'dt']), regional(['eu'], [dayOf(-24)]));
  await projectIt({}, configWith('projection: { keys: { region: injected } }'));
  t.write(`region=us/dt=${dayOf(0)}/a`);
  expect(await rows("region = 'us'")).toEqual([['row', 'us', dayOf(0)]]);
});

it.each([
  ['minutes', 'at', (hours) => `${dayOf(hours)}-07-${15 + hours / 24}`],
  ['days in epoch seconds', 'at:bigint', (hours) => String(Date.parse(dayOf(hours)) / 1000)],
])('projects %s', async (_, key, valueAt) => {
  const values = [-48, -24, 24].map(valueAt);
  const t = stock(table([key]), Object.fromEntries(values.slice(0, 2).map((value) => [value, `at=${value}/`])));
  expect(await projectIt()).toMatchObject({ status: 'changed' });
  t.write(`at=${values[2]}/a`);
  const found = await rows(filterFor([key], Object.fromEntries(values.map((value) => [value]))));
  expect(found.map(([, value]) => String(value)).sort()).toEqual(values);
});

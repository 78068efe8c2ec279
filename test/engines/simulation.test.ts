import { afterAll, beforeEach, expect, it } from 'vitest';
import { startLake } from '../../sandbox/engines/index.ts';
import * as product from '../../src/index.ts';
import { COLUMN_CASES, clearFinding, followAdvice, runJson, swapColumns } from '../reconcile/advice.ts';
import { isSameSlot, LAYOUTS, readSlot } from '../simulation/layouts.ts';
import { queryReaders } from '../simulation/oracle.ts';
import { simulate } from '../simulation/simulate.ts';
import { driversFor } from '../support/harness.ts';

const { sandbox, trino, stop } = await startLake({ iceberg: false });
const lake = { sandbox, ...driversFor(() => sandbox) };
beforeEach(() => sandbox.reset());
afterAll(stop);

const RUNS_BETWEEN_QUERIES = 8;

/** Each file holds its own URL, so the rows say which files were read, how often and under which values. */
async function compareRows(world) {
  const { layout, table, files } = world;
  const describeRow = (url, values) => `${url} ${isSameSlot(readSlot(layout, values), files.get(url).slot)}`;
  // Trino evaluates NOW by its own clock.
  const read = queryReaders(sandbox, table, new Date());
  const expected = [...files.keys()].flatMap((url) => read(url).map(({ values }) => describeRow(url, values)));
  // Without this, Trino lists every folder of the years ahead.
  const filter = layout.names.includes('year') ? `CAST(year AS integer) <= ${world.now.getUTCFullYear() + 1}` : 'true';
  const rows = await trino.query(`SELECT * FROM ${table.name} WHERE ${filter}`);
  expect(rows.map(([url, ...values]) => describeRow(url, values.map(String))).sort()).toEqual(expected.sort());
  return rows.length;
}

// Other seeds than the default suite's.
it.each(LAYOUTS.map(({ name }, at) => [LAYOUTS.length + at, name]))(
  'returns the rows that the oracle counts: seed %i, %s',
  async (seed) => {
    let runs = 0;
    let rows = 0;
    const { violations } = await simulate(sandbox, product, seed, async (world) => {
      if (++runs % RUNS_BETWEEN_QUERIES === 0) rows += await compareRows(world);
    });
    expect(rows).toBeGreaterThan(0);
    expect(violations).toEqual([]);
  },
);

it.each(COLUMN_CASES)('returns the column after the advice on $kind when $when', async (broken) => {
  const query = () => trino.query('SELECT id, cost FROM db.t');
  const t = broken.build(lake);
  if (!broken.readBefore) expect(await query().catch(String)).not.toEqual([['a', 2.5]]);
  await clearFinding(lake, t, broken);
  expect(await query()).toEqual([['a', 2.5]]);
});

it('returns the same right rows before and after a table with two swapped JSON strings is projected', async () => {
  const rows = swapColumns(lake).days.map((day) => ['a', 'true', day]);
  const query = () => trino.query('SELECT id, tag, dt FROM db.t ORDER BY dt');
  expect(await query()).toEqual(rows);
  expect(await runJson(lake, 'project', 'db.t', '--yes')).toMatchObject({ status: 'changed' });
  expect(await query()).toEqual(rows);
});

it("returns the right rows from a table projected after project's advice on swapped columns", async () => {
  const { t, days } = swapColumns(lake, 'boolean');
  await followAdvice(lake, t, (await runJson(lake, 'project', 'db.t', '--yes')).reason);
  expect(await runJson(lake, 'project', 'db.t', '--yes')).toMatchObject({ status: 'changed' });
  expect(await trino.query('SELECT id, tag, dt FROM db.t ORDER BY dt')).toEqual(days.map((day) => ['a', true, day]));
});

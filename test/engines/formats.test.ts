import fc from 'fast-check';
import { afterAll, beforeEach, expect, it } from 'vitest';
import { startLake } from '../../sandbox/engines/index.ts';
import { WRITERS } from '../../sandbox/files/index.ts';
import { discover } from '../../src/commands/discover.ts';
import { READABLE } from '../formats/cases.ts';
import { randomTables } from '../formats/support.ts';
import { driversFor } from '../support/harness.ts';

const TABLES_PER_FORMAT = Number(process.env.FORMAT_TABLES ?? 5);
const { sandbox, trino, stop } = await startLake();
const { run } = driversFor(() => sandbox);

beforeEach(() => sandbox.reset());
afterAll(stop);

/** Discovers files given as `{ key: body }`, each in a partition of its own, and returns the rows without `dt`. */
async function discoverAndQuery(files) {
  sandbox.s3.createBucket('lake');
  sandbox.glue.putDatabase({ Name: 'raw' });
  for (const [at, [key, body]] of Object.entries(files).entries())
    sandbox.s3.put(`s3://lake/raw/t/dt=2024-03-0${at + 1}/${key}`, body);
  const { tables } = await run(discover, { locations: ['s3://lake/raw/'], database: 'raw', yes: true });
  expect(tables).toMatchObject([{ tableCreated: true }]);
  const rows = await trino.query('SELECT * FROM raw.t');
  return rows.sort((a, b) => a.at(-1).localeCompare(b.at(-1))).map((row) => row.slice(0, -1));
}

it.each(READABLE)('returns the cells of %s', async (_, files, _columns, rows) => {
  expect(await discoverAndQuery(files)).toEqual(rows);
});

/** A written cell as Trino shows it: a struct is a list of its fields. */
function toShown(type, cell) {
  if (cell === null || typeof type === 'string') return cell;
  if (type.array) return cell.map((item) => toShown(type.array, item));
  if (type.struct) return type.struct.map((field) => toShown(field.type, cell[field.name]));
  return Object.fromEntries(Object.entries(cell).map(([key, value]) => [key, toShown(type.map, value)]));
}

/** CSV has no types, and no NULL apart from the empty field. */
const toText = (rows) => rows.map((row) => row.map((cell) => String(cell ?? '')));
const seen = { csv: toText };

const cases = Object.keys(WRITERS).flatMap((format) =>
  fc
    .sample(randomTables(format === 'csv' ? 0 : 2), { seed: 1, numRuns: TABLES_PER_FORMAT })
    .map((table, at) => [format, at, table]),
);

it.each(cases)('returns the cells of random %s table %i', async (format, _, table) => {
  const rows = await discoverAndQuery({ [`a.${format}`]: WRITERS[format](table) });
  const written = table.rows.map((row) => row.map((cell, at) => toShown(table.columns[at].type, cell)));
  const show = seen[format] ?? ((same) => same);
  expect(show(rows)).toEqual(show(written));
});

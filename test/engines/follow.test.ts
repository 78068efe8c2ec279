import fc from 'fast-check';
import { afterAll, expect, it } from 'vitest';
import { startLake } from '../../sandbox/engines/index.ts';
import { WRITERS } from '../../sandbox/files/index.ts';
import { doctor } from '../../src/commands/doctor.ts';
import { sync } from '../../src/commands/sync.ts';
import { land, tableFor } from '../columns/support.ts';
import { datesFrom } from '../doctor/support.ts';
import { driversFor } from '../support/harness.ts';

const { sandbox, trino, stop } = await startLake();
const { table, run } = driversFor(() => sandbox);
afterAll(stop);

/** A value that only its own type can hold. */
const VALUES = {
  string: (n) => `0${n}x`,
  boolean: (n) => n % 2 === 0,
  int: (n) => n,
  bigint: (n) => 2 ** 40 + n,
  float: (n) => n + 0.5,
  double: (n) => n + 0.25,
};
const WIDER = { int: 'bigint', float: 'double' };
const plainType = fc.constantFrom(...Object.keys(VALUES));
const change = fc.record({
  kind: fc.constantFrom('append', 'field', 'widen', 'shuffle', 'drop'),
  type: plainType,
  at: fc.nat(20),
});
const history = fc.record({
  first: fc.array(plainType, { minLength: 1, maxLength: 3 }),
  days: fc.array(fc.array(change, { minLength: 1, maxLength: 3 }), { minLength: 3, maxLength: 4 }),
});

const leaves = (columns, prefix = '') =>
  columns.flatMap((column) =>
    column.type.struct ? leaves(column.type.struct, `${column.name}.`) : { path: prefix + column.name, column },
  );
const cellFor = (type, n) =>
  type.struct
    ? Object.fromEntries(type.struct.map((field, at) => [field.name, cellFor(field.type, n + at)]))
    : VALUES[type](n);

/** Changes the writer's columns in place, in the ways that the format bears. */
function evolve(columns, format, { kind, type, at }, name) {
  const byName = !['csv', 'orc'].includes(format);
  const { column } = leaves(columns)[at % leaves(columns).length];
  if (kind === 'widen') column.type = WIDER[column.type] ?? column.type;
  else if (kind === 'shuffle' && byName) columns.reverse();
  else if (kind === 'drop' && byName && columns.length > 2 && columns.at(-1).name !== 'id') columns.pop();
  else if (kind === 'field' && columns.some((each) => each.name === 's'))
    columns.find((each) => each.name === 's').type.struct.push({ name, type });
  else columns.splice(byName ? at % columns.length : columns.length, 0, { name, type });
}

it.each(Object.keys(WRITERS))(
  'keeps every old and new cell of evolving %s tables',
  { timeout: 240_000 },
  async (format) => {
    let count = 0;
    const property = fc.asyncProperty(history, async ({ first, days }) => {
      const name = `db.${format}${count++}`;
      const columns = [{ name: 'id', type: 'int' }, ...first.map((type, at) => ({ name: `c${at}`, type }))];
      if (format !== 'csv') columns.push({ name: 's', type: { struct: [{ name: 'f', type: 'int' }] } });
      const t = tableFor(table, format, columns, { name });
      const config = `tables: [{ match: ${name}, schema: follow }]`;
      const written = [];
      for (const [at, day] of datesFrom('2024-03-01', days.length + 1).entries()) {
        for (const [step, each] of (days[at - 1] ?? []).entries()) evolve(columns, format, each, `n${at}_${step}`);
        const row = columns.map(({ type }, position) => cellFor(type, at * 100 + position));
        land(t, day, WRITERS[format]({ columns, rows: [row] }));
        const cells = Object.fromEntries(columns.map(({ name }, position) => [name, row[position]]));
        written.push(
          Object.fromEntries(
            leaves(columns).map(({ path }) => [path, path.split('.').reduce((value, step) => value[step], cells)]),
          ),
        );
        const { tables } = await run(sync, {}, { config, now: new Date(`${day}T12:00Z`) });
        expect(tables[0].reason).toBeUndefined();
      }
      const paths = [...new Set(written.flatMap(Object.keys))];
      const rows = await trino.query(`SELECT ${paths} FROM ${name} ORDER BY dt`);
      expect(rows).toEqual(written.map((cells) => paths.map((path) => cells[path] ?? null)));
      expect((await run(doctor, { tables: name })).tables[0].findings).toEqual([]);
    });
    await fc.assert(property, { seed: 13, numRuns: 8, endOnFailure: true });
  },
);

it('keeps the digits of old whole numbers when decimals come', async () => {
  const t = tableFor(table, 'csv', [{ name: 'n', type: 'bigint' }], { name: 'db.digits' });
  land(t, '2024-03-03', 'n\n9007199254740993\n');
  land(t, '2024-03-04', 'n\n0.25\n');
  await run(sync, {}, { config: 'tables: [{ match: db.digits, schema: follow }]' });
  expect(await trino.query('SELECT CAST(n AS varchar) FROM db.digits ORDER BY dt')).toEqual([
    ['9007199254740993.00'],
    ['0.25'],
  ]);
});

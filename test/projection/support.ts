import { tableInput } from '../../sandbox/fixtures.ts';
import { parseConfig } from '../../src/config/load.ts';
import { settingsFinder } from '../../src/config/settings.ts';
import { buildTable } from '../../src/tables/table.ts';

/** A config with one entry, for `db.t`. */
export const configWith = (settings) => `tables: [{ match: db.t, ${settings} }]`;

/** `db.t` as the product sees it, without a sandbox. */
export const plainTable = (keys, options = {}, settings = '') =>
  buildTable('db', tableInput('t', { keys, ...options }), settingsFinder(parseConfig(configWith(settings)), {}));

export const DAYS = ['2024-03-03', '2024-03-04', '2024-03-05'];

/** A table's parameters without uncrawl's record. */
export function propertiesOf(table) {
  const { 'uncrawl.projected': _, ...properties } = table.definition().Parameters;
  return properties;
}

/** Sets parameters as a person or a deploy would; undefined removes one. */
export function setParameters(table, changes) {
  const entries = Object.entries({ ...table.definition().Parameters, ...changes });
  table.update({ Parameters: Object.fromEntries(entries.filter(([, value]) => value !== undefined)) });
}

/** Writes and registers partitions given as `{ 'value,value': folder }`. */
export function stock(table, partitions) {
  for (const [values, folder] of Object.entries(partitions)) {
    table.write(`${folder}a`, `${folder}\n`);
    table.register(values.split(','), folder);
  }
  return table;
}

/** `region` and `dt` partitions for these regions on `DAYS`. */
export const regional = (regions, days = DAYS) =>
  Object.fromEntries(regions.flatMap((region) => days.map((dt) => [`${region},${dt}`, `region=${region}/dt=${dt}/`])));

import { expect } from 'vitest';
import { sync } from '../../src/commands/sync.ts';
import { countReads, listDataFiles, listPartitions } from '../simulation/oracle.ts';
import { daysFrom, useLake } from '../support/harness.ts';

const HOUR = 3_600_000;
export const DAY = 24 * HOUR;
export const OK = expect.stringMatching(/^(un)?changed$/);
export const HIDES_DATA = expect.arrayContaining([expect.objectContaining({ hidesData: true })]);

/** Reads a date, or a date and a time, as UTC. A date alone is at noon. */
export const at = (time) => new Date(time.includes('T') ? `${time}Z` : `${time}T12:00Z`);
export const dates = (first, count) => daysFrom(first, count).map((day) => day.join('-'));
export const unpad = (values) => values.map((value) => String(Number(value)));
export const asRows = (values) => values.map((value) => [value]);

export const denyRepairs = (sandbox) =>
  sandbox.intercept(({ action }) =>
    /^(Batch)?(Update|Delete)/.test(action) ? { error: 'AccessDeniedException' } : undefined,
  );

export const listMisread = (sandbox, table, now = new Date(), folders = undefined) =>
  Object.entries(countReads(sandbox, table, now, folders)).flatMap(([url, reads]) => (reads === 1 ? [] : url));

/** As ALTER TABLE ... SET LOCATION does, which keeps the partition's parameters. */
export function repoint(sandbox, values, location) {
  sandbox.glue.storedTable('db', 't').partitions.get(values).location = location;
}

export const setDescriptor = (table, changes) =>
  table.update({ StorageDescriptor: { ...table.definition().StorageDescriptor, ...changes } });

export const setParameters = (table, changes) =>
  table.update({ Parameters: { ...table.definition().Parameters, ...changes } });

/** A sandbox with one table, `db.t`, whose rows the simulation's oracle counts. */
export async function useTable() {
  const lake = await useLake();
  const { sandbox } = lake;
  const runOn = async (command, time, input = {}, settings = '') => {
    const config = `tables: [{ match: db.t, ${settings} }]`;
    return (await lake.run(command, { tables: 'db.t', ...input }, { now: at(time), config })).tables[0];
  };
  return {
    ...lake,
    runOn,
    syncOn: (time, input, settings) => runOn(sync, time, input, settings),
    misread: (table, time = '2026-03-10', folders = undefined) => listMisread(sandbox, table, at(time), folders),
    /** The values of the partitions that have no data file. */
    empty: (table) =>
      listPartitions(sandbox, table)
        .filter(({ location }) => listDataFiles(sandbox, location).length === 0)
        .map(({ id }) => id),
    writes: () => sandbox.calls.filter(({ action }) => /Create|Update|Delete/.test(action)),
  };
}

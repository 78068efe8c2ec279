import { ENABLED, isProjectionName, type Parameters, TEMPLATE } from './projection-properties.ts';
import type { Table } from './table.ts';

/** The table parameter that marks a projection as uncrawl's. docs/projection.md describes its format. */
export const RECORD = 'uncrawl.projected';

const VERSION = '1';
const REPLACED = 'was.';

/** Who may write the projection: uncrawl, a deploy of what `--emit` printed, or whoever wrote it by hand. */
export type Owner = 'uncrawl' | 'code' | 'hand' | 'nobody';

const recordFields = ({ parameters }: Table): URLSearchParams => new URLSearchParams(parameters[RECORD]);

export const hasRecord = ({ parameters }: Table): boolean => RECORD in parameters;

export function projectionOwner(table: Table): Owner {
  // A record in a later format may mean anything, so its table is left alone.
  if (hasRecord(table) && recordFields(table).get('v') !== VERSION) return 'hand';
  if (hasRecord(table)) return recordFields(table).get('owner') === 'code' ? 'code' : 'uncrawl';
  // Templates for tables often set the switch to false, or a location template, and nothing else.
  const inert = ([name, value]: [string, string]): boolean =>
    name === TEMPLATE || (name === ENABLED && value.toLowerCase() !== 'true');
  return Object.entries(table.parameters).some((entry) => isProjectionName(entry[0]) && !inert(entry))
    ? 'hand'
    : 'nobody';
}

export const CODE_RECORD = `v=${VERSION}&owner=code`;

/** The record for a table that uncrawl projects. It keeps the values that the projection replaces. */
export function recordFor({ parameters }: Table): string {
  const fields = new URLSearchParams({ v: VERSION });
  for (const name of [ENABLED, TEMPLATE]) {
    if (parameters[name] !== undefined) fields.set(REPLACED + name, parameters[name]);
  }
  return parameters[RECORD] ?? fields.toString();
}

export const replacedParameters = (table: Table): Parameters =>
  Object.fromEntries(
    [...recordFields(table)].flatMap(([name, value]) =>
      name.startsWith(REPLACED) ? [[name.slice(REPLACED.length), value]] : [],
    ),
  );

import { type Projection, projectionInForce } from '../projection/evaluate.ts';
import { propertiesOfKey, TEMPLATE } from '../tables/projection-properties.ts';
import { isProjected } from '../tables/kind.ts';
import { type Location, parseLocation, type Table, tableLocation } from '../tables/table.ts';

/** The positions of the keys that every query has to name a value for. */
export const injectedKeys = (table: Table): number[] =>
  table.keys.flatMap((key, at) =>
    isProjected(table) && propertiesOfKey(key, table.parameters).type?.toLowerCase() === 'injected' ? [at] : [],
  );

/** The folder that holds all of a projection's partitions; undefined if they lie in several buckets. */
export function projectedRoot(table: Table): Location | undefined {
  const template = table.parameters[TEMPLATE];
  if (template === undefined) return tableLocation(table);
  return parseLocation(template.slice(0, template.lastIndexOf('/', template.indexOf('${')) + 1));
}

/**
 * Undefined if uncrawl cannot tell which folders the projection reads; Athena then judges it. The engine takes NOW
 * from its own clock, whatever time the run was given.
 */
export const currentProjection = (table: Table): Projection | undefined => projectionInForce(table, new Date());

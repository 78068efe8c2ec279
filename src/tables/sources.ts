import type { Config } from '../config/schema.ts';
import { entryFinder, listSourcePatterns } from '../config/settings.ts';
import { NO_MATCH, type Selection } from './select.ts';
import { folderIn, parseLocation, type Table } from './table.ts';

/** Makes the test of whether the config has uncrawl look after a table: by its name, or as one of a source's. */
export function configuredTest(config: Config): (table: Table) => boolean {
  const entriesFor = entryFinder(config);
  const sources = (config.sources ?? []).map(({ database, location }) => ({ database, root: parseLocation(location) }));
  const isInSource = ({ database, definition }: Table): boolean =>
    sources.some(
      (source) =>
        source.database === database &&
        source.root &&
        folderIn(source.root, definition.StorageDescriptor?.Location) !== undefined,
    );
  return (table) => entriesFor(table.id).length > 0 || isInSource(table);
}

/** A source's database is listed whole, but it may be empty still, and may have tables that are none of uncrawl's. */
export function narrowToConfig(config: Config, { tables, problems }: Selection): Selection {
  const mayBeEmpty = listSourcePatterns(config);
  return {
    tables: tables.filter(configuredTest(config)),
    problems: problems.filter(({ pattern, reason }) => reason !== NO_MATCH || !mayBeEmpty.includes(pattern)),
  };
}

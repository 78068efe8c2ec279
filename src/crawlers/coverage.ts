import pMap from 'p-map';
import { Stopped } from '../aws/aws.ts';
import { AwsError, hasCode } from '../aws/failure.ts';
import type { NamedCrawler } from '../aws/glue-crawlers.ts';
import { listTables } from '../aws/glue-tables.ts';
import { groupBy } from '../collections.ts';
import { settingsFinder } from '../config/settings.ts';
import { errorMessage } from '../errors.ts';
import type { Context } from '../run/context.ts';
import { skipReason, tableKind } from '../tables/kind.ts';
import { buildTable, parseLocation, type Table } from '../tables/table.ts';
import { addExample, listExamples, tallyUp } from '../text.ts';

const DATABASE_CONCURRENCY = 16;

/** What one crawler looks after. */
export interface Coverage {
  crawler: NamedCrawler;
  /** In order of their names. */
  tables: Table[];
  /** What it does besides those tables, which uncrawl cannot take over. */
  obstacles: string[];
  /** Why `tables` may not be all of them. */
  failure?: string;
  /** The S3 targets in which a new folder would become a new table. */
  openTargets: string[];
}

/** One database's tables, indexed so that a thousand crawlers do not each go through them all. */
interface Database {
  byName: Map<string, Table>;
  byCrawler: Map<string | undefined, Table[]>;
  at: Map<string | undefined, Table[]>;
  atOrUnder: Map<string, { table: Table }[]>;
  failure?: string;
}

/** The bucket and each folder down to the location itself, whatever its scheme and slashes. */
function foldersTo(url: string | undefined): string[] {
  const location = parseLocation(url);
  const segments = location ? [location.bucket, ...location.prefix.split('/').filter(Boolean)] : [];
  return segments.map((_, depth) => segments.slice(0, depth + 1).join('/'));
}

function indexed(tables: Table[], failure?: string): Database {
  const tableFolders = ({ definition }: Table): string[] => foldersTo(definition.StorageDescriptor?.Location);
  const placings = tables.flatMap((table) => tableFolders(table).map((folder) => ({ folder, table })));
  return {
    byName: new Map(tables.map((table) => [table.name.toLowerCase(), table])),
    byCrawler: groupBy(
      tables,
      ({ parameters, definition }) =>
        parameters.UPDATED_BY_CRAWLER ?? definition.StorageDescriptor?.Parameters?.UPDATED_BY_CRAWLER,
    ),
    at: groupBy(tables, (table) => tableFolders(table).at(-1)),
    atOrUnder: groupBy(placings, ({ folder }) => folder),
    failure,
  };
}

export const listDatabaseNames = ({ DatabaseName, Targets }: NamedCrawler): string[] =>
  [DatabaseName, ...(Targets?.CatalogTargets ?? []).map((target) => target.DatabaseName)].flatMap(
    (name) => name?.toLowerCase() || [],
  );

/** The catalog that the crawler writes to, if it is not the one that was read. */
function findOtherCatalog({ CatalogId, Role }: NamedCrawler, tables: Table[], chosen?: string): string | undefined {
  const own = CatalogId ?? (chosen && /^arn:[^:]+:iam::(\d{12}):/.exec(Role ?? '')?.[1]);
  const read = chosen ?? tables[0]?.definition.CatalogId;
  return own && read && own !== read ? own : undefined;
}

function findTablesAt({ at, atOrUnder }: Database, path: string): { around: Table[]; inside: Table[] } {
  // Glue takes a path without its scheme too.
  const folders = foldersTo(path.includes('://') ? path : `s3://${path}`);
  return {
    around: folders.flatMap((folder) => at.get(folder) ?? []),
    inside: (atOrUnder.get(folders.at(-1) ?? '') ?? []).map(({ table }) => table),
  };
}

/** The tables that a crawler's targets lead to. */
function followTargets(crawler: NamedCrawler, database: (name?: string) => Database) {
  const { S3Targets = [], CatalogTargets = [] } = crawler.Targets ?? {};
  const found: Table[] = [];
  const tableless = tallyUp();
  const openTargets: string[] = [];
  const named = CatalogTargets.flatMap(({ DatabaseName, Tables = [] }) =>
    Tables.map((name) => ({ DatabaseName, name })),
  );
  for (const { DatabaseName, name } of named) {
    const table = database(DatabaseName).byName.get(name.toLowerCase());
    if (table) found.push(table);
    else addExample(tableless, `${DatabaseName}.${name}`);
  }
  for (const { Path = '' } of S3Targets) {
    const { around, inside } = findTablesAt(database(crawler.DatabaseName), Path);
    for (const table of [...around, ...inside]) found.push(table);
    if (around.length + inside.length === 0) addExample(tableless, Path);
    if (around.length === 0) openTargets.push(Path);
  }
  return { found, tableless, openTargets };
}

function mapCrawler(crawler: NamedCrawler, databases: Map<string, Database>, catalogId?: string): Coverage {
  const { S3Targets: _s3, CatalogTargets: _catalog, ...otherTargets } = crawler.Targets ?? {};
  const database = (name = ''): Database => databases.get(name.toLowerCase()) ?? indexed([]);
  const used = listDatabaseNames(crawler).map(database);
  const { found, tableless, openTargets } = followTargets(crawler, database);
  const updated = used.flatMap(({ byCrawler }) => byCrawler.get(crawler.Name) ?? []);
  const tables = [...new Set([...updated, ...found])].sort((a, b) => (a.id < b.id ? -1 : 1));
  const failure = used.find((each) => each.failure)?.failure;
  const otherKinds = Object.entries(otherTargets).flatMap(([kind, targets]) =>
    targets?.length ? kind.replace(/Targets$/, '').replace('Jdbc', 'JDBC') : [],
  );
  const otherCatalog = findOtherCatalog(crawler, tables, catalogId);
  const obstacles: string[] = [];
  if (otherKinds.length > 0) obstacles.push(`It has ${otherKinds.join(' and ')} targets, which uncrawl does not keep.`);
  if (otherCatalog) obstacles.push(`It writes to catalog ${otherCatalog}, which is not the one that was read.`);
  if (!failure && tableless.count > 0)
    obstacles.push(`No table was found for ${listExamples(tableless)}; uncrawl creates none.`);
  if (!failure && tables.length + obstacles.length === 0) obstacles.push('No table was found for it.');
  return { crawler, tables, obstacles, failure, openTargets };
}

/**
 * Maps crawlers to their tables, reading each database once. In doubt a table counts: exclusions and table prefixes
 * are not applied, since a table too many only holds a crawler back, while one too few would lose its partitions.
 */
export async function mapCrawlers({ aws, config }: Context, crawlers: NamedCrawler[]): Promise<Coverage[]> {
  const settingsFor = settingsFinder(config, {});
  const read = async (name: string): Promise<[string, Database]> => {
    try {
      const definitions = await listTables(aws, name, () => true);
      return [name, indexed(definitions.map((definition) => buildTable(name, definition, settingsFor)))];
    } catch (error) {
      if (error instanceof Stopped || (error instanceof AwsError && error.fatal)) throw error;
      return [name, indexed([], hasCode(error, 'EntityNotFoundException') ? undefined : errorMessage(error))];
    }
  };
  const names = new Set(crawlers.flatMap(listDatabaseNames));
  const databases = new Map(await pMap(names, read, { concurrency: DATABASE_CONCURRENCY }));
  return crawlers.map((crawler) => mapCrawler(crawler, databases, aws.catalogId));
}

/** Why uncrawl cannot stand in for a crawler on this table. One without partitions shows new files by itself. */
export const reasonNotToKeep = (table: Table): string | undefined =>
  tableKind(table) === 'unpartitioned' ? undefined : skipReason(table);

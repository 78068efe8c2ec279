import type { Table as Definition } from '@aws-sdk/client-glue';
import pMap from 'p-map';
import { hasCode } from '../aws/failure.ts';
import { listDatabases, listTables } from '../aws/glue-tables.ts';
import type { S3Folder } from '../aws/s3.ts';
import { splitPattern } from '../config/fields.ts';
import { configuredPatterns, settingsFinder } from '../config/settings.ts';
import type { Context } from '../run/context.ts';
import { buildTable, parseLocation, type Table } from '../tables/table.ts';
import { matchesGlob } from '../text.ts';

const CALL_CONCURRENCY = 16;

export interface ExistingTables {
  tables: Table[];
  missingDatabases: string[];
}

/** Every table of these databases and of the config's. Throws if one cannot be listed: it may read anything. */
export async function readExistingTables({ aws, config }: Context, databases: string[]): Promise<ExistingTables> {
  const named = [...databases, ...configuredPatterns(config).map((pattern) => splitPattern(pattern).database)];
  const globs = named.filter((name) => name.includes('*'));
  const all = globs.length > 0 ? await listDatabases(aws) : [];
  const names = new Set([
    ...named.filter((name) => !name.includes('*')),
    ...all.filter((name) => globs.some((glob) => matchesGlob(glob, name.toLowerCase()))),
  ]);
  const settingsFor = settingsFinder(config, {});
  const missingDatabases: string[] = [];
  const read = async (database: string): Promise<Table[]> => {
    try {
      const definitions = await listTables(aws, database, () => true);
      return definitions.map((definition) => buildTable(database, definition, settingsFor));
    } catch (error) {
      if (!hasCode(error, 'EntityNotFoundException')) throw error;
      missingDatabases.push(database);
      return [];
    }
  };
  return { tables: (await pMap(names, read, { concurrency: CALL_CONCURRENCY })).flat(), missingDatabases };
}

/** Spark keeps the real location in `path`, and a projection's template may lead anywhere. */
function listLocations({ StorageDescriptor: descriptor, Parameters }: Definition): S3Folder[] {
  return [
    descriptor?.Location,
    ...(descriptor?.AdditionalLocations ?? []),
    descriptor?.SerdeInfo?.Parameters?.path,
    Parameters?.['storage.location.template']?.replace(/[^/]*\$\{.*/s, ''),
  ].flatMap((url) => parseLocation(url) ?? []);
}

/** The folder itself and those above it, outermost first, each as `bucket/prefix`. */
function listAncestry({ bucket, prefix }: S3Folder): string[] {
  const path = `${bucket}/${prefix}`;
  return [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index + 1));
}

/** The folders that belong to someone already, and to whom. */
export class TakenFolders {
  readonly #at = new Map<string, string>();
  readonly #below = new Map<string, string>();

  constructor(tables: Table[]) {
    for (const { id, definition } of tables)
      for (const location of listLocations(definition)) this.add(location, `table ${id}`);
  }

  add(folder: S3Folder, owner: string): void {
    const ancestry = listAncestry(folder);
    this.#at.set(ancestry.pop() ?? '', owner);
    for (const path of ancestry) this.#below.set(path, owner);
  }

  /** Who has this folder, or one above it. */
  findOwner(folder: S3Folder): string | undefined {
    return listAncestry(folder)
      .map((path) => this.#at.get(path))
      .find(Boolean);
  }

  /** Who has a folder inside this one. */
  findInside({ bucket, prefix }: S3Folder): string | undefined {
    return this.#below.get(`${bucket}/${prefix}`);
  }
}

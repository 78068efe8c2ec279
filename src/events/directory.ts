import { groupBy } from '../collections.ts';
import { listEventPatterns, settingsFinder } from '../config/settings.ts';
import type { Context } from '../run/context.ts';
import { NO_MATCH, type Selection, selectTables } from '../tables/select.ts';
import { parseLocation, type Table } from '../tables/table.ts';
import type { CreatedObject } from './messages.ts';

const TABLES_PER_CALL = 100;
/** Objects outside every table may come all day, so a directory that takes many calls is read again less often. */
const PAUSE = { calls: 5, ms: 10_000 };

function locationKey({ definition }: Table): string | undefined {
  const location = parseLocation(definition.StorageDescriptor?.Location);
  return location && `${location.bucket}/${location.prefix}`;
}

/** The tables that may take events, by location, as Glue had them at one time. */
export class Directory {
  readonly tables: Table[];
  /** Patterns that could not be looked up. While there are any, an object in no table may yet be in one. */
  readonly problems: Selection['problems'];
  readonly #byLocation: Map<string | undefined, Table[]>;
  readonly #readAt: number;
  readonly #pauseMs: number;

  private constructor({ tables, problems }: Selection, patterns: string[], now: Date) {
    this.tables = tables;
    this.problems = problems.filter(({ reason }) => reason !== NO_MATCH);
    this.#byLocation = groupBy(tables, locationKey);
    this.#readAt = now.getTime();
    this.#pauseMs = Math.floor((patterns.length + tables.length / TABLES_PER_CALL) / PAUSE.calls) * PAUSE.ms;
  }

  static async read({ aws, config, now }: Context): Promise<Directory> {
    const patterns = listEventPatterns(config);
    return new Directory(await selectTables(aws, patterns, settingsFinder(config, {})), patterns, now);
  }

  /** The tables of each location that holds the object, the innermost location first. */
  find({ bucket, key }: CreatedObject): Table[][] {
    const path = `${bucket}/${key}`;
    const found: Table[][] = [];
    for (let end = path.indexOf('/'); end >= 0; end = path.indexOf('/', end + 1)) {
      const tables = this.#byLocation.get(path.slice(0, end + 1));
      if (tables) found.unshift(tables);
    }
    return found;
  }

  /** An object in no table may belong to one that was created or moved since. */
  isOutdated(objects: CreatedObject[], now: Date): boolean {
    if (this.problems.length > 0) return true;
    return now.getTime() - this.#readAt >= this.#pauseMs && objects.some((object) => this.find(object).length === 0);
  }
}

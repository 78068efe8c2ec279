import { isDeepStrictEqual } from 'node:util';
import { Stopped } from '../aws/aws.ts';
import { groupBy } from '../collections.ts';
import type { Config } from '../config/schema.ts';
import type { Context } from '../run/context.ts';
import { runItems } from '../run/items.ts';
import { failed } from '../run/report.ts';
import type { StepsCursor } from '../run/steps.ts';
import type { PartitionReport } from '../sync/report.ts';
import { skipReason } from '../tables/kind.ts';
import type { Table } from '../tables/table.ts';
import { Directory } from './directory.ts';
import type { CreatedObject } from './messages.ts';
import { type Hint, TableMemory } from './table-memory.ts';

const TABLE_CONCURRENCY = 48;
/** All that is known of the tables is dropped this often, which also bounds its size. */
const MAX_MEMORY_AGE_MS = 5 * 60_000;

export type NamedObject = CreatedObject & Pick<Hint, 'messageId'>;

export interface BatchResult {
  tables: PartitionReport[];
  /** The ids of the messages to be delivered again. */
  retry: string[];
}

export const takesEvents = (table: Table): boolean =>
  table.settings.events === true && !table.settings.skip && !skipReason(table);

const listIds = (objects: NamedObject[]): string[] => [...new Set(objects.map(({ messageId }) => messageId))];

/** Registers the folders of new objects, batch after batch. */
export class Receiver {
  #memory?: { config: Config; since: number; directory?: Directory; tables: Map<string, TableMemory> };

  async receive(context: Context, objects: NamedObject[]): Promise<BatchResult> {
    if (objects.length === 0) return { tables: [], retry: [] };
    try {
      return await this.#receive(context, objects);
    } catch (error) {
      if (error instanceof Stopped) return { tables: [], retry: listIds(objects) };
      throw error;
    }
  }

  #recall({ config, now }: Context) {
    const memory = this.#memory;
    const holds =
      memory && now.getTime() - memory.since < MAX_MEMORY_AGE_MS && isDeepStrictEqual(memory.config, config);
    this.#memory = holds ? memory : { config, since: now.getTime(), tables: new Map<string, TableMemory>() };
    return this.#memory;
  }

  async #receive(context: Context, objects: NamedObject[]): Promise<BatchResult> {
    const memory = this.#recall(context);
    const kept = memory.directory?.isOutdated(objects, context.now) ? undefined : memory.directory;
    const directory = kept ?? (await Directory.read(context));
    memory.directory = directory;
    if (!kept) for (const table of directory.tables) memory.tables.get(table.id)?.update(table);

    const matches = objects.flatMap((object) =>
      directory
        .find(object)
        .flatMap((tables, depth) => tables.map((table) => ({ table, hint: { ...object, nested: depth > 0 } }))),
    );
    const due = [...groupBy(matches, ({ table }) => table)].flatMap(([table, group]) => {
      if (!takesEvents(table)) return [];
      const known = memory.tables.get(table.id) ?? new TableMemory(table);
      memory.tables.set(table.id, known);
      const hints = known.listOpen(
        context,
        group.map(({ hint }) => hint),
      );
      return hints.length > 0 ? [{ id: table.id, known, hints }] : [];
    });

    const unfinished = new Set(due);
    const { results } = await runItems<(typeof due)[number], PartitionReport, StepsCursor>(context, {
      items: due,
      name: ({ id }) => id,
      concurrency: TABLE_CONCURRENCY,
      async work(each, item) {
        const report = await each.known.register(item, each.hints, !kept);
        unfinished.delete(each);
        return report;
      },
    });
    const { problems } = directory;
    const unplaced = problems.length > 0 ? objects.filter((object) => directory.find(object).length === 0) : [];
    return {
      tables: [
        ...results.map(({ item, entry }) => ({ ...entry, table: item.id })),
        ...problems.map(({ pattern, reason }) => failed(pattern, reason)),
      ],
      retry: listIds([...[...unfinished].flatMap(({ hints }) => hints), ...unplaced]),
    };
  }
}

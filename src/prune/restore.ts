import { open } from 'node:fs/promises';
import type { PartitionInput, StorageDescriptor } from '@aws-sdk/client-glue';
import * as z from 'zod';
import { fullName } from '../aws/glue.ts';
import { readFirstPage, readPartitions } from '../aws/glue-partition-reads.ts';
import { CREATE_BATCH_SIZE, createPartitions } from '../aws/glue-partition-writes.ts';
import { errorMessage, UsageError } from '../errors.ts';
import { runBatches } from '../partitions/batches.ts';
import type { Context, SavedPartition } from '../run/context.ts';
import { describeTally } from '../run/note.ts';
import { Interrupted } from '../run/restart.ts';
import { folderIn, type Table, tableLocation } from '../tables/table.ts';
import { printable, Tally } from '../text.ts';
import type { PruneReport } from './prune.ts';

const savedPartition = z.object({
  CatalogId: z.string().optional(),
  DatabaseName: z.string(),
  TableName: z.string(),
  PartitionInput: z.object({
    Values: z.array(z.string()),
    StorageDescriptor: z.custom<StorageDescriptor>((value) => typeof value === 'object' && value !== null),
    Parameters: z.record(z.string(), z.string()).optional(),
    LastAccessTime: z.coerce.date().optional(),
    LastAnalyzedTime: z.coerce.date().optional(),
  }),
});

/** The partitions in a saved file or in lines from the log, by table. Of two saves of one, the later wins. */
export async function readSaved(file: string): Promise<Map<string, Map<string, SavedPartition>>> {
  const tables = new Map<string, Map<string, SavedPartition>>();
  const refuse = (problem: string) => new UsageError(printable(`restore: ${file}: ${problem}`));
  const columnLists = new Map<string, StorageDescriptor['Columns']>();
  let [number, badLine] = [0, 0];
  try {
    for await (const line of (await open(file)).readLines()) {
      number++;
      if (line.trim() === '') continue;
      if (badLine > 0) break;
      let saved: z.infer<typeof savedPartition>;
      try {
        saved = savedPartition.parse(JSON.parse(line.trim()));
      } catch {
        badLine = number;
        continue;
      }
      // Partitions repeat a few column lists, which would otherwise fill the memory.
      const { StorageDescriptor: descriptor, Values } = saved.PartitionInput;
      const columns = String(JSON.stringify(descriptor.Columns));
      descriptor.Columns = columnLists.get(columns) ?? descriptor.Columns;
      columnLists.set(columns, descriptor.Columns);
      const id = fullName({ database: saved.DatabaseName, name: saved.TableName }).toLowerCase();
      tables.set(id, (tables.get(id) ?? new Map()).set(JSON.stringify(Values), saved));
    }
  } catch (error) {
    throw refuse(errorMessage(error));
  }
  // A kill can cut the last line short, and then its partition was never deleted.
  if (badLine > 0 && (badLine < number || tables.size === 0))
    throw refuse(`line ${badLine} is not a partition that prune saved`);
  if (tables.size === 0) throw refuse('it holds no partitions');
  return tables;
}

/** Creates saved partitions again, except where the values or the location have a partition by now. */
export async function restoreTable(
  context: Context,
  table: Table,
  saved: Map<string, SavedPartition> | undefined,
  yes: boolean | undefined,
): Promise<{ report: PruneReport; finished: boolean }> {
  const { aws } = context;
  const catalog = table.definition.CatalogId;
  const wanted = new Map(saved);
  const foreign = [...wanted.values()].find(({ CatalogId }) => CatalogId && catalog && CatalogId !== catalog);
  if (foreign) throw new Error(`Its partitions were saved from catalog ${foreign.CatalogId}, and this is ${catalog}.`);

  const root = tableLocation(table);
  const folderOf = ({ StorageDescriptor: { Location = '' } = {} }: PartitionInput): string =>
    folderIn(root, Location) ?? Location.replace(/\/*$/, '/');
  const taken = new Set<string>();
  const visit = (partition: PartitionInput): void => {
    wanted.delete(JSON.stringify(partition.Values));
    taken.add(folderOf(partition));
  };
  const unread = await readPartitions(aws, table, await readFirstPage(aws, table), visit, context);
  if (unread.length > 0) throw new Interrupted();

  const [planned, replaced] = [new Tally(), new Tally()];
  const inputs = [...wanted.values()].flatMap(({ PartitionInput: input }) => {
    const folder = folderOf(input);
    const free = !taken.has(folder);
    taken.add(folder);
    (free ? planned : replaced).add(folder);
    return free ? [input] : [];
  });
  const run = await runBatches(context, yes ? inputs : [], CREATE_BATCH_SIZE, (batch) =>
    createPartitions(aws, table, batch),
  );
  const changed = (yes ? run.applied : planned.count) > 0;
  const report: PruneReport = {
    table: table.id,
    status: run.failure ? 'failed' : changed ? 'changed' : 'unchanged',
    reason: run.failure,
    created: run.applied,
    ...(!yes && { planned: planned.count }),
    ...(changed && { examples: planned.examples }),
    notes: describeTally(replaced, 'partition', 'not restored, as another reads the same folder'),
  };
  return { report, finished: run.finished };
}

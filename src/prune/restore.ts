import { open } from 'node:fs/promises';
import type { StorageDescriptor } from '@aws-sdk/client-glue';
import * as z from 'zod';
import { fullName } from '../aws/glue.ts';
import type { CatalogPartition } from '../aws/glue-partition-reads.ts';
import { errorMessage, UsageError } from '../errors.ts';
import { readCatalog } from '../inventory/catalog.ts';
import { pathOfLocation } from '../inventory/paths.ts';
import { Applied, applyPartitionChanges } from '../partitions/apply.ts';
import type { Create } from '../partitions/changes.ts';
import type { SavedPartition } from '../run/context.ts';
import { listNotes, record, type Tallies } from '../run/findings.ts';
import type { TableContext } from '../run/steps.ts';
import { type Table, tableLocation } from '../tables/table.ts';
import { printable } from '../text.ts';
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

type Saved = Map<string, SavedPartition>;

function parseLine(line: string): SavedPartition | undefined {
  try {
    return savedPartition.parse(JSON.parse(line.trim()));
  } catch {
    return undefined;
  }
}

async function* readLines(file: string): AsyncGenerator<SavedPartition> {
  let number = 0;
  let badLine = 0;
  let hasAny = false;
  for await (const line of (await open(file)).readLines()) {
    number++;
    if (line.trim() === '') continue;
    if (badLine > 0) break;
    const saved = parseLine(line);
    if (saved) yield saved;
    else badLine = number;
    hasAny ||= saved !== undefined;
  }
  // A kill can cut the last line short, and then its partition was never deleted.
  if (badLine > 0 && (badLine < number || !hasAny))
    throw new Error(`line ${badLine} is not a partition that prune saved`);
  if (!hasAny) throw new Error('it holds no partitions');
}

/** The partitions in a saved file or in lines from the log, by table. Of two saves of one, the later wins. */
export async function readSaved(file: string): Promise<Map<string, Saved>> {
  const tables = new Map<string, Saved>();
  const columnLists = new Map<string, StorageDescriptor['Columns']>();
  try {
    for await (const saved of readLines(file)) {
      // Partitions repeat a few column lists, which would otherwise fill the memory.
      const { StorageDescriptor: descriptor = {}, Values } = saved.PartitionInput;
      const columns = String(JSON.stringify(descriptor.Columns));
      descriptor.Columns = columnLists.get(columns) ?? descriptor.Columns;
      columnLists.set(columns, descriptor.Columns);
      const id = fullName({ database: saved.DatabaseName, name: saved.TableName }).toLowerCase();
      tables.set(id, (tables.get(id) ?? new Map()).set(JSON.stringify(Values), saved));
    }
  } catch (error) {
    throw new UsageError(printable(`restore: ${file}: ${errorMessage(error)}`));
  }
  return tables;
}

/** The saved partitions whose values and whose folder have no partition by now. */
async function planRestore(item: TableContext, table: Table, saved: Saved, tallies: Tallies): Promise<Create[]> {
  const wanted = new Map(saved);
  const root = tableLocation(table);
  const readPath = (descriptor?: StorageDescriptor): string => pathOfLocation(root, descriptor?.Location ?? '');
  const free = new Set([...saved.values()].map(({ PartitionInput }) => readPath(PartitionInput.StorageDescriptor)));
  await readCatalog(item.aws, table, { next: {}, estimate: 0 }, (partitions: CatalogPartition[]) => {
    for (const { Values, StorageDescriptor } of partitions) {
      wanted.delete(JSON.stringify(Values));
      free.delete(readPath(StorageDescriptor));
    }
  });
  return [...wanted.values()].flatMap(({ PartitionInput: input }): Create[] => {
    const folder = readPath(input.StorageDescriptor);
    if (free.delete(folder))
      return [{ action: 'create', effect: 'created', values: input.Values ?? [], folder, input }];
    record(tallies, { kind: 'not-restored', example: folder });
    return [];
  });
}

/** Creates saved partitions again. */
export async function restoreTable(
  item: TableContext,
  table: Table,
  saved: Saved = new Map(),
  yes = false,
): Promise<PruneReport> {
  const catalog = table.definition.CatalogId;
  const foreign = [...saved.values()].find(({ CatalogId }) => CatalogId && catalog && CatalogId !== catalog);
  if (foreign) throw new Error(`Its partitions were saved from catalog ${foreign.CatalogId}, and this is ${catalog}.`);

  const tallies: Tallies = {};
  const applied = new Applied();
  const report = (): PruneReport => {
    const { count, examples } = applied.tally('created');
    return {
      table: table.id,
      status: applied.failure ? 'failed' : count > 0 ? 'changed' : 'unchanged',
      reason: applied.failure,
      ...(yes ? { created: count } : { created: 0, planned: count }),
      ...(count > 0 && { examples }),
      notes: listNotes(tallies),
    };
  };
  item.onStop(report);
  const creates = await planRestore(item, table, saved, tallies);
  await applyPartitionChanges(item, table, [creates], { applied, tallies, dryRun: !yes });
  return report();
}

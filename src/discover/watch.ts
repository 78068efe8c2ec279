import * as z from 'zod';
import { UsageError } from '../errors.ts';
import { type Checkpoint, checkpointSchema, dueTest, OUTDATED_TOKEN } from '../run/checkpoint.ts';
import { type Context, SILENT } from '../run/context.ts';
import type { TableResults } from '../run/each-table.ts';
import type { PartitionReport } from '../sync/report.ts';
import { NO_MATCH } from '../tables/select.ts';
import { matchesGlob } from '../text.ts';
import type { DiscoveryReport } from './create.ts';
import { discoverTables } from './discover.ts';

/** The sources' name in a checkpoint. No table has it, and it lies in just one of the state machine's shards. */
const SOURCES = 'sources';

const withSources = ({ unfinished, ...rest }: Checkpoint, cursor: Checkpoint | null): Checkpoint => ({
  ...rest,
  unfinished: [[SOURCES, cursor], ...unfinished],
});

/** Syncs the tables, and then looks for new datasets, so that a slow source holds no table up. */
export async function syncAndWatch(
  context: Context,
  { resume, dryRun = false }: { resume?: Checkpoint; dryRun?: boolean },
  syncTables: (resume: Checkpoint | undefined) => Promise<TableResults<PartitionReport>>,
): Promise<TableResults<DiscoveryReport>> {
  const { sources = [] } = context.config;
  const forTables = resume && { ...resume, unfinished: resume.unfinished.filter(([name]) => name !== SOURCES) };
  if (sources.length === 0 || !dueTest(resume)(SOURCES)) return syncTables(forTables);

  const cursor = z.nullish(checkpointSchema).safeParse(new Map(resume?.unfinished).get(SOURCES));
  if (!cursor.success) throw new UsageError(`resume: ${OUTDATED_TOKEN}`);
  const synced = cursor.data ? { tables: [] } : await syncTables(forTables);
  if (synced.checkpoint) return { ...synced, checkpoint: withSources(synced.checkpoint, null) };

  const progress = { ...SILENT, partitions: (written: number) => context.progress.partitions(written) };
  const discovery = { sources, dryRun, watching: true, resume: cursor.data ?? undefined };
  const { tables, checkpoint } = await discoverTables({ ...context, progress }, discovery);
  // The config may name a table before its source has made it.
  const isMadeSince = ({ table: pattern, reason }: PartitionReport): boolean =>
    reason === NO_MATCH && tables.some(({ table }) => matchesGlob(pattern, table));
  return {
    tables: [...synced.tables.filter((entry) => !isMadeSince(entry)), ...tables],
    checkpoint: checkpoint && withSources({ unfinished: [], unstarted: [] }, checkpoint),
  };
}

import type { PartitionInput } from '@aws-sdk/client-glue';
import pMap from 'p-map';
import type { BatchOutcome } from '../aws/glue-partition-writes.ts';
import { chunk } from '../collections.ts';
import { errorMessage } from '../errors.ts';
import type { Context } from '../run/context.ts';
import { Interrupted } from '../run/restart.ts';

const BATCH_CONCURRENCY = 8;

export interface BatchRun {
  /** What Glue confirmed. */
  applied: number;
  /** The first thing that went wrong. */
  failure?: string;
  /** False if the deadline left batches unsent. */
  finished: boolean;
}

/** Works through batches until the deadline, or until one throws or is refused whole, as the next would be too. */
export async function runBatches<Item>(
  context: Context,
  items: Item[],
  size: number,
  work: (batch: Item[]) => Promise<BatchOutcome<PartitionInput> | undefined>,
): Promise<BatchRun> {
  const run: BatchRun = { applied: 0, finished: true };
  const batches = chunk(items, size);
  let broken = false;
  const attempt = async (batch: Item[]): Promise<void> => {
    if (broken) return;
    run.finished &&= !context.stopping();
    if (!run.finished) return;
    try {
      const { applied = [], failed = [] } = (await work(batch)) ?? {};
      run.applied += applied.length;
      run.failure ??= failed[0]?.reason;
      broken ||= failed.length === batch.length;
      context.progress.partitions(applied.length);
    } catch (error) {
      if (error instanceof Interrupted) run.finished = false;
      else [broken, run.failure] = [true, run.failure ?? errorMessage(error)];
    }
  };
  await pMap(batches, attempt, { concurrency: Math.min(BATCH_CONCURRENCY, 1 + Math.floor(batches.length / 4)) });
  return run;
}

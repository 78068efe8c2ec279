import type { PartitionInput } from '@aws-sdk/client-glue';
import { Withdrawn } from '../aws/aws.ts';
import { CREATE_BATCH_SIZE, createPartitions } from '../aws/glue-partition-writes.ts';
import type { Context } from '../run/context.ts';
import { partitionMaker, type Table } from '../tables/table.ts';
import { Tally } from '../text.ts';

const BATCH_CONCURRENCY = 64;
// Every item repeats the table's columns, so for a wide table it is bytes that limit the batches in flight.
const MAX_BYTES_IN_FLIGHT = 24 * 1024 * 1024;

/** Sends partitions to Glue in full batches as they are found, and counts what Glue confirms. */
export class PartitionWriter {
  /** What was to be created. A dry run goes no further. */
  readonly planned = new Tally();
  readonly failed = new Tally();
  /** The folders of batches that were not sent, because the run is stopping or the table cannot be written. */
  readonly unsent: string[] = [];
  created = 0;
  /** Created by someone else since the catalog was read. */
  raced = 0;
  failure?: string;
  /** A whole batch failed, so the next would too. */
  broken = false;
  readonly #context: Context;
  readonly #table: Table;
  readonly #dryRun: boolean;
  readonly #make: ReturnType<typeof partitionMaker>;
  readonly #sending = new Set<Promise<void>>();
  #batch = new Map<PartitionInput, string>();
  #batches = 0;
  #batchesAtOnce?: number;

  constructor(context: Context, table: Table, dryRun: boolean) {
    this.#context = context;
    this.#table = table;
    this.#dryRun = dryRun;
    this.#make = partitionMaker(table);
  }

  /** Whether a batch has gone out. The first is never withdrawn, so that even the shortest run makes progress. */
  get started(): boolean {
    return this.#batches > 0;
  }

  /** Resolves when there is room for more. */
  async add(values: string[], folder: string): Promise<void> {
    if (this.#dryRun) return this.planned.add(folder);
    const input = this.#make(values, folder);
    this.#batch.set(input, folder);
    if (this.#batch.size < CREATE_BATCH_SIZE) return;
    this.flush();
    this.#batchesAtOnce ??= Math.min(
      BATCH_CONCURRENCY,
      MAX_BYTES_IN_FLIGHT / CREATE_BATCH_SIZE / JSON.stringify(input).length,
    );
    while (this.#sending.size > this.#batchesAtOnce) await Promise.race(this.#sending);
  }

  flush(): void {
    if (this.#batch.size === 0) return;
    const sending = this.#send(this.#batch, this.#batches++ === 0).finally(() => this.#sending.delete(sending));
    this.#sending.add(sending);
    this.#batch = new Map();
  }

  async finish(): Promise<void> {
    this.flush();
    await Promise.all(this.#sending);
  }

  async #send(batch: Map<PartitionInput, string>, first: boolean): Promise<void> {
    const { aws, stopping, progress } = this.#context;
    const withdrawn = (): boolean => this.broken || (!first && stopping());
    try {
      const { applied, needless, failed } = await createPartitions(aws, this.#table, [...batch.keys()], withdrawn);
      for (const folder of batch.values()) this.planned.add(folder);
      for (const { item } of failed) this.failed.add(batch.get(item) ?? '');
      this.created += applied.length;
      this.raced += needless.length;
      this.failure ??= failed[0]?.reason;
      this.broken ||= failed.length === CREATE_BATCH_SIZE;
      progress.partitions(applied.length);
    } catch (error) {
      if (!(error instanceof Withdrawn)) throw error;
      this.unsent.push(...batch.values());
    }
  }
}

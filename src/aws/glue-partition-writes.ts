import {
  BatchCreatePartitionCommand,
  BatchDeletePartitionCommand,
  BatchUpdatePartitionCommand,
  type ErrorDetail,
  type GlueClient,
  type Partition,
  type PartitionInput,
} from '@aws-sdk/client-glue';
import { errorMessage } from '../errors.ts';
import { type Attempt, type Aws, backOff, Withdrawn } from './aws.ts';
import { hasCode } from './failure.ts';
import { fullName, glue, type TableName } from './glue.ts';
import { lookUpPartitions, tableAddress } from './glue-partition-reads.ts';

export const CREATE_BATCH_SIZE = 100;
export const UPDATE_BATCH_SIZE = 100;
export const DELETE_BATCH_SIZE = 25;
const MAX_ROUNDS = 9;
const TRANSIENT_ITEM_CODE = /Throttl|Timeout|Internal|ServiceUnavailable|ConcurrentModification/;

/** What Glue confirmed of one batch. Every item is in exactly one of the three. */
export interface BatchOutcome<Item> {
  applied: Item[];
  /** Already as wanted, by someone else's doing. */
  needless: Item[];
  failed: { item: Item; reason: string }[];
}

interface ItemError {
  PartitionValues?: string[];
  ErrorDetail?: ErrorDetail;
}

interface BatchCall<Item> {
  action: string;
  /** The per-item code that means the work is already done. */
  doneCode?: string;
  send(client: GlueClient, items: Item[], attempt: Attempt): Promise<ItemError[]>;
  /** Turns a whole-call error into per-item ones where that is possible, and throws it otherwise. */
  itemize?(error: unknown, items: Item[]): Promise<ItemError[]>;
  withdrawn?: () => boolean;
}

const valuesKey = (values: string[] | undefined): string => JSON.stringify(values);

/** Sends one batch until each item is applied or has failed for good: errors also come inside an HTTP 200. */
async function settleBatch<Item extends { Values?: string[] }>(
  aws: Aws,
  table: TableName,
  items: Item[],
  batch: BatchCall<Item>,
): Promise<BatchOutcome<Item>> {
  const outcome: BatchOutcome<Item> = { applied: [], needless: [], failed: [] };
  let replyLost = false;
  for (let round = 1, pending = items; pending.length > 0; round++) {
    if (round > 1) await backOff(round - 1);
    const sent = pending;
    const call = {
      action: batch.action,
      subject: fullName(table),
      withdrawn: round === 1 ? batch.withdrawn : undefined,
    };
    let errors: ItemError[];
    try {
      errors = await aws
        .call(glue, call, (client, attempt) => {
          replyLost ||= attempt.repeated;
          return batch.send(client, sent, attempt);
        })
        .catch((error: unknown) => batch.itemize?.(error, sent) ?? Promise.reject(error));
    } catch (error) {
      if (error instanceof Withdrawn) throw error;
      outcome.failed.push(...sent.map((item) => ({ item, reason: errorMessage(error) })));
      break;
    }
    const details = new Map(errors.map((error) => [valuesKey(error.PartitionValues), error.ErrorDetail ?? {}]));
    const sentKeys = new Set(errors.length > 0 ? sent.map((item) => valuesKey(item.Values)) : []);
    // An error that names no item of the batch could be about any of them.
    const unplaced = [...details].find(([key]) => !sentKeys.has(key))?.[1];
    pending = [];
    for (const item of sent) {
      const detail = errors.length > 0 ? (details.get(valuesKey(item.Values)) ?? unplaced) : undefined;
      const code = detail?.ErrorCode ?? 'an unnamed error';
      if (!detail) outcome.applied.push(item);
      else if (code === batch.doneCode && detail !== unplaced)
        (replyLost ? outcome.applied : outcome.needless).push(item);
      else if (TRANSIENT_ITEM_CODE.test(code) && round < MAX_ROUNDS) pending.push(item);
      else
        outcome.failed.push({ item, reason: `${batch.action} gave ${code}: ${detail.ErrorMessage ?? 'no message'}` });
    }
  }
  return outcome;
}

/** Creates up to `CREATE_BATCH_SIZE` distinct partitions. Throws only `Withdrawn`. */
export function createPartitions(
  aws: Aws,
  table: TableName,
  inputs: PartitionInput[],
  withdrawn?: () => boolean,
): Promise<BatchOutcome<PartitionInput>> {
  const doneCode = 'AlreadyExistsException';
  return settleBatch(aws, table, inputs, {
    action: 'glue:BatchCreatePartition',
    doneCode,
    withdrawn,
    async send(client, PartitionInputList, attempt) {
      const command = new BatchCreatePartitionCommand({ ...tableAddress(aws, table), PartitionInputList });
      return (await client.send(command, attempt)).Errors ?? [];
    },
    async itemize(error, items) {
      if (!hasCode(error, doneCode)) throw error;
      const wanted = items.map((item) => item.Values ?? []);
      const existing = new Set((await lookUpPartitions(aws, table, wanted)).map(({ Values }) => valuesKey(Values)));
      return wanted.map((PartitionValues) => ({
        PartitionValues,
        ErrorDetail: existing.has(valuesKey(PartitionValues))
          ? { ErrorCode: doneCode }
          : { ErrorCode: 'ConcurrentModificationException', ErrorMessage: errorMessage(error) },
      }));
    },
  });
}

/** All that Glue accepts back of a partition. It must have been read with its columns. */
export function toPartitionInput(partition: Partition): PartitionInput {
  const { Values, StorageDescriptor: descriptor, Parameters, LastAccessTime, LastAnalyzedTime } = partition;
  // Glue resolves a registry schema into columns; a descriptor carries one or the other.
  const StorageDescriptor = descriptor?.SchemaReference ? { ...descriptor, Columns: undefined } : descriptor;
  return { Values, StorageDescriptor, Parameters, LastAccessTime, LastAnalyzedTime };
}

/** Replaces the whole definitions of up to `UPDATE_BATCH_SIZE` partitions. */
export function updatePartitions(
  aws: Aws,
  table: TableName,
  inputs: PartitionInput[],
): Promise<BatchOutcome<PartitionInput>> {
  return settleBatch(aws, table, inputs, {
    action: 'glue:BatchUpdatePartition',
    async send(client, items, attempt) {
      const Entries = items.map((PartitionInput) => ({ PartitionValueList: PartitionInput.Values, PartitionInput }));
      const command = new BatchUpdatePartitionCommand({ ...tableAddress(aws, table), Entries });
      const { Errors = [] } = await client.send(command, attempt);
      return Errors.map(({ PartitionValueList, ErrorDetail }) => ({
        PartitionValues: PartitionValueList,
        ErrorDetail,
      }));
    },
  });
}

/** Deletes up to `DELETE_BATCH_SIZE` partitions from the catalog. */
export function deletePartitions(
  aws: Aws,
  table: TableName,
  partitions: PartitionInput[],
): Promise<BatchOutcome<PartitionInput>> {
  return settleBatch(aws, table, partitions, {
    action: 'glue:BatchDeletePartition',
    doneCode: 'EntityNotFoundException',
    async send(client, items, attempt) {
      const PartitionsToDelete = items.map(({ Values }) => ({ Values }));
      const command = new BatchDeletePartitionCommand({ ...tableAddress(aws, table), PartitionsToDelete });
      return (await client.send(command, attempt)).Errors ?? [];
    },
  });
}

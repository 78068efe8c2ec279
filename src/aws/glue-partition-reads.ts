import { BatchGetPartitionCommand, GetPartitionsCommand, type Partition } from '@aws-sdk/client-glue';
import pMap from 'p-map';
import { chunk } from '../collections.ts';
import { plural } from '../text.ts';
import { type Aws, backOff } from './aws.ts';
import { fullName, glue, type TableName } from './glue.ts';

const PAGE_SIZE = 1000;
const SEGMENTS = 10;
export const KEYS_PER_LOOKUP = 1000;
const LOOKUP_CONCURRENCY = 8;
const MAX_ROUNDS_WITHOUT_PROGRESS = 6;

export interface FirstPage {
  partitions: Partition[];
  /** The table has no other partitions. */
  complete: boolean;
}

/** Where the read of one segment stands. */
export interface SegmentPosition {
  segment: number;
  token?: string;
}

export interface ReadOptions {
  /** Include each partition's columns. Never write back a partition that was read without them. */
  columns?: boolean;
  pageSize?: number;
}

export const tableAddress = (aws: Aws, table: TableName) => ({
  CatalogId: aws.catalogId,
  DatabaseName: table.database,
  TableName: table.name,
});

function readPage(aws: Aws, table: TableName, options: ReadOptions, { segment, token }: Partial<SegmentPosition>) {
  const input = {
    ...tableAddress(aws, table),
    MaxResults: options.pageSize ?? PAGE_SIZE,
    ExcludeColumnSchema: !options.columns,
    Segment: segment === undefined ? undefined : { SegmentNumber: segment, TotalSegments: SEGMENTS },
    NextToken: token,
  };
  return aws.call(glue, { action: 'glue:GetPartitions', subject: fullName(table) }, (client, attempt) =>
    client.send(new GetPartitionsCommand(input), attempt),
  );
}

/** Some of the table's partitions, in no particular order; none only if it has none. */
export async function readFirstPage(aws: Aws, table: TableName, options: ReadOptions = {}): Promise<FirstPage> {
  for (let token: string | undefined; ; ) {
    const { Partitions = [], NextToken } = await readPage(aws, table, options, { token });
    if (Partitions.length > 0 || !NextToken) return { partitions: Partitions, complete: !NextToken };
    token = NextToken;
  }
}

/**
 * Hands every partition to `visit` once. `start` is a first page, which is all that most tables need, or the
 * positions that an earlier read returned. Returns the positions left unread if `stopping` cut it short.
 */
export async function readPartitions(
  aws: Aws,
  table: TableName,
  start: FirstPage | SegmentPosition[],
  visit: (partition: Partition) => void,
  options: ReadOptions & { stopping?: () => boolean } = {},
): Promise<SegmentPosition[]> {
  if (!Array.isArray(start) && start.complete) {
    for (const partition of start.partitions) visit(partition);
    return [];
  }
  const positions = Array.isArray(start)
    ? start
    : Array.from({ length: SEGMENTS }, (_, segment): SegmentPosition => ({ segment }));
  let failed = false;
  const readSegment = async ({ segment, token }: SegmentPosition): Promise<SegmentPosition[]> => {
    do {
      const page = await readPage(aws, table, options, { segment, token });
      for (const partition of page.Partitions ?? []) visit(partition);
      token = page.NextToken;
    } while (token && !failed && !options.stopping?.());
    return token ? [{ segment, token }] : [];
  };
  try {
    return (await Promise.all(positions.map(readSegment))).flat();
  } catch (error) {
    failed = true;
    throw error;
  }
}

/** The partitions that exist among these values, with their columns. */
export async function lookUpPartitions(aws: Aws, table: TableName, wanted: string[][]): Promise<Partition[]> {
  const lookUp = async (batch: string[][]): Promise<Partition[]> => {
    const found: Partition[] = [];
    let keys: { Values: string[] | undefined }[] = batch.map((Values) => ({ Values }));
    for (let stalled = 0; keys.length > 0; ) {
      if (stalled >= MAX_ROUNDS_WITHOUT_PROGRESS) {
        throw new Error(`glue:BatchGetPartition kept leaving ${plural(keys.length, 'partition')} unprocessed.`);
      }
      if (stalled > 0) await backOff(stalled);
      const input = { ...tableAddress(aws, table), PartitionsToGet: keys };
      const { Partitions = [], UnprocessedKeys = [] } = await aws.call(
        glue,
        { action: 'glue:BatchGetPartition', subject: fullName(table) },
        (client, attempt) => client.send(new BatchGetPartitionCommand(input), attempt),
      );
      found.push(...Partitions);
      stalled = UnprocessedKeys.length < keys.length ? 0 : stalled + 1;
      keys = UnprocessedKeys;
    }
    return found;
  };
  return (await pMap(chunk(wanted, KEYS_PER_LOOKUP), lookUp, { concurrency: LOOKUP_CONCURRENCY })).flat();
}

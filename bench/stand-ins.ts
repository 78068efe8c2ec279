import { Glue, type StorageDescriptor } from '@aws-sdk/client-glue';
import { paginateListObjectsV2, S3 } from '@aws-sdk/client-s3';
import pMap from 'p-map';
import type { Sandbox } from '../sandbox/index.ts';
import { chunk } from '../src/collections.ts';
import { TODAY } from './lakes.ts';

// Stand-ins for the Python tools: the same calls in the same order. They are timed in process, without start-up.

const PATIENT_ATTEMPTS = 30;

export function createStandIns(sandbox: Sandbox, DatabaseName: string) {
  const credentials = { accessKeyId: 'sandbox', secretAccessKey: 'sandbox' };
  const config = { endpoint: sandbox.endpoint, region: 'us-east-1', credentials };
  const glue = new Glue({ ...config, maxAttempts: 1 });
  const s3 = new S3(config);
  const today = TODAY.split('-');

  /** boto3's default: wait up to 1, 2, 4… seconds after a throttle. */
  async function patiently<Output>(call: () => Promise<Output>): Promise<Output> {
    for (let attempt = 0; ; attempt++) {
      try {
        return await call();
      } catch (error) {
        if (attempt === PATIENT_ATTEMPTS || (error as Error).name !== 'ThrottlingException') throw error;
        await new Promise((wake) => setTimeout(wake, Math.random() * 1000 * 2 ** attempt));
      }
    }
  }
  const describe = async (Name: string): Promise<StorageDescriptor> =>
    (await patiently(() => glue.getTable({ DatabaseName, Name }))).Table?.StorageDescriptor ?? {};
  const tablePrefix = (table: string): string => `${DatabaseName}.${table}/`;
  const parseValues = (folder: string): string[] => [...folder.matchAll(/=([^/]+)/g)].map(([, value = '']) => value);

  async function create(TableName: string, descriptor: StorageDescriptor, folders: string[]): Promise<void> {
    for (const batch of chunk(folders, 100)) {
      const PartitionInputList = batch.map((folder) => ({
        Values: parseValues(folder),
        StorageDescriptor: { ...descriptor, Location: `s3://lake/${folder}` },
      }));
      await patiently(() => glue.batchCreatePartition({ DatabaseName, TableName, PartitionInputList }));
    }
  }
  const todaysFolder = (table: string): string =>
    `${tablePrefix(table)}year=${today[0]}/month=${today[1]}/day=${today[2]}/`;

  async function walk(Prefix: string, depth: number): Promise<string[]> {
    if (depth === 0) return [Prefix];
    const folders: string[] = [];
    for await (const page of paginateListObjectsV2({ client: s3 }, { Bucket: 'lake', Prefix, Delimiter: '/' })) {
      for (const child of page.CommonPrefixes ?? []) folders.push(...(await walk(child.Prefix ?? '', depth - 1)));
    }
    return folders;
  }

  return {
    /** GetTable, then BatchCreatePartition, table by table. */
    async loop(tables: string[], threads: number): Promise<undefined> {
      await pMap(tables, async (table) => create(table, await describe(table), [todaysFolder(table)]), {
        concurrency: threads,
      });
    },
    /** awswrangler: one flat listing, then serial batches without columns. */
    async flatListing(table: string): Promise<undefined> {
      const folders = new Set<string>();
      for await (const page of paginateListObjectsV2({ client: s3 }, { Bucket: 'lake', Prefix: tablePrefix(table) })) {
        for (const { Key = '' } of page.Contents ?? []) folders.add(Key.slice(0, Key.lastIndexOf('/') + 1));
      }
      await create(table, {}, [...folders]);
    },
    /** glutil: a serial folder walk, BatchGetPartition, then serial batches. */
    async folderWalk(TableName: string, depth: number): Promise<undefined> {
      const descriptor = await describe(TableName);
      const missing = new Map(
        (await walk(tablePrefix(TableName), depth)).map((folder) => [String(parseValues(folder)), folder]),
      );
      for (const folders of chunk([...missing.values()], 1000)) {
        const PartitionsToGet = folders.map((folder) => ({ Values: parseValues(folder) }));
        const { Partitions = [] } = await glue.batchGetPartition({ DatabaseName, TableName, PartitionsToGet });
        for (const { Values } of Partitions) missing.delete(String(Values));
      }
      await create(TableName, descriptor, [...missing.values()]);
    },
  };
}

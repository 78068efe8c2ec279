// The least that a program on the JavaScript SDK must do to register every missing folder of a database's tables.
// It knows the layout, checks nothing else and reports nothing.
import { Glue, paginateGetPartitions, paginateGetTables, type Table } from '@aws-sdk/client-glue';
import { paginateListObjectsV2, S3 } from '@aws-sdk/client-s3';
import pMap from 'p-map';

const TABLE_CONCURRENCY = 22;
const DatabaseName = 'bench';
const glue = new Glue({ maxAttempts: 10 });
const s3 = new S3();

async function listFolders(location: string): Promise<Set<string>> {
  const { host: Bucket, pathname } = new URL(location);
  const folders = new Set<string>();
  for await (const page of paginateListObjectsV2({ client: s3 }, { Bucket, Prefix: pathname.slice(1) })) {
    for (const { Key = '' } of page.Contents ?? [])
      folders.add(`s3://${Bucket}/${Key.slice(0, Key.lastIndexOf('/') + 1)}`);
  }
  return folders;
}

async function readLocations(TableName: string | undefined): Promise<Set<string | undefined>> {
  const locations = new Set<string | undefined>();
  const input = { DatabaseName, TableName, ExcludeColumnSchema: true };
  for await (const page of paginateGetPartitions({ client: glue, pageSize: 1000 }, input)) {
    for (const partition of page.Partitions ?? []) locations.add(partition.StorageDescriptor?.Location);
  }
  return locations;
}

async function syncTable({ Name: TableName, StorageDescriptor: descriptor }: Table): Promise<void> {
  const [folders, registered] = await Promise.all([listFolders(descriptor?.Location ?? ''), readLocations(TableName)]);
  const PartitionInputList = [...folders]
    .filter((folder) => !registered.has(folder))
    .map((Location) => ({
      Values: [...Location.matchAll(/=([^/]+)/g)].map(([, value = '']) => value),
      StorageDescriptor: { ...descriptor, Location },
    }));
  if (PartitionInputList.length > 0) await glue.batchCreatePartition({ DatabaseName, TableName, PartitionInputList });
}

const tables: Table[] = [];
for await (const page of paginateGetTables({ client: glue, pageSize: 100 }, { DatabaseName })) {
  tables.push(...(page.TableList ?? []));
}
await pMap(tables, syncTable, { concurrency: TABLE_CONCURRENCY });

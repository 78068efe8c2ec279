import { gzipSync } from 'node:zlib';
import type { Trino } from './engines/index.ts';
import { addTable, type ParquetColumn, parquetFile, type TableHandle, type TableOptions } from './fixtures.ts';
import type { Sandbox } from './index.ts';

export const HOUR_MS = 3_600_000;
export const DAY_MS = 24 * HOUR_MS;
export const LAKE = 's3://acme-lake';
export const LOGS = 's3://acme-logs';
const YMD = ['year', 'month', 'day'];
const REGIONS = ['eu-west-1', 'us-east-1'];
const ROWS_A_FILE = 20;

/** One load of one table. */
interface Batch {
  /** Days before today. */
  age: number;
  date: string;
  /** Year, month and day. */
  parts: string[];
  modified: Date;
}

/** A batch for each day from `oldest` days ago to `newest`. Yesterday's landed two hours ago. */
function batches(now: Date, oldest: number, newest = 1): Batch[] {
  return Array.from({ length: oldest - newest + 1 }, (_, at) => {
    const age = oldest - at;
    const date = new Date(now.getTime() - age * DAY_MS).toISOString().slice(0, 10);
    return { age, date, parts: date.split('-'), modified: new Date(now.getTime() - (age - 1) * DAY_MS - 2 * HOUR_MS) };
  });
}

const rows = <Cell>(cell: (row: number) => Cell): Cell[] => Array.from({ length: ROWS_A_FILE }, (_, row) => cell(row));
const lines = (line: (row: number) => string): string => `${rows(line).join('\n')}\n`;
const idOf = ({ age }: Batch, row: number): number => 100_000 - age * ROWS_A_FILE + row;
const priceOf = (batch: Batch, row: number): number => 5 + ((idOf(batch, row) * 7919) % 20_000) / 100;
const timeOf = ({ modified }: Batch, row: number): Date => new Date(modified.getTime() - (ROWS_A_FILE - row) * 60_000);

function load(table: TableHandle, values: string[], file: string, body: string | Uint8Array, modified: Date) {
  table.write(file, body, { modified });
  return { register: () => table.register(values, file.slice(0, file.lastIndexOf('/') + 1)) };
}

function addSales(sandbox: Sandbox, now: Date): void {
  const add = (name: string, options: TableOptions): TableHandle =>
    addTable(sandbox, `sales.${name}`, { location: `${LAKE}/sales/${name}/`, ...options });
  const daily = (table: TableHandle, batch: Batch, name: string, body: string | Uint8Array) =>
    load(table, [batch.date], `dt=${batch.date}/${name}`, body, batch.modified);

  // Healthy: only today's partition is still to come.
  const orders = add('orders', {
    keys: YMD,
    format: 'parquet',
    columns: ['order_id:bigint', 'customer_id:bigint', 'total:double', 'updated_at:timestamp'],
    parameters: { classification: 'parquet', UPDATED_BY_CRAWLER: 'sales-orders' },
  });
  const sinceLastYear = Math.floor((now.getTime() - Date.UTC(now.getUTCFullYear() - 1, 0, 1)) / DAY_MS);
  for (const batch of batches(now, sinceLastYear)) {
    const file = parquetFile([
      { name: 'order_id', type: 'int64', data: rows((row) => idOf(batch, row)) },
      { name: 'customer_id', type: 'int64', data: rows((row) => 1 + (idOf(batch, row) % ROWS_A_FILE)) },
      { name: 'total', type: 'double', data: rows((row) => priceOf(batch, row)) },
      { name: 'updated_at', type: 'timestamp', data: rows((row) => timeOf(batch, row)) },
    ]);
    const folder = YMD.map((key, at) => `${key}=${batch.parts[at]}`).join('/');
    load(orders, batch.parts, `${folder}/part-0.parquet`, file, batch.modified).register();
  }

  // Its newest files have a column that the table lacks.
  const customers = add('customers', { keys: ['dt'], format: 'parquet', columns: ['customer_id:bigint', 'country'] });
  for (const batch of batches(now, 30)) {
    const columns: ParquetColumn[] = [
      { name: 'customer_id', type: 'int64', data: rows((row) => row + 1) },
      { name: 'country', type: 'string', data: rows((row) => (row % 3 ? 'ZA' : 'DE')) },
    ];
    if (batch.age <= 3)
      columns.push({ name: 'loyalty_tier', type: 'string', data: rows((row) => (row % 4 ? 'basic' : 'gold')) });
    daily(customers, batch, 'part-0.parquet', parquetFile(columns)).register();
  }

  // Its history was copied in and never registered.
  const refunds = add('refunds', { keys: ['dt'], columns: ['order_id:bigint', 'amount:double'] });
  for (const batch of batches(now, 90)) {
    const body = lines((row) => `${idOf(batch, row)},${priceOf(batch, row).toFixed(2)}`);
    const partition = daily(refunds, batch, 'refunds.csv', body);
    if (batch.age <= 14) partition.register();
  }

  // Stale: its last load was two nights ago.
  const inventory = add('inventory', { keys: ['dt'], columns: ['sku', 'in_stock:int'] });
  for (const batch of batches(now, 30, 3)) {
    const body = lines((row) => `SKU-${row},${idOf(batch, row) % 97}`);
    daily(inventory, batch, 'stock.csv', body).register();
  }

  const feed = add('weekly_feed', { keys: ['dt'], columns: ['sku', 'list_price:double'] });
  for (const batch of batches(now, 84).filter(({ age }) => age % 7 === 4)) {
    const body = lines((row) => `SKU-${row},${priceOf(batch, row).toFixed(2)}`);
    daily(feed, batch, 'prices.csv', body).register();
  }
}

/** Tables that keep no partitions in the catalog. */
async function addOtherKinds(sandbox: Sandbox, trino?: Trino): Promise<void> {
  const view = {
    originalSql: 'SELECT order_id, total FROM sales.orders WHERE total > 100',
    catalog: 'awsdatacatalog',
    schema: 'sales',
    owner: 'analyst',
    columns: [
      { name: 'order_id', type: 'bigint' },
      { name: 'total', type: 'double' },
    ],
  };
  addTable(sandbox, 'sales.big_orders', {
    keys: [],
    location: '',
    columns: ['order_id:bigint', 'total:double'],
    parameters: { presto_view: 'true', comment: 'Presto View' },
    table: {
      TableType: 'VIRTUAL_VIEW',
      ViewOriginalText: `/* Presto View: ${Buffer.from(JSON.stringify(view)).toString('base64')} */`,
      ViewExpandedText: '/* Presto View */',
    },
  });

  // Only an engine can write Iceberg's metadata, so without one the table is just its catalog entry.
  const location = `${LAKE}/sales/shipments`;
  if (trino) {
    await trino.query(`CREATE TABLE iceberg.sales.shipments WITH (location = '${location}') AS SELECT 1 AS order_id`);
  } else {
    const parameters = { table_type: 'ICEBERG' };
    addTable(sandbox, 'sales.shipments', { keys: [], location, columns: ['order_id:int'], parameters });
  }
}

function addLogs(sandbox: Sandbox, now: Date): void {
  const account = sandbox.accountId;
  const json = (record: (row: number) => object): Uint8Array => gzipSync(lines((row) => JSON.stringify(record(row))));

  // A lifecycle rule has removed its oldest folders, and their partitions are left.
  const alb = addTable(sandbox, 'logs.alb', {
    keys: ['region', ...YMD],
    location: `${LOGS}/AWSLogs/${account}/elasticloadbalancing/`,
    columns: ['time', 'status:int', 'request'],
  });
  for (const batch of batches(now, 35)) {
    for (const region of REGIONS) {
      const values = [region, ...batch.parts];
      const body = lines((row) => `${timeOf(batch, row).toISOString()},${row % 9 ? 200 : 502},GET /cart`);
      if (batch.age > 30) alb.register(values, `${values.join('/')}/`);
      else load(alb, values, `${values.join('/')}/shop.log.gz`, gzipSync(body), batch.modified).register();
    }
  }

  // The table is younger than the trail.
  const cloudtrail = addTable(sandbox, 'logs.cloudtrail', {
    keys: ['region', ...YMD],
    location: `${LOGS}/AWSLogs/${account}/CloudTrail/`,
    format: 'json',
    columns: ['eventtime', 'eventname'],
  });
  for (const batch of batches(now, 60)) {
    for (const region of REGIONS) {
      const values = [region, ...batch.parts];
      const body = json((row) => ({ eventTime: timeOf(batch, row), eventName: 'AssumeRole' }));
      const partition = load(cloudtrail, values, `${values.join('/')}/trail.json.gz`, body, batch.modified);
      if (batch.age <= 10) partition.register();
    }
  }

  // Firehose's own folders, one an hour.
  const clicks = addTable(sandbox, 'logs.clickstream', {
    keys: ['datehour'],
    location: `${LOGS}/firehose/clickstream/`,
    format: 'json',
    columns: ['page', 'clicked_at'],
  });
  for (let hours = 7 * 24; hours >= 1; hours--) {
    const modified = new Date(now.getTime() - hours * HOUR_MS);
    const datehour = modified.toISOString().slice(0, 13).replace(/[-T]/g, '/');
    const body = json((row) => ({ page: `/products/${row}`, clicked_at: modified }));
    load(clicks, [datehour], `${datehour}/clickstream-1.gz`, body, modified).register();
  }
}

/** Writes one day of a dataset under raw/, where nothing has a table at first. */
export function writeRawDay(sandbox: Sandbox, dataset: string, modified: Date, record: (row: number) => object): void {
  const folder = modified.toISOString().slice(0, 10).replaceAll('-', '/');
  const body = lines((row) => JSON.stringify(record(row)));
  sandbox.s3.put(`${LAKE}/raw/${dataset}/${folder}/part-0.json`, body, { modified });
}

export const makeReview = (row: number): object => ({ sku: `SKU-${row}`, stars: 1 + (row % 5) });

export async function addSampleTables(sandbox: Sandbox, now: Date, trino?: Trino): Promise<void> {
  addSales(sandbox, now);
  addLogs(sandbox, now);
  for (const { modified } of batches(now, 15, 2)) writeRawDay(sandbox, 'reviews', modified, makeReview);
  await addOtherKinds(sandbox, trino);
}

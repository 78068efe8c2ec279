// Checks `discover --yes` on a folder of sample files and their right answers: npm run corpus -- FOLDER
import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import type { Column } from '@aws-sdk/client-glue';
import { decompress } from 'fzstd';
import pMap from 'p-map';
import Papa from 'papaparse';
import { matchesField, matchesValue } from '../sandbox/engines/cells.ts';
import { startLake } from '../sandbox/engines/index.ts';
import { discover } from '../src/commands/discover.ts';
import { parseConfig } from '../src/config/load.ts';
import { errorMessage } from '../src/errors.ts';
import { parseType } from '../src/schema/hive-type.ts';

/** An entry of `files` in the folder's truth.json. */
interface Truth {
  file: string;
  format: string;
  rowCount: number;
  /** What Trino made of a table that was defined by hand. It ends in "right" if the file can be read. */
  trino434: string;
  compression?: 'gzip' | 'zstd' | null;
  columns?: { name: string; type: string }[];
  delimiter?: string;
  quote?: string | null;
  escape?: string | null;
  header?: boolean;
  preambleLines?: number;
}

const [folder] = process.argv.slice(2);
if (!folder) throw new Error('Name the folder that holds truth.json.');
const readFile = (name: string): Buffer => readFileSync(join(folder, name));

function readText({ file, compression }: Truth): string {
  const bytes = readFile(file);
  return new TextDecoder().decode(compression ? { gzip: gunzipSync, zstd: decompress }[compression](bytes) : bytes);
}

function compareCsv(truth: Truth, rows: unknown[][]): string | undefined {
  const quoteChar = truth.quote ?? '\0';
  const options = {
    delimiter: truth.delimiter,
    quoteChar,
    escapeChar: truth.escape ?? quoteChar,
    skipEmptyLines: true,
  };
  const skipped = (truth.preambleLines ?? 0) + Number(truth.header);
  const written = Papa.parse<string[]>(readText(truth), options).data.slice(skipped);
  const at = rows.findIndex(
    (row, at) => row.length !== written[at]?.length || !written[at].every((text, n) => matchesField(text, row[n])),
  );
  return at < 0 ? undefined : `${JSON.stringify(written[at])} came back as ${JSON.stringify(rows[at])}`;
}

function compareJson(truth: Truth, rows: unknown[][], columns: Column[]): string | undefined {
  const fields = columns.map(({ Name = '', Type = '' }) => ({ name: Name, type: parseType(Type) }));
  const lines = readText(truth).trim().split('\n');
  // Keys that differ only in case have a column each, in their order.
  const matches = (value: object, row: unknown[] = []): boolean =>
    matchesValue(value, row, { kind: 'struct', fields }) ||
    JSON.stringify(Object.values(value)) === JSON.stringify(row);
  const at = lines.findIndex((line, at) => !matches(JSON.parse(line), rows[at]));
  return at < 0 ? undefined : `${lines[at]} came back as ${JSON.stringify(rows[at])}`;
}

/** How the table differs from the truth, if it does. */
function compare(truth: Truth, rows: unknown[][], columns: Column[]): string | undefined {
  if (rows.length !== truth.rowCount) return `${rows.length} rows, not ${truth.rowCount}`;
  if (truth.format === 'csv') return compareCsv(truth, rows);
  if (truth.format === 'json') return compareJson(truth, rows, columns);
  const found = columns.map(({ Name, Type }) => `${Name}:${Type}`).join();
  const right = truth.columns?.map(({ name, type }) => `${name}:${type}`).join();
  return found === right ? undefined : `columns ${found}, not ${right}`;
}

/** Athena has no union type, though Trino reads one. */
const isReadable = ({ trino434, columns = [] }: Truth): boolean =>
  trino434.endsWith('right') && !columns.some(({ type }) => type.includes('uniontype'));

const { files } = JSON.parse(String(readFile('truth.json'))) as { files: Truth[] };
const { sandbox, trino, stop } = await startLake({ iceberg: false });
Object.assign(process.env, sandbox.env);

async function check(truth: Truth, at: number): Promise<[verdict: 'right' | 'reported' | 'WRONG', detail?: string]> {
  const database = `corpus${at}`;
  const location = `s3://lake/${database}/`;
  sandbox.s3.put(`${location}t/${basename(truth.file)}`, readFile(truth.file));
  const environment = { config: parseConfig(''), aws: { endpoint: sandbox.endpoint } };
  const { ok, tables } = await discover.execute({ locations: [location], database, yes: true }, environment);
  if (!ok) return [isReadable(truth) ? 'WRONG' : 'reported', JSON.stringify(tables)];
  const columns = sandbox.glue.table(database, 't').StorageDescriptor?.Columns ?? [];
  const fault = await trino
    .query(`SELECT * FROM ${database}.t`)
    .then((rows) => compare(truth, rows, columns), errorMessage);
  return fault ? ['WRONG', fault] : ['right'];
}

try {
  const results = await pMap(files, check, { concurrency: 4 });
  for (const [at, [verdict, detail = '']] of results.entries())
    console.log(`${verdict.padEnd(8)} ${files[at]?.file} ${detail}`);
  const count = (wanted: string): number => results.filter(([verdict]) => verdict === wanted).length;
  console.log(`${count('right')} right, ${count('reported')} reported, ${count('WRONG')} wrong`);
  process.exitCode = count('WRONG') > 0 ? 1 : 0;
} finally {
  await stop();
}

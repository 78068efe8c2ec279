import { randomBytes } from 'node:crypto';
import { expect, it } from 'vitest';
import { COMPRESSORS } from '../../sandbox/files/compress.ts';
import { WRITERS } from '../../sandbox/files/index.ts';
import { discover } from '../../src/commands/discover.ts';
import { sync } from '../../src/commands/sync.ts';
import { NOW, useLake } from '../support/harness.ts';
import { HOSTILE } from './hostile.ts';

const { sandbox, run } = await useLake();
const YES = { locations: 's3://lake/raw/', database: 'raw', yes: true };
const put = (key, body) => sandbox.s3.put(`s3://lake/raw/${key}`, body, { modified: NOW });
const statuses = ({ tables }) => tables.map(({ table, status }) => `${table} ${status}`).sort();
const columns = ['id', 'name'].map((name) => ({ name, type: 'string' }));

it.each([
  ['parquet', 'deep-thrift.parquet'],
  ['parquet', 'footer-beyond-file.parquet'],
  ['orc', 'cycle.orc'],
  ['avro', 'endless-map.avro'],
  ['json', 'open-string.json'],
  ['csv', 'open-quotes.csv'],
])('fails only the %s table that holds %s, in discover and in sync', async (format, name) => {
  const [, problem, make] = HOSTILE.find(([key]) => key === name);
  const sound = WRITERS[format]({ columns, rows: [['a', 'b']] });
  for (const table of ['good', 'spoilt']) put(`${table}/dt=2024-03-04/a.${format}`, sound);
  put(`bad/dt=2024-03-04/${name}`, make());
  const discovered = await run(discover, YES);
  expect(statuses(discovered)).toEqual(['raw.bad failed', 'raw.good changed', 'raw.spoilt changed']);
  expect(discovered.tables.find(({ table }) => table === 'raw.bad').reason).toMatch(problem);

  put(`good/dt=2024-03-05/a.${format}`, sound);
  put(`spoilt/dt=2024-03-05/${name}`, make());
  const synced = await run(sync, { tables: ['raw.*'] });
  expect(synced.ok).toBe(false);
  expect(statuses(synced)).toEqual(['raw.good changed', expect.stringMatching(/^raw.spoilt (?!changed|unchanged)/)]);
  expect(JSON.stringify(synced.tables.find(({ table }) => table === 'raw.spoilt'))).toContain(name);
});

// Random text, so that no codec brings a file under the limit.
const rows = Array.from({ length: 1500 }, (_, at) => [`id${at}`, `x${randomBytes(1000).toString('hex')}`]);

async function discoverRanges(name, body) {
  expect(body.length).toBeGreaterThan(1_200_000);
  put(`t/${name}`, body);
  expect(statuses(await run(discover, YES))).toEqual(['raw.t changed']);
  const reads = sandbox.calls.filter(({ action }) => action === 'GetObject');
  return reads.map(({ input }) => /^bytes=(\d+)-(\d+)$/.exec(input.Range).slice(1).map(Number));
}

it.each([...Object.keys(COMPRESSORS).map((extension) => ['csv', extension]), ['json', ''], ['json', '.gz']])(
  'reads at most 1 MB of a %s%s file',
  async (format, extension) => {
    const body = COMPRESSORS[extension](WRITERS[format]({ columns, rows }));
    const ranges = await discoverRanges(`a.${format}${extension}`, body);
    expect(ranges.reduce((sum, [first, last]) => sum + last + 1 - first, 0)).toBeLessThanOrEqual(1_000_000);
  },
);

it.each(['parquet', 'orc', 'avro'])('reads only the end of a %s file that holds the schema', async (format) => {
  const body = WRITERS[format]({ columns, rows });
  const first = format === 'avro' ? 0 : body.length - 65_536;
  expect(await discoverRanges(`a.${format}`, body)).toEqual([[first, first + 65_535]]);
});

import { describe, expect, it } from 'vitest';
import { Aws } from '../../src/aws/aws.ts';
import { parseConfig } from '../../src/config/load.ts';
import { findDatasets } from '../../src/discover/find.ts';
import { chooseKeys, nameKeys } from '../../src/discover/keys.ts';
import { tableNamer } from '../../src/discover/names.ts';
import { chooseSamples } from '../../src/discover/survey.ts';
import { daysFrom, useLake } from '../support/harness.ts';

const { sandbox, table } = await useLake();
const ROOT = 's3://lake/raw/';

/** The datasets' folders, each with a ! if it has a problem. */
async function find(keys, options = {}) {
  sandbox.s3.createBucket('lake');
  for (const key of keys) sandbox.s3.put(ROOT + key, key.endsWith('/') ? '' : 'x');
  const aws = new Aws({ endpoint: sandbox.endpoint });
  try {
    const datasets = await findDatasets({ aws, config: parseConfig('tables: db.*') }, ROOT, options);
    return datasets.map(
      ({ location, problem, tableFormat }) => location.url.slice(ROOT.length) + (tableFormat ?? (problem ? '!' : '')),
    );
  } finally {
    aws.close();
  }
}

describe('finding datasets', () => {
  it.each([
    ['like datasets', ['orders/dt=2024-01-01/a', 'returns/dt=2024-01-01/a'], ['orders/', 'returns/']],
    ['numbered datasets', ['t001/a', 't002/a', 't003/a'], ['t001/', 't002/', 't003/']],
    ['the folder itself', ['dt=2024-01-01/a', 'dt=2024-01-02/a'], ['']],
    ['files only', ['a.csv', 'b.csv'], ['']],
    ['bare dates', ['web/clicks/2024/01/01/a', 'web/views/20240101/a'], ['web/clicks/', 'web/views/']],
    ['dated runs', ['x/run_2024-01-01/a', 'x/run_2024-01-02/a'], ['x/']],
    ['dated dumps of two things', ['a_20240101/f', 'b_20240101/f'], ['a_20240101/', 'b_20240101/']],
    ['ids', ['x/1001/a', 'x/17/a', 'y/0f8fad5b-d9cb-469f-a165-70867728950e/a'], ['x/', 'y/']],
    ['ids of which some look like years', ['x/1001/a', 'x/2001/a', 'x/2002/a'], ['x/']],
    ['datasets below ids', ['17/orders/a', '17/users/a'], ['17/orders/', '17/users/']],
    [
      'AWS logs',
      ['AWSLogs/123456789012/CloudTrail/eu-west-1/2024/01/01/a', 'AWSLogs/123456789012/Config/eu-west-1/2024/1/1/a'],
      ['AWSLogs/123456789012/CloudTrail/', 'AWSLogs/123456789012/Config/'],
    ],
    ['a hidden key', ['x/_dt=2024-01-01/a'], ['x/']],
    ['no data', ['a/', 'b/_SUCCESS', 'c/dt=1/', 'd/_temporary/0/a', '_e/a', 'f/README.md', 'g/dt=1/.a.crc'], []],
    ['files beside an empty folder', ['x/a', 'x/old/'], ['x/']],
    ['files beside a dataset', ['a.csv', 'x/a'], ['!', 'x/']],
    ['a document beside a dataset', ['README', 'notes.md', 'x/a'], ['x/']],
    ['data named like a document', ['x/licenses.csv', 'y/readme_views.json'], ['x/', 'y/']],
    ['partitions beside datasets', ['2024/a', 'x/a'], ['!', 'x/']],
    ['a scratch folder in a table', ['x/year=2024/a', 'x/tmp/a'], ['x/']],
    [
      'table formats',
      ['d/_delta_log/0.json', 'd/a', 'h/.hoodie/x', 'h/2024/a', 'i/data/dt=1/a', 'i/metadata/v1.metadata.json'],
      ['d/delta', 'h/hudi', 'i/iceberg'],
    ],
    ['a Delta table in each partition', ['x/tenant=a/_delta_log/0.json', 'x/tenant=a/f'], ['x/delta']],
    ['a doubled slash', ['x//a', 'y//', 'y/a'], ['x/!', 'y/']],
    ['a dataset called metadata', ['x/data/a', 'x/metadata/a.json'], ['x/data/', 'x/metadata/']],
  ])('%s', async (_, keys, expected) => expect(await find(keys)).toEqual(expected));

  it('sees a marker that sorts after a page of files', async () => {
    const keys = daysFrom('2020-01-01', 1100).map((day) => `d/Date=${day.join('-')}/a`);
    expect(await find([...keys, 'd/_delta_log/0.json'])).toEqual(['d/delta']);
  });

  it('passes over exclusions', async () => {
    const keys = ['tmp/a', 'x/a.csv', 'y/a.json', 'z/dt=1/a.json', 'loose.json'];
    expect(await find(keys, { exclusions: ['tmp/**', '**.json'] })).toEqual(['x/']);
  });

  it.each([
    ['at its folder, in another spelling', 's3a://lake/raw/x', ['x2/']],
    ['above it', 's3://lake/', []],
    ['at one of its partitions', 's3://lake/raw/x/dt=2024-01-01/', ['x/!', 'x2/']],
    ['in another bucket', 's3://lake2/raw/x/', ['x/', 'x2/']],
  ])('minds a table %s', async (_, location, expected) => {
    table([], [], { location });
    expect(await find(['x/dt=2024-01-01/a', 'x/dt=2024-01-02/a', 'x2/a'])).toEqual(expected);
  });

  it('does not list the folders of known tables', async () => {
    for (let at = 0; at < 300; at++) table(['dt'], ['dt=1/a'], { name: `db.t${at}`, location: `${ROOT}t${at}/` });
    expect(await find(['new/dt=1/a'])).toEqual(['new/']);
    expect([sandbox.count('glue'), sandbox.count('s3')]).toEqual([3, 2]);
  });

  it('refuses an implausible number', async () => {
    await expect(find(['a/f', 'b/f', 'c/f'], { maxTables: 2 })).rejects.toThrow('over 2 tables');
    expect(await find([], { maxTables: 3 })).toHaveLength(3);
  });
});

it.each([
  [['2024/01/02/03/'], [], 'year month day hour'],
  [['eu-west-1/2024-01-02/7/'], [], 'region dt hour'],
  [['123456789012/2024-01/'], [], 'account month'],
  [['Year=2024/01/eu/'], [], 'year month partition_2'],
  [['2024/01/'], ['month'], 'year partition_month'],
  [['2024/year=5/'], [], 'partition_year year'],
  [['dt=1/', 'dt=2/hour=1/', 'dt=2/hour=2/'], [], 'dt'],
  [['dt=1/', 'dt=2/', 'tmp/', ''], [], 'dt'],
  [['dt=1/', 'tmp/a/', 'tmp/b/'], [], 'dt'],
])('gives %j beside the columns %j the keys %s', (folders, columns, expected) => {
  expect(nameKeys(chooseKeys(folders), columns).join(' ')).toBe(expected);
});

it.each([
  [['raw/Sales Orders/', 'raw/table=café/'], [], ['sales_orders', 'cafe']],
  [['a/events/', 'b/events/', 'b/users/'], [], ['a_events', 'b_events', 'users']],
  [['raw/events/'], ['events'], ['raw_events']],
  [[''], [], ['lake']],
  [
    ['a-b/', 'a_b/', '注文/'],
    [],
    [/^a_b_\w{8}$/, /^a_b_\w{8}$/, /^dataset_\w{8}$/].map((name) => expect.stringMatching(name)),
  ],
])('names %j beside %j', (prefixes, existing, expected) => {
  const folders = prefixes.map((prefix) => ({ bucket: 'lake', prefix }));
  const names = folders.map(tableNamer(folders, new Set(existing)));
  expect(names).toEqual(expected);
  expect(new Set(names).size).toBe(names.length);
});

it('samples the oldest, the newest, the middle and the odd one out', () => {
  const files = Array.from({ length: 101 }, (_, at) => ({ key: `d=${at}/part-${at}.csv`, modified: at + 1 }));
  files[30].modified = 999;
  files[7].key = 'd=7/manifest.json';
  expect(chooseSamples(files, 3).map(({ key }) => key.split('/')[0])).toEqual(['d=0', 'd=7', 'd=50', 'd=100', 'd=30']);
});

import { describe, expect, it } from 'vitest';
import { tableInput } from '../../sandbox/fixtures.ts';
import { project } from '../../src/commands/project.ts';
import { daysFrom, fill, YMD } from '../support/harness.ts';
import { tables, useProjectLake } from './project-lake.ts';
import { configWith, regional, stock } from './support.ts';

const { sandbox, table, run, updates, apply, daily } = await useProjectLake();
const NULL = '__HIVE_DEFAULT_PARTITION__';

describe('the proof', () => {
  const columns = ['id:string', 'n:bigint'];
  const descriptor = (options) => {
    const { Location: _, ...rest } = tableInput('t', { keys: [], columns, ...options }).StorageDescriptor;
    return rest;
  };
  const delimited = (Parameters) => ({ SerdeInfo: { ...descriptor().SerdeInfo, Parameters } });

  it.each([
    ['another SerDe', {}, descriptor({ format: 'json' }), 'JsonSerDe, not LazySimpleSerDe'],
    ['another delimiter', {}, delimited({ 'field.delim': '|' }), 'field.delim is "|"'],
    [
      'another fallback delimiter',
      { table: { StorageDescriptor: { ...descriptor(), ...delimited({}), Location: 's3://lake/t/' } } },
      delimited({ 'serialization.format': '|' }),
      'the delimiter is "|"',
    ],
    ['swapped CSV columns', {}, descriptor({ columns: columns.toReversed() }), 'column 1 is n, not id'],
    ['another type', { format: 'parquet' }, descriptor({ format: 'parquet', columns: ['n:string'] }), 'n is string'],
    ['buckets', {}, { NumberOfBuckets: 4, BucketColumns: ['id'] }, '4 by id'],
    ['fewer and narrower CSV columns', { columns: [...columns, 'more'] }, descriptor({ columns: ['id', 'n:int'] })],
    [
      'swapped Parquet columns',
      { format: 'parquet' },
      descriptor({ format: 'parquet', columns: columns.toReversed() }),
    ],
    ['a delimiter that the table overrides', { parameters: { 'field.delim': ';' } }, delimited({ 'field.delim': '|' })],
  ])('judges a partition with %s', async (_, options, overrides, reason) => {
    const t = daily({ columns, ...options });
    t.write('dt=2024-03-01/a');
    t.register(['2024-03-01'], 'dt=2024-03-01/', overrides);
    expect(await apply()).toMatchObject(
      reason ? { status: 'failed', reason: expect.stringContaining(reason) } : { status: 'changed' },
    );
    expect(updates()).toBe(reason ? 0 : 1);
  });

  it('exposes a partition that has only a location, and will not undo back to it', async () => {
    daily().write('dt=2024-03-01/a');
    const StorageDescriptor = { Location: 's3://lake/t/dt=2024-03-01' };
    sandbox.glue.putPartition('db', 't', { Values: ['2024-03-01'], StorageDescriptor });
    expect(await apply()).toMatchObject({ status: 'changed', exposed: 1 });
    expect((await run(project, { tables, undo: true, yes: true })).tables).toMatchObject([
      { status: 'failed', reason: expect.stringContaining('no SerDe') },
    ]);
  });

  it('does not mind the columns of a partition that was created ahead and is still empty', async () => {
    daily({ columns }).register(['2024-03-06'], 'dt=2024-03-06/', descriptor({ columns: ['n'] }));
    expect(await apply()).toMatchObject({ status: 'changed', partitions: 4 });
  });

  const eu = regional(['eu']);
  it.each([
    ['a partition elsewhere', ['region', 'dt'], { ...eu, 'eu,2024-03-01': 's3://lake/old/' }, 's3://lake/old/'],
    [
      'a partition in a sub-folder',
      ['region', 'dt'],
      { ...eu, 'eu,2024-03-01': 'region=eu/dt=2024-03-01/v2/' },
      'folder above',
    ],
    [
      "a partition on another's folder",
      ['region', 'dt'],
      { ...eu, 'eu,2024-03-01': 'region=eu/dt=2024-03-02/' },
      'dt would be "2024-03-02"',
    ],
    ['a null date', ['region', 'dt'], { ...eu, ...regional(['eu'], [NULL]) }, 'no null value'],
    ['a null value', ['region', 'dt'], regional(['eu', NULL]), 'no null value'],
    ['an outer space', ['region', 'dt'], regional(['eu', ' us']), 'spaces around'],
    ['a dollar sign', ['region', 'dt'], regional(['eu', 'u$']), 'with $'],
    ['an escaped value', ['k'], { a: 'k=a/', 'b:c': 'k=b%3Ac/' }, 'does not escape'],
    ['escaped times', ['ts'], { '2024-03-05 10:00:00': 'ts=2024-03-05 10%3A00%3A00/' }, 'an escape such as %3A'],
    [
      'string values unlike their folders',
      ['year', 'month'],
      { '2024,3': 'year=2024/month=03/' },
      'month would be "03", not "3"',
    ],
    [
      'two paddings',
      ['year', 'month'],
      { '2024,1': 'year=2024/month=1/', '2024,02': 'year=2024/month=02/' },
      'month=1/',
    ],
    [
      'two partitions on a folder',
      ['year:int', 'month:int'],
      { '2024,3': 'year=2024/month=03/', '2024,03': 'year=2024/month=03/' },
      'two partitions',
    ],
    ['a date key in slashes', ['d:date'], { '2024-03-05': '2024/03/05/' }, 'Make d a string key'],
    [
      'over a million partitions',
      ['region', 'dt'],
      regional(
        Array.from({ length: 150 }, (_, at) => `r${at}`),
        ['2000-01-01'],
      ),
      '1,000,000',
    ],
    ['nothing to go by', ['dt'], {}, 'no partitions or folders'],
  ])('refuses %s', async (_, keys, partitions, reason) => {
    stock(table(keys), partitions);
    const report = await run(project, { tables, yes: true });
    expect(report).toMatchObject({
      ok: false,
      tables: [{ status: 'failed', reason: expect.stringContaining(reason) }],
    });
    expect(updates()).toBe(0);
  });

  it('refuses a value with a comma, registered or not', async () => {
    const t = stock(table(['k'], ['k=b,c/a']), { a: 'k=a/' });
    expect((await apply()).reason).toContain('k=b,c/ (an enum cannot hold a comma)');
    t.register(['b,c'], 'k=b,c/');
    expect((await apply()).reason).toContain('1 partition would be lost');
  });

  it('finds the one bad partition among many pages', async () => {
    const t = fill(table(YMD), daysFrom('2017-01-01', 2500), { register: true });
    t.register(['2024', '02', '29'], 's3://lake/old/');
    expect(await apply()).toMatchObject({ status: 'failed', partitions: 2501 });
  });

  it('lists the folders that it exposes, ignored ones too', async () => {
    const t = daily();
    for (const file of ['dt=2024-03-01/a', 'dt=2024-03-02/a', 'dt=2024-02-29/_SUCCESS']) t.write(file);
    const { exposed, notes } = await apply({ config: configWith('ignore: dt=2024-03-02') });
    expect(exposed).toBe(2);
    expect(notes).toEqual([expect.stringMatching(/now be read: dt=2024-03-01\/, dt=2024-03-02\/\.$/)]);
  });

  it.each(['copy', 'dt=2024-3-4', 'dt='])('refuses to leave %s/ unread, until it is ignored', async (folder) => {
    daily().write(`${folder}/a`);
    expect((await apply()).reason).toContain(`would stay unread: ${folder}/.`);
    expect(updates()).toBe(0);
    expect(await apply({ config: configWith(`ignore: "${folder}"`) })).toMatchObject({ status: 'changed' });
  });

  it('points out a past that is over half empty', async () => {
    stock(daily(), { '2024-02-01': 'dt=2024-02-01/' });
    expect((await apply()).notes).toEqual([expect.stringContaining('empty (30 of 34 partitions)')]);
  });

  it('takes a denied listing for no proof', async () => {
    daily();
    sandbox.intercept(({ service }) => (service === 's3' ? { error: 'AccessDenied', status: 403 } : undefined));
    expect(await apply()).toMatchObject({ status: 'failed', reason: expect.stringContaining('s3:ListBucket') });
    expect(updates()).toBe(0);
  });
});

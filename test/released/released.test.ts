// The files in 0.1.0/ are what that release read and wrote. They are never regenerated.
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import Ajv from 'ajv';
import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { doctor } from '../../src/commands/doctor.ts';
import { project } from '../../src/commands/project.ts';
import { sync } from '../../src/commands/sync.ts';
import { loadConfig } from '../../src/index.ts';
import { asRows, dates, HIDES_DATA, OK, useTable } from '../reconcile/support.ts';
import { fill, YMD } from '../support/harness.ts';

const { sandbox, table, run, cli, runOn, syncOn, misread } = await useTable();
const locate = (name) => fileURLToPath(new URL(`0.1.0/${name}`, import.meta.url));
const read = (name) => readFileSync(locate(name), 'utf8');

describe('a config of 0.1.0', () => {
  it('opens whole, and fits the published schema', () => {
    expect(loadConfig(locate('uncrawl.yml'))).toMatchObject(JSON.parse(read('parsed-config.json')));
    const fits = new Ajv({ strict: false }).compile(JSON.parse(readFileSync('uncrawl.schema.json', 'utf8')));
    fits(parse(read('uncrawl.yml')));
    expect(fits.errors).toBeNull();
  });

  it('still steers sync', async () => {
    const orders = fill(table(['dt'], [], { name: 'db.orders' }), asRows(['2024-03-04']), { register: true });
    const weekly = table(['dt'], ['dt=2024-03-01/a'], { name: 'db.weekly' });
    const alb = table(['region', ...YMD], ['eu/2024/03/04/a', 'processing-failed/x/a'], { name: 'db.alb' });
    table(['dt'], ['dt=2024-03-01/a'], { name: 'db.tmp_load' });
    table(['dt'], ['dt=2024-03-01/a'], { name: 'db.events' });
    // It is already the sixth in Johannesburg.
    const { tables } = await run(sync, {}, { config: read('uncrawl.yml'), now: new Date('2024-03-05T23:00Z') });
    expect(Object.fromEntries(tables.map((entry) => [entry.table, entry]))).toMatchObject({
      'db.orders': { status: 'changed', checkedFrom: '2024-02-21' },
      'db.alb': { status: 'changed' },
      'db.tmp_load': { status: 'skipped' },
      'db.events': { status: 'failed', findings: [{ kind: 'projection-erased' }] },
    });
    expect(Object.keys(orders.partitions())).toEqual(['2024-03-04', '2024-03-06', '2024-03-07']);
    expect(Object.keys(weekly.partitions())).toEqual(['2024-03-01']);
    expect(alb.partitions()).toMatchObject({ 'eu,2024,3,4': 'eu/2024/03/04/' });
  });
});

function projectedTable(parameters) {
  const rows = ['eu', 'us'].flatMap((region) => ['03', '04'].map((day) => [region, '2024', '03', day]));
  return fill(table(['region', ...YMD], [], { parameters }), rows, { register: true });
}

/** The parameters as CloudFormation deploys them. */
function deployedParameters() {
  const { Parameters } = parse(read('projected-by-code.yml'));
  const template = Parameters['storage.location.template']['Fn::Sub'].replaceAll('${!', '${');
  return { ...Parameters, 'storage.location.template': template };
}

const OWN_PARAMETERS = JSON.parse(read('projected-by-uncrawl.json'));

describe('a projection of 0.1.0', () => {
  it.each([
    ['uncrawl', OWN_PARAMETERS],
    ['code', deployedParameters()],
  ])('owned by %s is healthy and is not rewritten', async (_, parameters) => {
    const t = projectedTable(parameters);
    expect(await syncOn('2024-03-05')).toMatchObject({ status: OK, findings: [] });
    expect(await runOn(doctor, '2024-03-05')).toMatchObject({ findings: [] });
    expect((await runOn(project, '2024-03-05', { yes: true })).status).not.toBe('failed');
    expect(t.definition()).toMatchObject({ VersionId: '0', Parameters: parameters });
  });

  it('owned by uncrawl is kept up', async () => {
    const t = fill(projectedTable(OWN_PARAMETERS), [
      ['za', '2023', '12', '31'],
      ['eu', '2030', '01', '01'],
    ]);
    expect(misread(t)).toHaveLength(2);
    expect(await syncOn('2030-01-01')).toMatchObject({ status: 'changed', findings: [] });
    expect(misread(t)).toEqual([]);
  });

  it('owned by uncrawl is undone to the properties that it replaced', async () => {
    const t = fill(projectedTable(OWN_PARAMETERS), [['eu', '2024', '02', '01']]);
    expect(await runOn(project, '2024-03-05', { undo: true, yes: true })).toMatchObject({ status: 'changed' });
    expect(t.definition().Parameters).toEqual({
      classification: 'csv',
      'projection.enabled': 'false',
      'storage.location.template': 's3://lake/t/${region}/a b&c',
    });
    expect(misread(t)).toEqual([]);
  });

  it('owned by code fails on a new value, is never written, and is right after a new deploy', async () => {
    const t = fill(projectedTable(deployedParameters()), [['za', '2024', '03', '04']]);
    expect(await syncOn('2024-03-05')).toMatchObject({ status: 'failed', findings: HIDES_DATA });
    expect(t.definition().VersionId).toBe('0');
    t.update({ Parameters: (await runOn(project, '2024-03-05', { emit: 'cloudformation' })).properties });
    expect(await syncOn('2024-03-05')).toMatchObject({ status: OK, findings: [] });
    expect(misread(t)).toEqual([]);
  });
});

it.each(['pruned.jsonl', 'pruned-log.jsonl'])('restores what 0.1.0 pruned, whole, from its %s', async (name) => {
  fill(table(['dt'], [], { columns: ['id:string', 'cost:double'] }), asRows(dates('2024-02-01', 9)), {
    register: true,
  });
  const lines = read(name).trim().split('\n');
  const saved = lines.map((line) => JSON.parse(line).PartitionInput);
  expect(await cli(['prune', '--restore', locate(name), '--yes'])).toMatchObject({ status: 0 });
  const restored = sandbox.glue.partitions('db', 't').filter(({ Values }) => Values[0] < '2024-02');
  expect(JSON.parse(JSON.stringify(restored.toReversed()))).toMatchObject(saved);
});

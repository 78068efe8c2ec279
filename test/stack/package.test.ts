import { existsSync, mkdirSync, readdirSync, realpathSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { beforeAll, describe, expect, test } from 'vitest';
import { useLake, YMD } from '../support/harness.ts';
import { exec, useCheckout } from './checkout.ts';

const { sandbox, table } = await useLake();
const { checkout, folder } = useCheckout();
const SHIPPED = [
  'CHANGELOG.md',
  'LICENSE',
  'README.md',
  'deploy',
  'dist',
  'docs',
  'package.json',
  'serverless.yml',
  'uncrawl.schema.json',
];

const CONSUMER = `
import { backfill, type FreshnessReport, freshness, parseConfig, sync, UsageError } from 'uncrawl';

const report = await sync({ date: '2024-03-05' }, { config: parseConfig('tables: db.*') });
const created: number | undefined = report.tables[0]?.created;
const checked: FreshnessReport[] = (await freshness({ tables: ['db.t'] })).tables;
// @ts-expect-error: there is no such option
const refused = await backfill({ tables: 'db.t', form: '2024-03-05' }).catch((error) => error instanceof UsageError);
console.log(JSON.stringify({ created, status: checked[0]?.status, refused }));
`;

async function succeed(program, args, cwd, env) {
  const result = await exec(program, args, { cwd, env });
  expect(result.status, result.output).toBe(0);
  return result.stdout;
}

async function tarball() {
  const destination = folder('packed');
  await succeed('npm', ['pack', '--pack-destination', destination], checkout);
  return join(destination, readdirSync(destination)[0]);
}

async function gitUrl() {
  const git = (...args) =>
    succeed('git', ['-c', 'user.name=test', '-c', 'user.email=test@example.com', ...args], checkout);
  await git('init');
  await git('add', '--all');
  await git('commit', '--message', 'Release');
  return `git+${pathToFileURL(checkout)}`;
}

describe.each([
  ['a tarball', tarball],
  ['a git URL', gitUrl],
])('an install from %s', (name, source) => {
  const cwd = folder(name);
  const installed = join(cwd, 'node_modules/uncrawl');
  beforeAll(async () => {
    writeFileSync(join(cwd, 'package.json'), '{ "type": "module" }');
    await succeed('npm', ['install', '--prefer-offline', '--no-audit', await source()], cwd);
  });

  test('runs sync', async () => {
    const orders = table(YMD);
    await succeed(join(cwd, 'node_modules/.bin/uncrawl'), ['sync', 'db.*', '--date', '2024-03-05'], cwd, sandbox.env);
    expect(Object.keys(orders.partitions())).toEqual(['2024,03,05']);
  });

  test('is a library whose types check', async () => {
    table(YMD);
    writeFileSync(join(cwd, 'consumer.ts'), CONSUMER);
    mkdirSync(join(cwd, 'node_modules/@types'), { recursive: true });
    symlinkSync(realpathSync('node_modules/@types/node'), join(cwd, 'node_modules/@types/node'));
    const options = ['--strict', '--module', 'nodenext', '--target', 'es2022', '--types', 'node'];
    await succeed(resolve('node_modules/.bin/tsc'), [...options, 'consumer.ts'], cwd);
    const printed = await succeed(process.execPath, ['consumer.js'], cwd, sandbox.env);
    expect(JSON.parse(printed)).toEqual({ created: 1, status: 'empty', refused: true });
  });

  test('has no sandbox, tests or second copy of what is bundled, and passes publint', async () => {
    expect(SHIPPED).toEqual(expect.arrayContaining(readdirSync(installed)));
    expect(existsSync(join(installed, 'uncrawl.schema.json'))).toBe(true);
    expect(existsSync(join(cwd, 'node_modules/@aws-sdk/client-s3'))).toBe(false);
    await succeed(resolve('node_modules/.bin/publint'), ['--strict', '--pack', 'false'], installed);
  });
});

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { dirname } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, it } from 'vitest';
import { CLI, configFile, daysFrom, fill, scratchFolder, useLake, YMD } from '../support/harness.ts';

const { sandbox, table, cli } = await useLake();

it('prints a table by default, and the report with --json', async () => {
  fill(table(YMD), daysFrom('2024-03-03', 2));
  expect(await cli(['sync', 'DB.*', '--date', '2024-03-05'])).toEqual({
    status: 0,
    stderr: '',
    stdout:
      'TABLE  STATUS   CREATED  DETAILS\ndb.t   changed        3  year=2024/month=03/day=03/ ...\n\n1 table. Created 3 partitions.\n' +
      'Checked the columns of 2 files, in 2 of 2 folders.\n',
  });
  const { stdout } = await cli(['sync', 'db.t', '--date', '20240305', '--json']);
  expect(JSON.parse(stdout)).toMatchObject({
    command: 'sync',
    ok: true,
    done: true,
    tables: [{ table: 'db.t', status: 'unchanged', created: 0, notes: [] }],
  });
});

it.each(['Pacific/Kiritimati', 'Pacific/Pago_Pago'])(
  "takes today from the table's zone on a host in %s",
  async (TZ) => {
    const t = table(['dt']);
    const today = () => new Date().toLocaleDateString('sv', { timeZone: 'Asia/Tokyo' });
    const before = today();
    await cli(['sync'], { env: { TZ }, cwd: dirname(configFile('timezone: Asia/Tokyo\ntables: db.t')) });
    expect([[before], [today()]]).toContainEqual(Object.keys(t.partitions()));
  },
);

it.each([
  [['sync', 'db.t', '--date', '2024-13-01'], '--date: expected a real date as YYYY-MM-DD'],
  [['sync', 'db.t', '--timezone', 'Mars/Olympus'], '--timezone: expected an IANA time zone'],
  [['sync', 'db.t', '--ahead', '100000'], '--ahead: expected a whole number from 0 to 366'],
  [['sync', 'db.t', 'orders'], 'tables: expected database.table'],
  [['sync', 'db.t,db.u'], 'give several as a list, or as separate arguments'],
  [['sync', ''], 'tables: expected database.table'],
  [['sync', 'db.t', '--config', ''], '--config: is empty'],
  [['doctor', 'db.t', '--yes'], 'uncrawl: --yes: applies'],
  [['watermark', 'db.t'], 'uncrawl: --column: is missing'],
  [['sync'], 'tables: none given'],
  [['sync', 'db.t', '--config', 'missing.yml'], 'missing.yml cannot be read'],
  [['sync', 'db.t', '--dryrun'], 'Did you mean --dry-run?'],
  [['snyc'], 'Did you mean sync?'],
  [[], 'Usage:'],
])('refuses %j with status 2 before any call', async (args, message) => {
  table(YMD);
  expect(await cli(args)).toEqual({ status: 2, stdout: '', stderr: expect.stringContaining(message) });
  expect(sandbox.calls).toEqual([]);
});

it.each([
  [{ AWS_ACCESS_KEY_ID: '', AWS_SECRET_ACCESS_KEY: '' }, /^uncrawl: No AWS credentials were found[^\n]*\n$/],
  [{ AWS_REGION: undefined, AWS_DEFAULT_REGION: undefined }, /^uncrawl: No AWS region is set[^\n]*\n$/],
])('answers the environment %j with one sentence', async (env, sentence) => {
  expect(await cli(['sync', 'db.t'], { env })).toEqual({
    status: 1,
    stdout: '',
    stderr: expect.stringMatching(sentence),
  });
});

it('names the IAM action that was denied', async () => {
  sandbox.intercept(() => ({ error: 'AccessDeniedException' }));
  expect(await cli(['backfill', 'db.*'])).toMatchObject({
    status: 1,
    stdout: expect.stringContaining('AWS denied glue:GetTables on database db'),
  });
});

it.each([[[]], [['--json']]])('keeps terminal escapes in folder names as text, with %j', async (flags) => {
  table(['id:int'], ['id=1/a', 'id=\u009b2J\u202e\nforged/a']);
  const { status, stdout } = await cli(['backfill', 'db.t', ...flags]);
  expect(status).toBe(1);
  expect(stdout).toContain('id=\\u009b2J\\u202e\\');
  expect(stdout).not.toMatch(/[\u009b\u202e]|^forged/m);
});

it('stops cleanly on Ctrl-C, says how to go on, and goes on', async () => {
  fill(table(YMD), daysFrom('1960-01-01', 20_000));
  const child = spawn(process.execPath, [CLI, 'backfill', 'db.t', '--json'], {
    env: sandbox.env,
    cwd: scratchFolder(),
  });
  const acknowledged = once(child.stderr, 'readable');
  const stop = sandbox.intercept(async ({ action }) => {
    if (action !== 'BatchCreatePartition') return;
    if (!child.killed) child.kill('SIGINT');
    await acknowledged;
  });
  await acknowledged;
  const [stdout, stderr, [status]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
  stop();
  expect([status, stderr]).toEqual([1, expect.stringContaining('Run the same command again')]);
  const created = sandbox.glue.partitionCount('db', 't');
  expect(JSON.parse(stdout)).toMatchObject({ done: false, tables: [{ created }] });
  expect(JSON.parse((await cli(['backfill', 'db.t', '--json'])).stdout).tables[0].created).toBe(20_000 - created);
});

it('clears its progress bar before it answers Ctrl-C, and leaves the cursor alone after', async () => {
  fill(table(YMD), daysFrom('2024-01-01', 10));
  const asTerminal = '--import=data:text/javascript,process.stderr.isTTY=true';
  const child = spawn(process.execPath, [asTerminal, CLI, 'backfill', 'db.t'], {
    env: sandbox.env,
    cwd: scratchFolder(),
  });
  let stderr = '';
  const acknowledged = new Promise((resolve) =>
    child.stderr.on('data', (chunk) => {
      stderr += chunk;
      if (stderr.includes('Stopping')) resolve();
    }),
  );
  sandbox.intercept(async ({ action }) => {
    if (action !== 'BatchCreatePartition') return;
    if (!child.killed) child.kill('SIGINT');
    await acknowledged;
  });
  await once(child, 'close');
  const [before, after] = stderr.split('Stopping');
  expect(before).toContain('0/1 tables');
  expect(after).not.toContain('\u001b');
});

it('shows examples in its help', async () => {
  expect(await cli(['backfill', '--help'])).toMatchObject({
    status: 0,
    stdout: expect.stringContaining("Examples:\n  uncrawl backfill 'sales.*'"),
  });
});

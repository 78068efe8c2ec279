import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { styled } from '../src/cli/format.ts';
import type { Report } from '../src/run/report.ts';
import { shellWord } from '../src/text.ts';
import { startSandbox } from './index.ts';
import { addSamples, CLI } from './samples.ts';
import { LAKE, makeReview, writeRawDay } from './samples-tables.ts';

const HANDLER = new URL('../dist/handlers/partitions.mjs', import.meta.url).href;
const INVOKE = `const { handler } = await import(process.argv[1]);
const report = await handler(JSON.parse(process.argv[2]), { getRemainingTimeInMillis: () => 900_000 });
process.stdout.write(JSON.stringify(report));`;

const WATCH_RAW = `  - { match: raw.*, schema: follow }
sources:
  - { location: ${LAKE}/raw/, database: raw, create: true }
`;

const now = new Date();
const sandbox = await startSandbox();
// Of the user's environment only the colour settings get through, so no step can find a real account.
const { TERM, NO_COLOR } = process.env;
const samples = await addSamples(sandbox, now);
const env = { TERM, NO_COLOR, ...samples, POWERTOOLS_LOG_LEVEL: 'SILENT' };

const say = (line: string): void => console.log(`\n${styled('bold', `# ${line}`)}`);
const prompt = (line: string): void => console.log(styled('cyan', `$ ${line}`));

function expectStatus(step: string, status: unknown, expected: unknown): void {
  if (status === expected) return;
  console.error(`\nThe demo failed: ${step} ended with ${status}, where ${expected} was expected.`);
  process.exit(1);
}

async function uncrawl(args: string[], expected = 0): Promise<void> {
  const line = `uncrawl ${args.map(shellWord).join(' ')}`;
  prompt(line);
  const [status] = await once(spawn(process.execPath, [CLI, ...args], { env, stdio: 'inherit' }), 'close');
  expectStatus(line, status, expected);
}

async function scheduledRun(shown = ''): Promise<void> {
  const event = JSON.stringify({ source: 'aws.events', 'detail-type': 'Scheduled Event', time: now });
  console.log(styled('cyan', `dist/handlers/partitions.mjs <- ${event}`));
  const child = spawn(process.execPath, ['--input-type=module', '--eval', INVOKE, HANDLER, event], {
    env,
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const [output, [status]] = await Promise.all([text(child.stdout), once(child, 'close')]);
  expectStatus('the handler', status, 0);
  // The lines before the report are the handler's CloudWatch metrics.
  const { tables, ...summary }: Report = JSON.parse(output.slice(output.lastIndexOf('\n') + 1));
  console.log(JSON.stringify(summary));
  const fields = ['table', 'status', 'tableCreated', 'created', 'reason', ...(shown ? ['notes'] : [])];
  for (const entry of tables) if (entry.table.startsWith(shown)) console.log(`  ${JSON.stringify(entry, fields)}`);
  expectStatus("the handler's report", summary.ok && summary.done ? 'ok' : 'not ok', 'ok');
}

console.log('uncrawl, on a sample lake in memory. Nothing here reaches AWS.');

say('Do queries see all the data?');
await uncrawl(['doctor', 'sales.orders', 'sales.refunds', 'sales.customers'], 1);

say("Each night a Lambda function registers what is missing, and creates the day's partitions before the data.");
await scheduledRun();

say('Which tables have stopped getting data?');
await uncrawl(['freshness', 'sales.*'], 1);

say('Could a table do without partitions? The plan is proved first, and applied only with --yes.');
await uncrawl(['project', 'sales.orders']);

say('This folder has data but no table. Make one.');
await uncrawl(['discover', `${LAKE}/raw/`, '--database', 'raw', '--yes']);

say('Have the nightly run watch that folder and follow new columns, by adding to uncrawl.yml:');
console.log(WATCH_RAW.trimEnd());
appendFileSync(samples.UNCRAWL_CONFIG ?? '', WATCH_RAW);

say('Then a new dataset appears, and the reviews gain a column. The next run picks up both.');
writeRawDay(sandbox, 'coupons', now, (row) => ({ code: `SAVE${row}`, percent: row }));
writeRawDay(sandbox, 'reviews', now, (row) => ({ ...makeReview(row), verified: row % 2 === 0 }));
await scheduledRun('raw.');
const findLastColumn = (name: string) => sandbox.glue.table('raw', name).StorageDescriptor?.Columns?.at(-1)?.Name;
expectStatus('raw.coupons', findLastColumn('coupons'), 'percent');
expectStatus('raw.reviews', findLastColumn('reviews'), 'verified');

say('Now to the crawlers. What do they cost?');
await uncrawl(['costs']);

say('On AWS you would now deploy the nightly function. The demo leaves this out.');
prompt('npm run deploy');

say('Stop the crawlers. One whose table hid data would be refused.');
await uncrawl(['retire', 'sales-*', '--yes']);
expectStatus('sales-orders', sandbox.glue.crawler('sales-orders').Schedule?.State, 'NOT_SCHEDULED');
expectStatus('sales-refunds', sandbox.glue.crawler('sales-refunds').Schedule?.State, 'NOT_SCHEDULED');

console.log('\nTo try any command on this lake yourself: npm run sandbox');
await sandbox.close();

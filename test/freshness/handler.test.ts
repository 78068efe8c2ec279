import { afterEach, expect, it, vi } from 'vitest';
import { handler } from '../../handlers/freshness.ts';
import { MESSAGE_BYTES } from '../../src/aws/sns.ts';
import { alertFor } from '../incidents/support.ts';
import { configFile, NOW, useLake } from '../support/harness.ts';
import { answer, at, HOUR } from './support.ts';

const { sandbox, table } = await useLake();
const SCHEDULED = { source: 'aws.events', 'detail-type': 'Scheduled Event', time: NOW.toISOString(), detail: {} };

afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});

async function invoke(event, config) {
  vi.stubEnv('AWS_ENDPOINT_URL', sandbox.endpoint);
  vi.stubEnv('ALERT_TOPIC_ARN', sandbox.topicArn);
  vi.stubEnv('UNCRAWL_CONFIG', configFile(config));
  const written = vi.spyOn(process.stdout, 'write').mockReturnValue(true);
  vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  const report = await handler(event, { getRemainingTimeInMillis: () => 900_000 });
  const lines = written.mock.calls.map(([line]) => JSON.parse(String(line)));
  return { report, metrics: lines.filter((line) => line._aws) };
}

function aged(name, hours) {
  table([], [], { name }).write('a', 'x', at(NOW.getTime() - hours * HOUR));
}

it('sends one message, worst first, and publishes the counts', async () => {
  for (const [name, hours] of Object.entries({ a: 1, b: 30, c: 80, d: 500 })) aged(`db.${name}`, hours);
  table([], [], { name: 'db.e' });
  table([], [], { name: 'db.f' });
  const config = 'tables: [db.*, {match: db.b, freshness: {metrics: true}}, {match: db.f, freshness: {column: id}}]';
  const { report, metrics } = await invoke(SCHEDULED, config);

  expect(report).toMatchObject({ command: 'freshness', ok: false, done: true });
  expect(sandbox.sns.messages).toHaveLength(1);
  const [{ subject, message }] = sandbox.sns.messages;
  expect(subject).toBe('uncrawl freshness: 2 critical, 1 failed, 1 stale, 1 empty');
  expect(message.match(/^[A-Z]+ {2}.*/gm)).toEqual([
    'CRITICAL  db.d',
    'CRITICAL  db.c',
    'FAILED  db.f',
    'STALE  db.b',
    'EMPTY  db.e',
  ]);
  expect(message).toContain('Its newest data file is from 2024-03-04 06:00:00 UTC, 1d 6h ago (stale after 1d).');

  const counts = {
    TablesFresh: 1,
    TablesStale: 1,
    TablesCritical: 2,
    TablesEmpty: 1,
    TablesFailed: 1,
    BytesScanned: 0,
  };
  expect(metrics).toContainEqual(expect.objectContaining({ service: 'uncrawl', ...counts }));
  expect(metrics.find((line) => 'TablesFresh' in line)._aws.CloudWatchMetrics).toMatchObject([
    { Namespace: 'Uncrawl', Dimensions: [['service']] },
  ]);
  expect(metrics.filter((line) => line.table)).toMatchObject([
    { service: 'uncrawl', table: 'db.b', TableAge: 108_000 },
  ]);
});

it('sends nothing when all is well', async () => {
  aged('db.a', 1);
  expect((await invoke(SCHEDULED, 'tables: db.*')).report.ok).toBe(true);
  expect(sandbox.sns.messages).toEqual([]);
});

it.each([{ table: 'db.t' }, { tables: ['db.t'] }])('answers a watermark event with %j', async (named) => {
  table([]);
  sandbox.intercept(({ action }) => (action === 'StartQueryExecution' ? answer('2024-03-05T11:00:00Z') : undefined));
  const { report, metrics } = await invoke({ command: 'watermark', column: 'id', ...named }, '');
  expect(report.tables).toMatchObject([
    { status: 'incremental', watermark: '2024-03-05T11:00:00.000Z', scannedBytes: 100 },
  ]);
  expect(metrics.filter((line) => 'TablesFresh' in line)).toEqual([]);
});

it.each([
  [3000, 3000],
  [50_000, 5000],
])('keeps the alert for %d tables within the limit, and names at least %d', (count, named) => {
  const entry = (_, at) => ({
    table: `sales.é_${at}`,
    status: 'stale',
    reason: 'é'.repeat(200),
    notes: [],
    ageSeconds: at,
  });
  const { message } = alertFor({
    command: 'freshness',
    ok: false,
    done: true,
    tables: Array.from({ length: count }, entry),
  });
  expect(Buffer.byteLength(message)).toBeLessThan(MESSAGE_BYTES);
  expect(message.match(/^STALE/gm).length).toBeGreaterThanOrEqual(named);
  expect(message).toContain(`STALE  sales.é_${count - 1}\n  éé`);
  expect(/and [\d,]+ more/.test(message)).toBe(named < count);
});

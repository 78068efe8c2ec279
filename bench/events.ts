import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Sandbox } from '../sandbox/index.ts';
import { EVENT_FORMS, type QueueMessage, toMessage } from '../sandbox/s3-events.ts';
import { type Benchmark, ensure, type Measurement, measure, type Row, withSandbox } from './harness.ts';
import { addDatedTables, settle, TODAY } from './lakes.ts';

const TABLES = 50;
const FILES_PER_TABLE = 100;
const DAYS = 1095;
const MAX_COLD_CALLS = 3;
const MAX_WARM_SECONDS = 0.3;
const HANDLER = new URL('../dist/handlers/events.mjs', import.meta.url).href;

function landFile(sandbox: Sandbox, table: string, daysAhead: number, name: string): QueueMessage {
  const [year, month, day] = new Date(Date.parse(TODAY) + daysAhead * 86_400_000).toISOString().split(/\D/);
  const key = `bench.${table}/year=${year}/month=${month}/day=${day}/${name}.csv`;
  sandbox.s3.put(`s3://lake/${key}`);
  return toMessage(EVENT_FORMS.EventBridgeConfiguration({ bucket: 'lake', key, size: 1 }));
}

/** The built function runs in this process, so that it stays warm. */
async function measureBatches(sandbox: Sandbox): Promise<Row[]> {
  const tables = addDatedTables(sandbox, TABLES, { days: DAYS, registered: true });
  const { handler } = await import(HANDLER);
  function send(Records: QueueMessage[]): Promise<Measurement> {
    settle(sandbox);
    return measure(sandbox, async () => {
      const { batchItemFailures } = await handler({ Records }, { getRemainingTimeInMillis: () => 60_000 });
      ensure(batchItemFailures.length === 0, 'no message to fail');
      return undefined;
    });
  }
  const landBatch = (name: string): QueueMessage[] =>
    tables.flatMap((table) =>
      Array.from({ length: FILES_PER_TABLE }, (_, at) => landFile(sandbox, table, 0, name + at)),
    );

  const cold = await send(landBatch('first'));
  const known = await send(landBatch('second'));
  const one = await send([landFile(sandbox, 't0', 1, 'first')]);
  const isRegistered = (table: string, at: number): boolean =>
    sandbox.glue.partitionCount('bench', table) === DAYS + (at === 0 ? 2 : 1);
  ensure(tables.every(isRegistered), 'each new folder to have its partition');
  // Leaves out the one call that lists the tables.
  const perTable = (cold.calls.glue - 1) / TABLES;
  return [
    {
      ...cold,
      subject: '5,000 events, cold',
      result: `${perTable.toFixed(2)} Glue calls a table (target ${MAX_COLD_CALLS} or fewer)`,
      met: perTable <= MAX_COLD_CALLS,
    },
    {
      ...known,
      subject: '5,000 events in known folders',
      result: `${known.calls.glue} Glue calls (target 0)`,
      met: known.calls.glue === 0,
    },
    {
      ...one,
      subject: 'one event in a new folder, warm',
      result: `${one.seconds.toFixed(2)} s (target ${MAX_WARM_SECONDS} or less)`,
      met: one.seconds <= MAX_WARM_SECONDS,
    },
  ].map((row) => ({ workload: 'events', ...row }));
}

async function run(sandbox: Sandbox): Promise<Row[]> {
  const folder = mkdtempSync(join(tmpdir(), 'uncrawl-bench-'));
  const UNCRAWL_CONFIG = join(folder, 'uncrawl.yml');
  writeFileSync(UNCRAWL_CONFIG, 'tables: { match: bench.*, events: true }');
  const before = process.env;
  const quiet = { POWERTOOLS_LOG_LEVEL: 'SILENT', POWERTOOLS_METRICS_DISABLED: 'true' };
  process.env = { ...before, ...sandbox.env, ...quiet, UNCRAWL_CONFIG };
  try {
    return await measureBatches(sandbox);
  } finally {
    process.env = before;
    rmSync(folder, { recursive: true });
  }
}

export const eventBenchmarks: Benchmark[] = [{ name: 'events', run: () => withSandbox(run) }];

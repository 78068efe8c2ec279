import type { Sandbox } from '../sandbox/index.ts';
import type { Report } from '../src/run/report.ts';
import { type Benchmark, ensure, measureCli, type Row, SMALL_HEAP, withSandbox } from './harness.ts';
import { addDatedTables, EVERY_HOUR, type Shape, settle } from './lakes.ts';

// Sync comes last, because it adds partitions.
const COMMANDS = ['backfill', 'doctor', 'prune', 'project', 'freshness', 'sync'];

// Otherwise `project` rightly refuses this many tenants, before it has proved anything.
const INJECTED_TENANTS = 'tables: [{ match: bench.*, projection: { keys: { tenant: injected } } }]';

interface Lake {
  title: string;
  tables: number;
  shape: Shape;
}

const LAKES: Record<string, Lake> = {
  'memory-partitions': {
    title: '2,000,000 partitions',
    tables: 1,
    shape: { days: 1000, tenants: 2000 },
  },
  'memory-tenants': {
    title: '100,000 hourly tenants',
    tables: 1,
    shape: { days: 4, hours: [6, 18], tenants: 100_000 },
  },
  'memory-stale': { title: '30 stale tables', tables: 30, shape: { days: 3650, lastDayAgo: 30, hours: EVERY_HOUR } },
};

/** The lakes are sound, so a table that fails was not handled. Stale tables are a result like any other. */
async function runCommand(sandbox: Sandbox, command: string, lake: Lake): Promise<Row> {
  const row = { workload: lake.title, subject: command };
  try {
    const args = [command, 'bench.*', '--json'];
    const config = lake.shape.tenants ? INJECTED_TENANTS : undefined;
    const { stdout, ...measurement } = await measureCli(sandbox, args, { ...SMALL_HEAP, config, statuses: [0, 1] });
    const { done, tables }: Report = JSON.parse(stdout);
    ensure(done && tables.length === lake.tables, 'a report on every table');
    const statuses = [...new Set(tables.map(({ status }) => status))];
    const reason = tables.find(({ status }) => status === 'failed' || status === 'skipped')?.reason;
    const result = statuses.join(', ') + (reason ? `: ${reason}` : '');
    return { ...row, ...measurement, result, met: !statuses.includes('failed') };
  } catch (error) {
    console.error(error);
    return { ...row, result: /heap out of memory/.test(String(error)) ? 'out of memory' : 'no report', met: false };
  }
}

export const memoryBenchmarks: Benchmark[] = Object.entries(LAKES).map(([name, lake]) => ({
  name,
  run: () =>
    withSandbox(async (sandbox) => {
      addDatedTables(sandbox, lake.tables, { ...lake.shape, registered: true });
      settle(sandbox);
      const rows: Row[] = [];
      for (const command of COMMANDS) rows.push(await runCommand(sandbox, command, lake));
      return rows;
    }),
}));

import { addTable } from '../sandbox/fixtures.ts';
import type { Sandbox } from '../sandbox/index.ts';
import { type Benchmark, measureCli, type Row, SMALL_HEAP, withSandbox } from './harness.ts';
import { addDatedTable, addDatedTables, EVERY_HOUR, settle } from './lakes.ts';

interface Workload {
  title: string;
  glueRate?: number;
  plant(sandbox: Sandbox): void;
}

const COMMANDS = ['sync', 'doctor'];

/** Awkward lakes, which have no target but must be handled in a small heap. */
const WORKLOADS: Record<string, Workload> = {
  small: { title: '1 table, 45 partitions', plant: (sandbox) => addDatedTables(sandbox, 1, { days: 45 }) },
  'rate-10': {
    title: '100 tables, Glue at 10 calls/s',
    glueRate: 10,
    plant: (sandbox) => addDatedTables(sandbox, 100, { days: 45, registered: true }),
  },
  tables: { title: '3,000 tables', plant: (sandbox) => addDatedTables(sandbox, 3000, { days: 45, registered: true }) },
  columns: {
    title: '1,000 columns, 5,000 partitions',
    plant: (sandbox) => addDatedTables(sandbox, 1, { days: 5000, columns: 1000 }),
  },
  siblings: {
    title: '50,000 sibling folders',
    plant(sandbox) {
      const table = addTable(sandbox, 'bench.t', { keys: ['id'] });
      for (let at = 0; at < 50_000; at++) table.write(`id=${at}/a`);
    },
  },
  lopsided: {
    title: '200,000 partitions, 200 small tables',
    plant(sandbox) {
      addDatedTables(sandbox, 200, { days: 45 });
      addDatedTable(sandbox, 'bench.huge', { days: 1000, tenants: 200 });
    },
  },
  skewed: {
    title: '8,760 partitions of 1 to 3,000 files',
    plant(sandbox) {
      const files = (at: number): number => Math.ceil(3000 / (1 + ((at * 7919) % 8760)) ** 0.9);
      addDatedTables(sandbox, 1, { days: 365, hours: EVERY_HOUR, files });
    },
  },
};

async function runCommands(sandbox: Sandbox, { title, plant }: Workload): Promise<Row[]> {
  plant(sandbox);
  settle(sandbox);
  const rows: Row[] = [];
  for (const subject of COMMANDS) {
    rows.push({ workload: title, subject, ...(await measureCli(sandbox, [subject, 'bench.*'], SMALL_HEAP)) });
  }
  return rows;
}

export const shapeBenchmarks: Benchmark[] = Object.entries(WORKLOADS).map(([name, workload]) => ({
  name,
  run: () => withSandbox((sandbox) => runCommands(sandbox, workload), { glueRate: workload.glueRate ?? 100 }),
}));

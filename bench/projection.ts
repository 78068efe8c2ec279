import { atMost, type Benchmark, ensure, measureCli, rateFloor, SMALL_HEAP, withSandbox } from './harness.ts';
import { addDatedTable, settle } from './lakes.ts';

const TABLES = 300;

const plans: Benchmark = {
  name: 'project',
  run: () =>
    withSandbox(async (sandbox) => {
      for (let at = 0; at < TABLES; at++) addDatedTable(sandbox, `bench.t${at}`, { days: 45, registered: true });
      settle(sandbox);
      const { stdout, ...measurement } = await measureCli(sandbox, ['project', 'bench.*', '--json']);
      const tables: { status: string; partitions: number }[] = JSON.parse(stdout).tables;
      const planned = tables.filter(({ status, partitions }) => status === 'changed' && partitions === 45);
      ensure(planned.length === TABLES, 'a proven plan for every table');
      const ratio = measurement.seconds / rateFloor(measurement.calls.glue);
      return [
        { workload: `${TABLES} tables`, subject: 'project', ...measurement, ...atMost(ratio, 1.5, "the rate's floor") },
      ];
    }),
};

const proof: Benchmark = {
  name: 'proof',
  run: () =>
    withSandbox(async (sandbox) => {
      const table = addDatedTable(sandbox, 'bench.t', { days: 1000, tenants: 100, registered: true });
      settle(sandbox);
      const args = ['project', 'bench.t', '--yes', '--json'];
      const { stdout, ...measurement } = await measureCli(sandbox, args, SMALL_HEAP);
      ensure(JSON.parse(stdout).tables[0].partitions === 100_000, 'every partition to be evaluated');
      ensure(table.definition().Parameters?.['projection.enabled'] === 'true', 'a projected table');
      return [{ workload: '100,000 partitions', subject: 'project --yes, 256 MB heap', ...measurement }];
    }),
};

export const projectionBenchmarks: Benchmark[] = [plans, proof];

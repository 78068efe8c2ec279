import { atMost, type Benchmark, ensure, measureCli, type Row, withSandbox } from './harness.ts';
import { addDatedTable, EVERY_HOUR, settle } from './lakes.ts';

const ROUNDS = 3;

const doctor: Benchmark = {
  name: 'doctor',
  run: () =>
    withSandbox(async (sandbox) => {
      addDatedTable(sandbox, 'bench.t', { days: 730, hours: EVERY_HOUR, files: 2, registered: true });
      settle(sandbox);
      const rows: (Row & { seconds: number })[] = [];
      for (let round = 0; round < ROUNDS; round++)
        for (const subject of ['backfill', 'doctor'])
          rows.push({ workload: 'unchanged', subject, ...(await measureCli(sandbox, [subject, 'bench.t'])) });
      rows.sort((a, b) => a.seconds - b.seconds);
      const medians = ['backfill', 'doctor'].flatMap((name) => rows.filter(({ subject }) => subject === name)[1] ?? []);
      const ratio = (medians[1]?.seconds ?? Infinity) / (medians[0]?.seconds ?? 0);
      return medians.map((row, at) => ({ ...row, ...(at === 1 && atMost(ratio, 2, "backfill's time")) }));
    }),
};

const prune: Benchmark = {
  name: 'prune',
  run: () =>
    withSandbox(async (sandbox) => {
      const files = (partition: number): number => (partition < 2400 ? 0 : 2);
      addDatedTable(sandbox, 'bench.t', { days: 730, hours: EVERY_HOUR, files, registered: true });
      settle(sandbox);
      const measurement = await measureCli(sandbox, ['prune', 'bench.t', '--yes']);
      ensure(sandbox.glue.partitionCount('bench', 't') === 15_120, 'the empty partitions to be deleted');
      return [{ workload: '2,400 of 17,520 expired', subject: 'prune --yes', ...measurement }];
    }),
};

export const doctorBenchmarks: Benchmark[] = [doctor, prune];

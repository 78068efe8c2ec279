import type { Report } from '../src/run/report.ts';
import { atMost, type Benchmark, ensure, type Measurement, measureCli, withSandbox } from './harness.ts';
import { addDatedTables, settle, TODAY } from './lakes.ts';

const TABLES = 300;
const BUSY_BUCKET = 'busy';

const isInBusyBucket = (table: number): boolean => table % 6 === 0;

/** `othersSeconds` is the time until the last table outside the busy bucket gets today's partition. */
const syncTables = (throttled: boolean): Promise<Measurement & { othersSeconds: number }> =>
  withSandbox(async (sandbox) => {
    const others = addDatedTables(sandbox, TABLES, (at) => ({
      days: 45,
      registered: true,
      location: `s3://${isInBusyBucket(at) ? BUSY_BUCKET : 'lake'}/t${at}/`,
    })).filter((_, at) => !isInBusyBucket(at));
    settle(sandbox);
    const times: number[] = [];
    sandbox.intercept(({ action, input }) => {
      const isOthersWrite = action === 'BatchCreatePartition' && others.includes(String(input.TableName));
      if (times.length === 0 || isOthersWrite) times.push(performance.now());
      return throttled && input.Bucket === BUSY_BUCKET ? { error: 'SlowDown', status: 503 } : undefined;
    });
    const args = ['sync', 'bench.*', '--date', TODAY, '--json'];
    const { stdout, ...measurement } = await measureCli(sandbox, args, { statuses: [throttled ? 1 : 0] });
    const failed = (JSON.parse(stdout) as Report).tables.filter(({ status }) => status === 'failed');
    ensure(failed.length === (throttled ? TABLES - others.length : 0), 'only throttled tables to fail');
    ensure(
      others.every((table) => sandbox.glue.partitionCount('bench', table) === 46),
      "today's partition in the other tables",
    );
    return { ...measurement, othersSeconds: (Math.max(...times) - Math.min(...times)) / 1000 };
  });

const throttling: Benchmark = {
  name: 'throttling',
  async run() {
    const calm = await syncTables(false);
    const busy = await syncTables(true);
    const describe = ({ othersSeconds }: typeof calm): string => `the other 250 in ${othersSeconds.toFixed(2)} s`;
    const { result, met } = atMost(busy.othersSeconds / calm.othersSeconds, 1.2, 'as long');
    return [
      { workload: 'throttling', subject: 'sync, no bucket throttled', ...calm, result: describe(calm) },
      {
        workload: 'throttling',
        subject: 'sync, 50 tables throttled',
        ...busy,
        result: `${describe(busy)}, ${result}`,
        met,
      },
    ];
  },
};

export const throttlingBenchmarks: Benchmark[] = [throttling];

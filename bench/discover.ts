import { type ParquetColumn, parquetFile } from '../sandbox/fixtures.ts';
import { atMost, type Benchmark, ensure, measureCli, withSandbox } from './harness.ts';
import { settle, TODAY } from './lakes.ts';

const DATASETS = 100;
const DAYS = 365;
const COLUMNS = 40;
const MAX_SECONDS = 10;
const DAY_MS = 86_400_000;
const COMMAND = ['discover', 's3://lake/raw/', '--database', 'bench', '--yes'];

const toColumn = (_: unknown, at: number): ParquetColumn =>
  at % 2 ? { name: `column_${at}`, type: 'int64', data: [at] } : { name: `column_${at}`, type: 'string', data: ['a'] };

const discover: Benchmark = {
  name: 'discover',
  run: () =>
    withSandbox(async (sandbox) => {
      const file = parquetFile(Array.from({ length: COLUMNS }, toColumn));
      const names = Array.from({ length: DATASETS }, (_, at) => `t${at}`);
      for (let daysAgo = 1; daysAgo <= DAYS; daysAgo++) {
        const modified = new Date(Date.parse(TODAY) - daysAgo * DAY_MS);
        const [year, month, day] = modified.toISOString().slice(0, 10).split('-');
        for (const name of names) {
          const folder = `s3://lake/raw/${name}/year=${year}/month=${month}/day=${day}/`;
          for (const part of [0, 1]) sandbox.s3.put(`${folder}part-${part}.parquet`, file, { modified });
        }
      }
      sandbox.glue.putDatabase({ Name: 'bench' });
      settle(sandbox);
      const measurement = await measureCli(sandbox, COMMAND);
      const isWhole = (name: string): boolean =>
        sandbox.glue.partitionCount('bench', name) === DAYS &&
        sandbox.glue.table('bench', name).StorageDescriptor?.Columns?.length === COLUMNS;
      ensure(names.every(isWhole), `${DATASETS} tables of ${COLUMNS} columns and ${DAYS} partitions`);
      const verdict = atMost(measurement.seconds / MAX_SECONDS, 1, `${MAX_SECONDS} s`);
      return [{ workload: 'discover', subject: 'discover --yes', ...measurement, ...verdict }];
    }),
};

export const discoverBenchmarks: Benchmark[] = [discover];

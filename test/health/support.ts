import { parquetFile } from '../../sandbox/fixtures.ts';
import { daysFrom } from '../support/harness.ts';

export const PARQUET = parquetFile([{ name: 'id', type: 'string', data: ['a'] }]);
export const JSON_LINE = '{"id":"a","manifest":true}\n';
/** The four days before `NOW`. */
export const DAYS = daysFrom('2024-03-01', 4).map((day) => day.join('-'));

export const settings = (yaml) => ({ config: `tables: [{ match: db.t, ${yaml} }]` });
export const kindsAndExamples = ({ findings = [] }) => findings.map(({ kind, examples }) => [kind, ...examples]);

/** Runs a command on `db.t`, and gives its entry. */
export const entryRunner =
  ({ run }) =>
  async (command, input = {}, environment = {}) =>
    (await run(command, { tables: 'db.t', ...input }, environment)).tables[0];

/** A Parquet table with a registered file for each of `DAYS`. */
export function dailyParquet({ table }, options = {}) {
  const t = table(['dt'], [], { format: 'parquet', ...options });
  for (const day of DAYS) {
    t.write(`dt=${day}/a.parquet`, PARQUET);
    t.register([day], `dt=${day}/`);
  }
  return t;
}

/** So many files that the scan goes on by the names of folders. */
export function crowd(t, folder, body = PARQUET) {
  for (let file = 0; file < 1100; file++) t.write(`${folder}${file}`, body);
}

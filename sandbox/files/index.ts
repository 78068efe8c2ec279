import { avroFile } from './avro.ts';
import { orcFile } from './orc.ts';
import { parquetTableFile } from './parquet.ts';
import { csvFile, jsonFile } from './text.ts';

/** Writers of test files, by the format's usual extension. CSV takes plain types only. */
export const WRITERS = { csv: csvFile, json: jsonFile, parquet: parquetTableFile, orc: orcFile, avro: avroFile };

import { randomBytes } from 'node:crypto';
import { appendFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { promisify } from 'node:util';
import type { SavePruned } from '../run/context.ts';

const toJsonLines = (records: object[]): string => records.map((record) => `${JSON.stringify(record)}\n`).join('');

/** One file a run in the working directory, made at the first save and on disk before each delete. */
export function fileSaver(now: Date): SavePruned {
  const time = now.toISOString().replace(/[-:]|\.\d+/g, '');
  const file = resolve(`uncrawl-pruned-${time}-${randomBytes(3).toString('hex')}.jsonl`);
  return (partitions) => {
    appendFileSync(file, toJsonLines(partitions), { flush: true });
    return file;
  };
}

/** Goes round the logger, whose level setting could otherwise drop the only copy. */
export const saveToLog: SavePruned = async (partitions) => {
  const timestamp = new Date().toISOString();
  const records = partitions.map((partition) => ({
    level: 'WARN',
    message: 'uncrawl-pruned',
    timestamp,
    ...partition,
  }));
  await promisify<string, void>(process.stdout.write.bind(process.stdout))(toJsonLines(records));
  return "the function's log";
};

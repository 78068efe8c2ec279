import { randomBytes, randomUUID } from 'node:crypto';
import { appendFileSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Aws } from '../aws/aws.ts';
import type { SavePruned } from '../run/context.ts';
import type { StateStore } from '../state/store.ts';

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

/** One folder a run, also a resumed one, with a file for each batch that S3 has confirmed before its delete. */
export function storeSaver(aws: Aws, store: StateStore, now: Date): SavePruned {
  const folder = `pruned/${now.toISOString().replace(/[-:]/g, '')}/`;
  return async (partitions) => {
    const name = `${Date.now()}-${randomUUID()}.jsonl`;
    const url = await store.keep(aws, folder + name, toJsonLines(partitions));
    return url.slice(0, -name.length);
  };
}

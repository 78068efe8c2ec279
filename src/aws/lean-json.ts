import { isAscii } from 'node:buffer';
import type { Column, PartitionInput } from '@aws-sdk/client-glue';

const NULL_MEMBER = /:\s*null/;

/** A Glue reply as the SDK would give it, except that timestamps stay epoch seconds. */
export function parseGlueReply<Reply>(body: Buffer): Reply {
  // Latin-1 is a plain copy, which is several times faster than decoding.
  const text = body.toString(isAscii(body) ? 'latin1' : 'utf8');
  // A reviver makes parsing several times slower, and Glue seldom sends a null.
  return JSON.parse(text, NULL_MEMBER.test(text) ? (_name, value) => value ?? undefined : undefined);
}

const toEpochSeconds = (time: Date | undefined): number | undefined => time && time.getTime() / 1000;

/** Adds a member whose value is JSON already to the JSON of an object. */
const addMember = (object: string, name: string, value: string): string =>
  `{"${name}":${value}${object === '{}' ? '' : ','}${object.slice(1)}`;

/** The body of BatchCreatePartition. The items of a table share one list of columns, which is written out once. */
export function serializeCreateRequest(address: object, inputs: PartitionInput[]): Buffer {
  const columnTexts = new Map<Column[], string>();
  const serializeColumns = (columns: Column[]): string => {
    const text = columnTexts.get(columns) ?? JSON.stringify(columns);
    columnTexts.set(columns, text);
    return text;
  };
  const items = inputs.map((input) => {
    const columns = input.StorageDescriptor?.Columns;
    const item = {
      Values: input.Values,
      StorageDescriptor: input.StorageDescriptor,
      Parameters: input.Parameters,
      LastAccessTime: toEpochSeconds(input.LastAccessTime),
      LastAnalyzedTime: toEpochSeconds(input.LastAnalyzedTime),
    };
    if (!columns) return JSON.stringify(item);
    const descriptor = JSON.stringify({ ...input.StorageDescriptor, Columns: undefined });
    return addMember(
      JSON.stringify({ ...item, StorageDescriptor: undefined }),
      'StorageDescriptor',
      addMember(descriptor, 'Columns', serializeColumns(columns)),
    );
  });
  return Buffer.from(addMember(JSON.stringify(address), 'PartitionInputList', `[${items.join()}]`));
}

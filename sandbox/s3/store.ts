import { createHash } from 'node:crypto';
import { ServiceError } from '../protocol.ts';
import { SortedMap } from '../sorted-map.ts';

export interface StoredObject {
  bytes: Uint8Array;
  etag: string;
  /** ISO text, in whole seconds as on S3. */
  modified: string;
  storageClass: string;
}

export interface PutOptions {
  modified?: Date;
  storageClass?: string;
}

/** Keyed by byte strings. */
export type Bucket = SortedMap<StoredObject>;

/** No UTF-8 text has this byte, so a prefix followed by it sorts after every key under that prefix. */
export const LAST_BYTE = '\xff';

const NON_ASCII = /\P{ASCII}/u;

/** One character per UTF-8 byte, which makes JavaScript's string order the order of S3. */
export function toByteString(text: string): string {
  return NON_ASCII.test(text) ? Buffer.from(text).toString('latin1') : text;
}

export function fromByteString(bytes: string): string {
  return NON_ASCII.test(bytes) ? Buffer.from(bytes, 'latin1').toString() : bytes;
}

export class ObjectStore {
  /** Each bucket's notification configuration, as the XML that was put. */
  readonly notifications = new Map<string, string>();
  /** Told of every new object. */
  readonly listeners = new Set<(object: { bucket: string; key: string; size: number }) => void>();
  readonly #buckets = new Map<string, Bucket>();
  #previous: { text: string; second: number; object: StoredObject } | undefined;

  createBucket(name: string): void {
    if (!this.#buckets.has(name)) this.#buckets.set(name, new SortedMap());
  }

  bucket(name: string): Bucket {
    const bucket = this.#buckets.get(name);
    if (!bucket) throw new ServiceError('NoSuchBucket', `The bucket ${name} does not exist.`);
    return bucket;
  }

  /** Stores an object, creating its bucket if needed. */
  put(url: string, body: string | Uint8Array = 'x', options: PutOptions = {}): void {
    const { bucket, key } = parseUrl(url);
    this.createBucket(bucket);
    const object = this.#objectFor(body, options);
    this.bucket(bucket).set(key, object);
    for (const listener of this.listeners) listener({ bucket, key: fromByteString(key), size: object.bytes.length });
  }

  get(url: string): StoredObject | undefined {
    const { bucket, key } = parseUrl(url);
    return this.#buckets.get(bucket)?.get(key);
  }

  deletePrefix(url: string): void {
    const { bucket, key } = parseUrl(url);
    this.#buckets.get(bucket)?.deleteRange(key, key + LAST_BYTE);
  }

  /** The keys under a prefix, without the bucket, in listing order. */
  keys(url: string): string[] {
    const { bucket, key } = parseUrl(url);
    const objects = this.#buckets.get(bucket);
    if (!objects) return [];
    return objects
      .keys()
      .slice(objects.indexFrom(key), objects.indexFrom(key + LAST_BYTE))
      .map(fromByteString);
  }

  reset(): void {
    this.#buckets.clear();
    this.notifications.clear();
    this.listeners.clear();
  }

  /** Consecutive alike objects share one record, so a million placeholder files cost little more than their keys. */
  #objectFor(body: string | Uint8Array, { modified, storageClass = 'STANDARD' }: PutOptions): StoredObject {
    const second = Math.floor((modified?.getTime() ?? Date.now()) / 1000);
    const previous = this.#previous;
    if (previous?.text === body && previous.second === second && previous.object.storageClass === storageClass) {
      return previous.object;
    }
    const bytes = Buffer.from(body);
    const etag = createHash('md5').update(bytes).digest('hex');
    const object = { bytes, etag, modified: new Date(second * 1000).toISOString(), storageClass };
    if (typeof body === 'string') this.#previous = { text: body, second, object };
    return object;
  }
}

export function parseUrl(url: string): { bucket: string; key: string } {
  const match = /^s3[an]?:\/\/([^/]+)\/?(.*)$/s.exec(url);
  if (!match?.[1]) throw new Error(`Not an S3 URL: ${url}`);
  return { bucket: match[1], key: toByteString(match[2] ?? '') };
}

import type { S3File } from '../../aws/s3.ts';
import { TooLarge, Unreadable } from './unreadable.ts';

/** Nearly every footer or header fits, so one request is enough. */
export const FIRST_READ_BYTES = 64 * 1024;
const MAX_METADATA_MEGABYTES = 8;
export const MAX_METADATA_BYTES = MAX_METADATA_MEGABYTES * 2 ** 20;

/** Ranged reads of one file. Its two ends are kept, so asking for more of either fetches only what is missing. */
export class FileBytes {
  readonly key: string;
  readonly size: number;
  readonly #fetch: (start: number, end: number) => Promise<Uint8Array>;
  #head = Buffer.alloc(0);
  #tail = Buffer.alloc(0);

  constructor({ key, size }: Pick<S3File, 'key' | 'size'>, fetch: (start: number, end: number) => Promise<Uint8Array>) {
    this.key = key;
    this.size = size;
    this.#fetch = fetch;
  }

  async range(start: number, end: number): Promise<Buffer> {
    if (end <= this.#head.length) return this.#head.subarray(start, end);
    if (this.#tail.length === this.size) return this.#tail.subarray(start, end);
    const bytes = await this.#fetch(start, end);
    if (bytes.length !== end - start) throw new Unreadable('changed while it was being read', 'Run again.');
    return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  async head(count: number): Promise<Buffer> {
    const end = Math.min(count, this.size);
    if (end > this.#head.length) this.#head = Buffer.concat([this.#head, await this.range(this.#head.length, end)]);
    return this.#head.subarray(0, end);
  }

  async tail(count: number): Promise<Buffer> {
    const length = Math.min(count, this.size);
    if (length > this.#tail.length)
      this.#tail = Buffer.concat([await this.range(this.size - length, this.size - this.#tail.length), this.#tail]);
    return this.#tail.subarray(this.#tail.length - length);
  }

  /** Refuses the length that a file claims for its footer or header, before any of it is fetched. */
  checkClaim(part: 'footer' | 'header', length: number): void {
    if (length > this.size) throw new Unreadable(`is cut short or damaged: its ${part} is longer than the file`);
    if (length <= MAX_METADATA_BYTES) return;
    throw new TooLarge(
      `has a ${part} of ${Math.ceil(length / 2 ** 20)} MB, and uncrawl reads at most ${MAX_METADATA_MEGABYTES} MB`,
      'Write smaller files, or define the table by hand.',
    );
  }
}

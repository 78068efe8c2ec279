import type { Transform } from 'node:stream';
import { createGunzip, createInflate, createInflateRaw } from 'node:zlib';
import { snappyUncompress } from 'hyparquet/src/snappy.js';
import { Unreadable } from './unreadable.ts';

/** The most that a block, or zstd's window, may claim. It is also the largest window that Trino reads. */
const MAX_BLOCK_BYTES = 8 * 2 ** 20;
/** Bytes allocated or moved for one file, which many tiny blocks could otherwise make endless. */
const MAX_WORK_BYTES = 2 ** 30;

/** Thrown through a decoder to stop it. */
export class OutputFull extends Error {}

/** Collects what a decoder gives, up to a limit, so that a compression bomb costs no more than any other file. */
export class Output {
  readonly #buffer: Buffer;
  #length = 0;
  #work = 0;

  constructor(limit: number) {
    this.#buffer = Buffer.allocUnsafe(limit);
  }

  get bytes(): Buffer {
    return this.#buffer.subarray(0, this.#length);
  }

  write(bytes: Uint8Array, work = 0): void {
    const room = this.#buffer.length - this.#length;
    this.#buffer.set(bytes.subarray(0, room), this.#length);
    this.#length += Math.min(room, bytes.length);
    this.#work += work;
    if (bytes.length > room || this.#work > MAX_WORK_BYTES) throw new OutputFull();
  }

  writeByte(byte: number): void {
    if (this.#length === this.#buffer.length) throw new OutputFull();
    this.#buffer[this.#length++] = byte;
  }
}

/** Writes as much as it can, and throws where the input is cut or damaged. `room` is the most that a raw block holds. */
export type Decoder = (input: Buffer, output: Output, room: number) => Promise<void>;

function checkBlock(length: number): number {
  if (length <= MAX_BLOCK_BYTES) return length;
  throw new Unreadable(
    `is compressed in blocks of ${Math.ceil(length / 2 ** 20)} MB, too large to sample`,
    "Compress it with the codec's default settings.",
  );
}

const zlib =
  (create: () => Transform): Decoder =>
  (input, output) =>
    new Promise((resolve, reject) => {
      const stream = create().on('end', resolve).on('error', reject);
      stream.on('data', (chunk: Buffer) => {
        try {
          output.write(chunk);
        } catch (full) {
          stream.destroy(full as OutputFull);
        }
      });
      stream.end(input);
    });

export const gzip = zlib(createGunzip);
export const deflate = zlib(createInflate);
export const rawDeflate = zlib(createInflateRaw);

export const zstd: Decoder = async (input, output) => {
  const { Decompress } = await import('fzstd');
  // The library has no limit on a frame's window, and moves all of it after each block.
  const windowSize = (): number => (stream as unknown as { s?: { e?: number } }).s?.e ?? 0;
  const stream = new Decompress((block) => output.write(block, checkBlock(windowSize())));
  stream.push(input, true);
};

/** The stream's last mark comes before a checksum of 32 bits, and at any bit within a byte. */
function endsAsBzip2(input: Buffer): boolean {
  const ending = BigInt(`0x0${input.subarray(-11).toString('hex')}`);
  return Array.from({ length: 8 }, (_, padding) => BigInt.asUintN(48, ending >> BigInt(32 + padding))).includes(
    0x177245385090n,
  );
}

export const bzip2: Decoder = async (input, output) => {
  const { default: bzip } = await import('seek-bzip');
  const { noDeprecation } = process;
  // The library calls `new Buffer`, of which Node warns once it is bundled.
  if (!noDeprecation) process.noDeprecation = true;
  try {
    bzip.decode(input, output);
  } finally {
    if (!noDeprecation) process.noDeprecation = false;
  }
  // The library takes any end of the input for the end of the stream.
  if (!endsAsBzip2(input)) throw new Error('its stream has no end');
};

export const rawSnappy: Decoder = async (input, output) => {
  const digits = input.subarray(0, input.findIndex((byte) => byte < 128) + 1);
  const block = Buffer.alloc(checkBlock(digits.reduceRight((length, byte) => length * 128 + (byte & 127), 0)));
  snappyUncompress(input, block);
  output.write(block, block.length);
};

export const rawLz4: Decoder = async (input, output, room) => {
  const { default: lz4 } = await import('lz4js');
  const block = Buffer.alloc(checkBlock(room));
  const length = lz4.decompressBlock(input, block, 0, input.length, 0);
  if (!(length <= room)) throw new Error('an LZ4 block is longer than it claims');
  output.write(block.subarray(0, length), room);
};

/** Hadoop writes each block's plain length, then its compressed pieces, each after its own length. */
export const hadoopBlocks =
  (decode: Decoder): Decoder =>
  async (input, output) => {
    for (let at = 0; at < input.length; ) {
      const blockEnd = output.bytes.length + input.readUInt32BE(at);
      at += 4;
      while (output.bytes.length < blockEnd) {
        const end = at + 4 + input.readUInt32BE(at);
        if (end > input.length) throw new Error('a block ends early');
        await decode(input.subarray(at + 4, end), output, blockEnd - output.bytes.length);
        at = end;
      }
    }
  };

import { deflateSync, gzipSync } from 'node:zlib';
import { snappyCompress } from 'hyparquet-writer/src/snappy.js';
import lz4 from 'lz4js';

const BLOCK_BYTES = 64 * 1024;

const toBlocks = (bytes: Uint8Array): Uint8Array[] =>
  Array.from({ length: Math.ceil(bytes.length / BLOCK_BYTES) }, (_, at) =>
    bytes.subarray(at * BLOCK_BYTES, (at + 1) * BLOCK_BYTES),
  );

const hadoopBlocks = (pack: (block: Uint8Array) => Uint8Array) => (bytes: Uint8Array) =>
  Buffer.concat(
    toBlocks(bytes).flatMap((block) => {
      const packed = pack(block);
      const lengths = Buffer.alloc(8);
      lengths.writeUInt32BE(block.length);
      lengths.writeUInt32BE(packed.length, 4);
      return [lengths, packed];
    }),
  );

function packLz4(block: Uint8Array): Uint8Array {
  const packed = new Uint8Array(block.length * 2 + 16);
  const length = lz4.compressBlock(block, packed, 0, block.length, new Uint32Array(2 ** 16));
  if (length > 0) return packed.subarray(0, length);
  // The library writes nothing where it finds no repeat, so this is one run of literals.
  const more = block.length - 15;
  const count = more < 0 ? [block.length << 4] : [0xf0, ...Array(Math.floor(more / 255)).fill(255), more % 255];
  return Buffer.concat([Buffer.from(count), block]);
}

/** A valid frame of stored blocks, since Node 20 has no zstd. */
function zstdFrame(bytes: Uint8Array): Buffer {
  const blocks = toBlocks(bytes).flatMap((block, at, all) => {
    const header = Buffer.alloc(3);
    header.writeUIntLE(block.length * 8 + Number(at === all.length - 1), 0, 3);
    return [header, block];
  });
  return Buffer.concat([Buffer.from('28b52ffd0050', 'hex'), ...blocks]);
}

/** Compressors of text, by the extension that Athena knows each by. */
export const COMPRESSORS = {
  '': (bytes) => Buffer.from(bytes),
  '.gz': (bytes) => gzipSync(bytes),
  '.deflate': (bytes) => deflateSync(bytes),
  '.zst': zstdFrame,
  '.snappy': hadoopBlocks(snappyCompress),
  '.lz4': hadoopBlocks(packLz4),
} satisfies Record<string, (bytes: Uint8Array) => Buffer>;

import { isUtf8 } from 'node:buffer';
import { type Compression, decompress, detectCodec, isNamedCompressed } from './compression.ts';
import type { FileBytes } from './file-bytes.ts';
import { type Problem, quoted, Unreadable } from './unreadable.ts';

/** How much text one compressed byte may give before the rest is left unopened. */
const MAX_EXPANSION = 4;
/** These codecs give nothing until a whole block is there. */
const BLOCK_BYTES: Partial<Record<Compression, number>> = {
  zstd: 140_000,
  snappy: 320_000,
  lz4: 280_000,
  bzip2: 920_000,
};

/** Some of a text file, opened. */
export interface Excerpt {
  compression: Compression;
  /** The file's start, then any later stretches, each cut anywhere. */
  pieces: Buffer[];
  /** The last piece reaches the end of the file. */
  ended: boolean;
  /** The file's name hides its compression. */
  problem?: Problem;
}

/** Half of the budget goes to the start, and the rest to the middle and the end, where late values show. */
export const headBytes = ({ key, size }: FileBytes, maxBytes: number): number =>
  size <= maxBytes || isNamedCompressed(key) ? maxBytes : Math.ceil(maxBytes / 2);

export async function readHead(file: FileBytes, count: number, compressedCount = count): Promise<Excerpt> {
  const start = await file.head(count);
  const { codec, problem } = detectCodec(file.key, start);
  if (!codec) return { compression: 'none', pieces: [start], ended: start.length === file.size, problem };
  const input = await file.head(Math.max(compressedCount, BLOCK_BYTES[codec.name] ?? 0));
  const limit = compressedCount * MAX_EXPANSION;
  const { bytes, ended } = await decompress(codec, input, { whole: input.length === file.size, limit });
  return { compression: codec.name, pieces: [bytes], ended, problem };
}

/** Adds the middle and the end of a file that is not compressed, with what is left of the budget. */
export async function readRest(file: FileBytes, excerpt: Excerpt, maxBytes: number): Promise<Excerpt> {
  const read = excerpt.pieces[0]?.length ?? 0;
  if (excerpt.ended || excerpt.compression !== 'none') return excerpt;
  const length = Math.floor((maxBytes - read) / 2);
  if (length <= 0) return excerpt;
  const middle = Math.floor((read + file.size) / 2) - length;
  const later = await Promise.all([file.range(middle, middle + length), file.tail(length)]);
  return { ...excerpt, pieces: [...excerpt.pieces, ...later], ended: true };
}

export function isUtf16(head: Buffer): boolean {
  const start = head.toString('latin1', 0, 8);
  return /^(\xff\xfe|\xfe\xff)/.test(start) || /^(\0[ -~]){4}|^([ -~]\0){4}/.test(start);
}

const lastBreak = (bytes: Buffer): number => Math.max(bytes.lastIndexOf('\n'), bytes.lastIndexOf('\r'));

export const hasWholeLine = ({ pieces: [head, ...later], ended }: Excerpt): boolean =>
  (ended && later.length === 0) || (head !== undefined && lastBreak(head) >= 0);

/** The excerpt without the lines that its cuts went through. */
export function wholeLines({ pieces, ended }: Excerpt): Buffer {
  return Buffer.concat(
    pieces.map((piece, at) => {
      const [ending] = at === 0 ? [] : piece.toString('latin1').matchAll(/[\r\n]+/g);
      if (at > 0 && !ending) return piece.subarray(0, 0);
      const start = ending ? ending.index + ending[0].length : 0;
      return piece.subarray(start, ended && at === pieces.length - 1 ? undefined : lastBreak(piece) + 1);
    }),
  );
}

/** Engines drop a BOM, and end a row at LF, CRLF or CR. */
export const toText = (bytes: Buffer): string => new TextDecoder().decode(bytes).replace(/\r\n?/g, '\n');

export function checkEncoding(bytes: Buffer, text: string): void {
  if (isUtf8(bytes)) return;
  const at = text.indexOf('\ufffd');
  throw new Unreadable(
    `is not UTF-8, so Athena garbles ${quoted(text.slice(Math.max(0, at - 20), at + 20))}`,
    'Convert the files to UTF-8, for example with iconv -f windows-1252 -t utf-8.',
  );
}

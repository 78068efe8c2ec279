import { errorMessage } from '../../errors.ts';
import * as codecs from './codecs.ts';
import { type Problem, Unreadable } from './unreadable.ts';

export type Compression = 'none' | 'gzip' | 'zstd' | 'bzip2' | 'deflate' | 'snappy' | 'lz4';

interface Codec {
  name: Compression;
  /** Athena goes by this alone, in lower case. */
  extension: string;
  /** The first bytes in hex, where the format has a signature. */
  magic?: RegExp;
  decode: codecs.Decoder;
}

const CODECS: Codec[] = [
  { name: 'gzip', extension: '.gz', magic: /^1f8b/, decode: codecs.gzip },
  { name: 'zstd', extension: '.zst', magic: /^(28b52ffd|5.2a4d18)/, decode: codecs.zstd },
  { name: 'bzip2', extension: '.bz2', magic: /^425a683.(314159265359|177245385090)/, decode: codecs.bzip2 },
  { name: 'deflate', extension: '.deflate', decode: codecs.deflate },
  { name: 'snappy', extension: '.snappy', decode: codecs.hadoopBlocks(codecs.rawSnappy) },
  { name: 'lz4', extension: '.lz4', decode: codecs.hadoopBlocks(codecs.rawLz4) },
];

const UNREADABLE: [magic: string, what: string][] = [
  ['504b0304', 'a ZIP archive or a workbook, which Athena cannot read'],
  ['fd377a585a00', 'compressed with xz, which Athena cannot read'],
  ['ff060000734e61507059', "in Snappy's stream framing, and Athena reads only Hadoop's"],
  ['04224d18', "in LZ4's frame format, and Athena reads only Hadoop's"],
  ['894c5a4f', 'compressed with LZO, which uncrawl cannot open'],
];
const USE_GZIP = 'Write the files as plain text, or with gzip and the extension .gz.';

export const isNamedCompressed = (key: string): boolean => CODECS.some(({ extension }) => key.endsWith(extension));

/** The codec of a text file by its content, and the problem if its name would make Athena choose another. */
export function detectCodec(key: string, head: Buffer): { codec?: Codec; problem?: Problem } {
  const start = head.toString('hex', 0, 10);
  const [, what] = UNREADABLE.find(([magic]) => start.startsWith(magic)) ?? [];
  if (what) throw new Unreadable(`is ${what}`, USE_GZIP);
  const named = CODECS.find(({ extension }) => key.endsWith(extension));
  const codec = CODECS.find(({ magic }) => magic?.test(start)) ?? (named?.magic ? undefined : named);
  if (codec === named) return { codec };
  const problem = codec
    ? {
        problem: `is compressed with ${codec.name} but its name does not end in ${codec.extension}, so Athena reads it as garbage`,
        fix: `Rename the files to end in ${codec.extension}, in lower case.`,
      }
    : {
        problem: `is named ${named?.extension} but is not compressed, so queries fail on it`,
        fix: `Remove ${named?.extension} from the files' names.`,
      };
  return { codec, problem };
}

/** Opens the start of a file, or all of it. `ended` says that the bytes reach the file's end. */
export async function decompress(
  codec: Codec,
  input: Buffer,
  { whole, limit }: { whole: boolean; limit: number },
): Promise<{ bytes: Buffer; ended: boolean }> {
  if (codec.name === 'bzip2' && /BZh[1-9]1AY&SY/.test(input.toString('latin1', 1)))
    throw new Unreadable('holds several bzip2 streams, as pbzip2 writes, and queries fail on those', USE_GZIP);
  const output = new codecs.Output(limit);
  try {
    await codec.decode(input, output, 0);
    return { bytes: output.bytes, ended: whole };
  } catch (error) {
    if (error instanceof Unreadable) throw error;
    if (whole && !(error instanceof codecs.OutputFull))
      throw new Unreadable(`is cut short or is not ${codec.name} as Athena reads it (${errorMessage(error)})`);
    return { bytes: output.bytes, ended: false };
  }
}

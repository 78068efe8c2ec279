import type { Aws } from '../aws/aws.ts';
import { readRange, type S3File, type S3Folder } from '../aws/s3.ts';
import { FileBytes } from './formats/file-bytes.ts';
import type { FileSample, SampleOptions } from './formats/file-sample.ts';

// The readers are loaded on demand, and a bundle keeps all of whatever they import. So they never import the SDK.
export const openFile = (aws: Aws, folder: S3Folder, file: S3File): FileBytes =>
  new FileBytes(file, (start, end) => readRange(aws, folder, file.key, { start, end }));

/**
 * A file's format and columns, from at most 1 MB of text or from the footer or header of the other formats. A file that
 * cannot be read has a `problem`; only `AwsError` and `Stopped` are thrown.
 */
export async function sampleFile(
  aws: Aws,
  folder: S3Folder,
  file: S3File,
  options: SampleOptions = {},
): Promise<FileSample> {
  const { sampleBytes } = await import('./formats/read.ts');
  return sampleBytes(openFile(aws, folder, file), options);
}

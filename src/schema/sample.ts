import type { Aws } from '../aws/aws.ts';
import type { S3File, S3Folder } from '../aws/s3.ts';
import { openFile } from './formats/file-bytes.ts';
import type { FileSample, SampleOptions } from './formats/file-sample.ts';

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

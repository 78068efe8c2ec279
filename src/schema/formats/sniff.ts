import type { Aws } from '../../aws/aws.ts';
import type { S3File, S3Folder } from '../../aws/s3.ts';

import { openFile } from '../sample.ts';
import type { FileFormat } from './file-sample.ts';

const SNIFFED_BYTES = 16 * 1024;

/** A file's format by its content, from one small read. A file that Athena cannot read has the format that it means to. */
export async function sniffFormat(aws: Aws, folder: S3Folder, file: S3File): Promise<FileFormat> {
  const { sniffBytes } = await import('./read.ts');
  return sniffBytes(openFile(aws, folder, file), SNIFFED_BYTES);
}

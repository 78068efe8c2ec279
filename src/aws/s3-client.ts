import { S3Client } from '@aws-sdk/client-s3';
import type { Service } from './aws.ts';

export const s3: Service<S3Client> = {
  // By default the SDK asks for each object's checksum, and throws on the algorithms that it cannot compute.
  connect: (config) =>
    new S3Client({ ...config, followRegionRedirects: true, responseChecksumValidation: 'WHEN_REQUIRED' }),
};

import { type HttpRequest, type Reply, ServiceError } from '../protocol.ts';
import type { StoredObject } from './store.ts';

const ARCHIVE_CLASSES = new Set(['GLACIER', 'DEEP_ARCHIVE']);

/** Answers GET and HEAD. The HTTP server leaves the body out of a reply to HEAD. */
export function readObject(object: StoredObject | undefined, request: HttpRequest): Reply {
  if (!object) throw new ServiceError('NoSuchKey', 'The key does not exist.');
  if (request.method === 'GET' && ARCHIVE_CLASSES.has(object.storageClass)) {
    throw new ServiceError('InvalidObjectState', 'The object is archived and has not been restored.');
  }
  const headers = {
    etag: `"${object.etag}"`,
    'last-modified': new Date(object.modified).toUTCString(),
    'content-type': 'application/octet-stream',
    'accept-ranges': 'bytes',
    ...(object.storageClass !== 'STANDARD' && { 'x-amz-storage-class': object.storageClass }),
  };
  const [, from, to] = /^bytes=(\d*)-(\d*)$/.exec(request.headers.range ?? '') ?? [];
  if ((!from && !to) || (from && to && Number(to) < Number(from))) return { headers, body: object.bytes };

  const size = object.bytes.length;
  const first = from ? Number(from) : Math.max(0, size - Number(to));
  const last = from && to ? Math.min(Number(to), size - 1) : size - 1;
  if (first > last) throw new ServiceError('InvalidRange', 'The range lies outside the object.');
  return {
    status: 206,
    headers: { ...headers, 'content-range': `bytes ${first}-${last}/${size}` },
    body: object.bytes.subarray(first, last + 1),
  };
}

/** The conditions of a PUT. S3 takes only `*` for If-None-Match, and only an ETag for If-Match. */
export function checkConditions(object: StoredObject | undefined, { headers }: HttpRequest): void {
  const { 'if-match': match, 'if-none-match': noneMatch } = headers;
  if ((noneMatch !== undefined && noneMatch !== '*') || match === '*' || (match && noneMatch))
    throw new ServiceError(
      'NotImplemented',
      'A header that you provided implies functionality that is not implemented.',
    );
  if (match && !object) throw new ServiceError('NoSuchKey', 'The key does not exist.');
  if ((noneMatch && object) || (match && match.replaceAll('"', '') !== object?.etag))
    throw new ServiceError('PreconditionFailed', 'At least one of the conditions did not hold.');
}

/** SDKs frame streamed uploads as size lines and chunks, inside the HTTP body. */
export function uploadedBytes({ headers, body }: HttpRequest): Buffer {
  if (!String(headers['x-amz-content-sha256']).startsWith('STREAMING-')) return body;
  const chunks: Buffer[] = [];
  for (let offset = 0; ; ) {
    const start = body.indexOf('\r\n', offset) + 2;
    const size = Number.parseInt(body.toString('latin1', offset, start), 16);
    if (!(size > 0)) return Buffer.concat(chunks);
    chunks.push(body.subarray(start, start + size));
    offset = start + size + 2;
  }
}

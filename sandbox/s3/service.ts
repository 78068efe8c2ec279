import {
  escapeXml,
  type Fault,
  type HttpRequest,
  type Reply,
  type Service,
  ServiceError,
  wantsEmptyPage,
} from '../protocol.ts';
import { type ListInput, listObjects } from './listing.ts';
import { checkConditions, readObject, uploadedBytes } from './objects.ts';
import { type ObjectStore, toByteString } from './store.ts';

type S3Input = ListInput & { Key?: string; Range?: string };

const LIST_PARAMETERS = {
  prefix: 'Prefix',
  delimiter: 'Delimiter',
  'start-after': 'StartAfter',
  marker: 'Marker',
  'continuation-token': 'ContinuationToken',
  'encoding-type': 'EncodingType',
} as const;
const KNOWN_PARAMETERS = new Set([...Object.keys(LIST_PARAMETERS), 'max-keys', 'list-type', 'fetch-owner', 'x-id']);
const VERBS: Record<string, string> = { GET: 'Get', HEAD: 'Head', PUT: 'Put', DELETE: 'Delete' };
const STATUS: Record<string, number> = {
  PermanentRedirect: 301,
  AccessDenied: 403,
  AccessDeniedException: 403,
  InvalidAccessKeyId: 403,
  InvalidObjectState: 403,
  NoSuchBucket: 404,
  NoSuchKey: 404,
  ConditionalRequestConflict: 409,
  PreconditionFailed: 412,
  InvalidRange: 416,
  InternalError: 500,
  InternalServiceException: 500,
  NotImplemented: 501,
  ServiceUnavailable: 503,
  SlowDown: 503,
};

/** S3 with path-style addressing. */
export function s3Service(store: ObjectStore): Service {
  function run(action: string, input: S3Input, request: HttpRequest, fault?: Fault): Reply {
    if (action === 'CreateBucket') store.createBucket(input.Bucket);
    const bucket = store.bucket(input.Bucket);
    const url = `s3://${input.Bucket}/${input.Key}`;
    switch (action) {
      case 'CreateBucket':
      case 'HeadBucket':
        return { body: '' };
      case 'ListObjects':
      case 'ListObjectsV2':
        return listObjects(bucket, input, action === 'ListObjects' ? 1 : 2, wantsEmptyPage(fault));
      case 'GetObject':
      case 'HeadObject':
        return readObject(store.get(url), request);
      case 'PutObject':
        checkConditions(store.get(url), request);
        store.put(url, uploadedBytes(request), { storageClass: request.headers['x-amz-storage-class']?.toString() });
        return { headers: { etag: `"${store.get(url)?.etag}"` }, body: '' };
      case 'GetBucketNotification':
        return { body: store.notifications.get(input.Bucket) ?? '<NotificationConfiguration/>' };
      case 'PutBucketNotification':
        store.notifications.set(input.Bucket, request.body.toString());
        return { body: '' };
      case 'DeleteObject':
        bucket.delete(toByteString(input.Key ?? ''));
        return { status: 204, body: '' };
      default:
        throw new ServiceError('NotImplemented', `The sandbox does not serve ${request.method} ${request.url}.`);
    }
  }

  return {
    name: 's3',
    baseMs: 25,
    admit: () => true,
    parse(request) {
      const { action, input } = parseRequest(request);
      return { action, input, run: (fault) => run(action, input, request, fault) };
    },
    formatError: ({ code, message, status }) => ({
      status: status ?? STATUS[code] ?? 400,
      headers: { 'content-type': 'application/xml' },
      body: `<Error><Code>${code}</Code><Message>${escapeXml(message)}</Message></Error>`,
    }),
  };
}

function parseRequest({ method, url, headers }: HttpRequest): { action: string; input: S3Input } {
  // Not `new URL`, which would resolve the dot segments that a key may hold.
  const [, Bucket = '', key = '', search = ''] = /^\/([^/?]*)\/?([^?]*)\??(.*)$/.exec(url) ?? [];
  const query = new URLSearchParams(search);
  const input: S3Input = { Bucket };
  if (key) input.Key = decodeURIComponent(key);
  if (headers.range) input.Range = headers.range;
  if (query.has('max-keys')) input.MaxKeys = Number(query.get('max-keys'));
  for (const [parameter, field] of Object.entries(LIST_PARAMETERS)) {
    const value = query.get(parameter);
    if (value !== null) input[field] = value;
  }
  return { action: nameAction(method, query, key !== '', 'x-amz-copy-source' in headers), input };
}

function nameAction(method: string, query: URLSearchParams, hasKey: boolean, copies: boolean): string {
  const verb = VERBS[method];
  if (query.has('notification')) return `${verb}BucketNotification`;
  if (!verb || copies || ![...query.keys()].every((name) => KNOWN_PARAMETERS.has(name))) return 'Unsupported';
  if (hasKey) return `${verb}Object`;
  if (method === 'GET') return query.get('list-type') === '2' ? 'ListObjectsV2' : 'ListObjects';
  return method === 'PUT' ? 'CreateBucket' : `${verb}Bucket`;
}

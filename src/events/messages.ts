import * as z from 'zod';

export interface CreatedObject {
  bucket: string;
  key: string;
  size?: number;
}

const place = z.object({
  bucket: z.object({ name: z.string() }),
  object: z.object({ key: z.string(), size: z.number().optional() }),
});

const toObject = ({ bucket, object }: z.output<typeof place>): CreatedObject => ({ bucket: bucket.name, ...object });

/** Hive's own escapes, such as `%3A`, are part of a key, so it is decoded exactly once. */
const decodeForm = (key: string): string => decodeURIComponent(key.replaceAll('+', ' '));

/** EventBridge gives keys as they are. */
function readEventBridge(event: { 'detail-type'?: unknown; detail?: unknown }): CreatedObject[] {
  return event['detail-type'] === 'Object Created' ? [toObject(place.parse(event.detail))] : [];
}

const records = z.array(z.object({ eventName: z.string(), s3: z.unknown() }));

function readNotification(given: unknown): CreatedObject[] {
  return records
    .parse(given)
    .filter(({ eventName }) => eventName.includes('ObjectCreated:'))
    .map(({ s3 }) => toObject(place.parse(s3)))
    .map((object) => ({ ...object, key: decodeForm(object.key) }));
}

function readBody(body: string): CreatedObject[] {
  const event = JSON.parse(body);
  if (event.Event === 's3:TestEvent') return [];
  if (typeof event.Message === 'string') return readBody(event.Message);
  return 'detail-type' in event ? readEventBridge(event) : readNotification(event.Records);
}

/** The objects that a message says were created: from EventBridge, S3 or SNS. Undefined if it is no S3 event. */
export function readMessage(body: unknown): CreatedObject[] | undefined {
  try {
    return readBody(String(body));
  } catch {
    return undefined;
  }
}

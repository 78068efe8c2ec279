import { randomUUID } from 'node:crypto';
import { ACCOUNT_ID, REGION } from './protocol.ts';
import type { ObjectStore } from './s3/store.ts';

export interface EventObject {
  bucket: string;
  key: string;
  size: number;
}

export interface QueueMessage {
  messageId: string;
  body: string;
}

type Handler = (event: { Records: QueueMessage[] }) => Promise<{ batchItemFailures: { itemIdentifier: string }[] }>;

const encodeForm = (key: string): string => encodeURIComponent(key).replaceAll('%2F', '/').replaceAll('%20', '+');

const direct = ({ bucket, key, size }: EventObject): string =>
  JSON.stringify({
    Records: [
      {
        eventVersion: '2.1',
        eventSource: 'aws:s3',
        awsRegion: REGION,
        eventName: 'ObjectCreated:Put',
        s3: { s3SchemaVersion: '1.0', bucket: { name: bucket }, object: { key: encodeForm(key), size } },
      },
    ],
  });

/** The body of the SQS message for a new object, by the element of a notification configuration that sends it. */
export const EVENT_FORMS = {
  EventBridgeConfiguration: ({ bucket, key, size }: EventObject): string =>
    JSON.stringify({
      version: '0',
      'detail-type': 'Object Created',
      source: 'aws.s3',
      account: ACCOUNT_ID,
      region: REGION,
      resources: [`arn:aws:s3:::${bucket}`],
      detail: { version: '0', bucket: { name: bucket }, object: { key, size }, reason: 'PutObject' },
    }),
  QueueConfiguration: direct,
  TopicConfiguration: (object: EventObject): string =>
    JSON.stringify({ Type: 'Notification', Subject: 'Amazon S3 Notification', Message: direct(object) }),
};

export const toMessage = (body: string): QueueMessage => ({ messageId: randomUUID(), body });

/** An SQS queue that is every destination of every bucket. Filters in a configuration are not applied. */
export class EventQueue {
  messages: QueueMessage[] = [];

  /** It listens until the store is reset. */
  constructor(store: ObjectStore) {
    store.listeners.add((object) => {
      for (const [element, format] of Object.entries(EVENT_FORMS))
        if (store.notifications.get(object.bucket)?.includes(`<${element}`))
          this.messages.push(toMessage(format(object)));
    });
  }

  /** Hands all messages to a function as Lambda does: those that it names stay, and all do if it throws. */
  async deliver(handler: Handler): Promise<void> {
    const Records = [...this.messages];
    const failed = new Set((await handler({ Records })).batchItemFailures.map(({ itemIdentifier }) => itemIdentifier));
    const deleted = new Set(Records.filter(({ messageId }) => !failed.has(messageId)));
    if (deleted.size + failed.size !== Records.length) throw new Error('The function named an unknown message.');
    this.messages = this.messages.filter((message) => !deleted.has(message));
  }
}

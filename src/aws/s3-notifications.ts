import {
  GetBucketNotificationConfigurationCommand,
  type NotificationConfiguration,
  PutBucketNotificationConfigurationCommand,
} from '@aws-sdk/client-s3';
import type { Aws } from './aws.ts';
import { s3 } from './s3-client.ts';

export async function getNotifications(aws: Aws, Bucket: string): Promise<NotificationConfiguration> {
  const call = { action: 's3:GetBucketNotification', subject: `s3://${Bucket}`, scope: Bucket };
  const { $metadata: _, ...configuration } = await aws.call(s3, call, (client, attempt) =>
    client.send(new GetBucketNotificationConfigurationCommand({ Bucket }), attempt),
  );
  return configuration;
}

/** Replaces all of a bucket's notifications. */
export async function putNotifications(aws: Aws, Bucket: string, configuration: NotificationConfiguration) {
  const call = { action: 's3:PutBucketNotification', subject: `s3://${Bucket}`, scope: Bucket };
  // Otherwise S3 tests every destination again, and one that is broken fails the call.
  const input = { Bucket, NotificationConfiguration: configuration, SkipDestinationValidation: true };
  await aws.call(s3, call, (client, attempt) =>
    client.send(new PutBucketNotificationConfigurationCommand(input), attempt),
  );
}

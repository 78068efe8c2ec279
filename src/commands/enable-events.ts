import type { Aws } from '../aws/aws.ts';
import { getNotifications, putNotifications } from '../aws/s3-notifications.ts';
import { listOf } from '../config/fields.ts';
import { listEventPatterns } from '../config/settings.ts';
import { bucketName } from '../config/stack.ts';
import { section } from '../config/validate.ts';
import { UsageError } from '../errors.ts';
import { Directory } from '../events/directory.ts';
import { takesEvents } from '../events/receiver.ts';
import { commonOptions, defineCommand, yesOption } from '../run/command.ts';
import type { Context } from '../run/context.ts';
import { type ItemReport, runItems } from '../run/items.ts';
import { failed } from '../run/report.ts';
import { tableLocation } from '../tables/table.ts';
import { plural } from '../text.ts';

async function findBuckets(context: Context) {
  if (listEventPatterns(context.config).length === 0)
    throw new UsageError('buckets: none given; name some, or set events: true on a table in the config');
  const { tables, problems } = await Directory.read(context);
  const buckets = tables.filter(takesEvents).map((table) => tableLocation(table).bucket);
  if (buckets.length + problems.length === 0)
    throw new UsageError('buckets: none given, and the catalog has no partitioned table with events: true');
  return { buckets, problems };
}

async function enableBucket(aws: Aws, bucket: string, apply: boolean): Promise<ItemReport> {
  const { EventBridgeConfiguration, ...others } = await getNotifications(aws, bucket);
  if (EventBridgeConfiguration) return { status: 'unchanged', notes: [] };
  if (apply) await putNotifications(aws, bucket, { ...others, EventBridgeConfiguration: {} });
  const kept = Object.values(others).flat().length;
  return { status: 'changed', notes: kept > 0 ? [`It keeps its ${plural(kept, 'other notification')}.`] : [] };
}

export const enableEvents = defineCommand({
  name: 'enable-events',
  summary: "Turn on a bucket's delivery of events to EventBridge, and keep its other notifications",
  examples: ['enable-events acme-lake', 'enable-events acme-lake --yes'],
  argument: {
    option: 'buckets',
    syntax: '[buckets...]',
    description: "bucket names (default: those of the config's tables with events: true)",
  },
  options: section({
    buckets: listOf(bucketName.refine((name) => !name.includes('*'), 'expected one bucket, without *')).optional(),
    yes: yesOption,
    ...commonOptions,
  }),
  async run(context, { buckets: named, yes: apply = false, resume }) {
    const { buckets, problems } = named ? { buckets: named, problems: [] } : await findBuckets(context);
    const { results, checkpoint } = await runItems(context, {
      items: [...new Set(buckets)].sort(),
      name: (bucket) => bucket,
      resume,
      work: (bucket, { aws }) => enableBucket(aws, bucket, apply),
    });
    const tables = [
      ...results.map(({ item, entry }) => ({ table: `s3://${item}`, ...entry })),
      ...problems.map(({ pattern, reason }) => failed(pattern, reason)),
    ];
    return { dryRun: !apply, tables, checkpoint };
  },
});

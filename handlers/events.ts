import type { Context as LambdaContext, SQSBatchResponse, SQSEvent } from 'aws-lambda';
import { createEventsCommand } from '../src/commands/events.ts';
import { readFunctionConfig } from './config.ts';
import { logger, logReport, watchDeadline } from './lambda.ts';
import { emitCounts } from './metrics.ts';
import { createdIn } from './reply.ts';
import { rightsFor } from './rights.ts';

const MAX_IDS_LOGGED = 10;

const events = createEventsCommand();

/** A throw brings the whole batch back, so it throws only if no table can be worked on. */
export async function handler(event: SQSEvent, lambda: LambdaContext): Promise<SQSBatchResponse> {
  logger.addContext(lambda);
  const config = await readFunctionConfig();
  const environment = { ...watchDeadline(lambda), config, aws: rightsFor(events.name, config) };
  const { retry, unreadable, ...report } = await events.execute({ Records: event?.Records }, environment);
  if (unreadable.length > 0)
    logger.warn('Messages are no S3 events', { count: unreadable.length, ids: unreadable.slice(0, MAX_IDS_LOGGED) });
  if (report.tables.length > 0) {
    logReport(report);
    emitCounts({ PartitionsCreated: createdIn(report.tables) });
  }
  return { batchItemFailures: retry.map((itemIdentifier) => ({ itemIdentifier })) };
}

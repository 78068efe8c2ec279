import { Logger } from '@aws-lambda-powertools/logger';
import { injectLambdaContext } from '@aws-lambda-powertools/logger/middleware';
import middy from '@middy/core';
import type { Context as LambdaContext } from 'aws-lambda';
import { Aws } from '../src/aws/aws.ts';
import { type Alert, publish } from '../src/aws/sns.ts';
import { loadConfig } from '../src/config/load.ts';
import type { Config } from '../src/config/schema.ts';
import { SWITCHED_ACTIONS } from '../src/config/stack.ts';
import { alertFor } from '../src/run/alert.ts';
import type { Command } from '../src/run/command.ts';
import type { Environment } from '../src/run/context.ts';
import { needsAttention, type Report } from '../src/run/report.ts';
import { readEvent } from './event.ts';
import { emitCounts, SERVICE } from './metrics.ts';
import { fitReply } from './reply.ts';

// Time to let the calls in flight end and to send the alert.
const LONGEST_MARGIN_MS = 60_000;
const MARGIN_SHARE = 0.3;

const inConfig = (change: string): string => `${change} in uncrawl.yml and deploy again`;
const DENIAL_HINTS = Object.fromEntries([
  ...Object.entries(SWITCHED_ACTIONS).flatMap(([name, actions]) =>
    actions.map((action) => [action, inConfig(`set stack.allow.${name} to true`)]),
  ),
  ...['glue:GetTable', 'glue:GetTables'].map((action) => [action, inConfig('list the database under tables')]),
  ['s3:ListBucket', inConfig('add the bucket to stack.buckets')],
  ['s3:GetObject', inConfig('add the bucket to stack.buckets, and its key to stack.kmsKeys,')],
]);

const logger = new Logger({ serviceName: SERVICE });

/** What one invocation can do. */
export interface Runner {
  commands: Command[];
  config: Config;
  /** Runs a command until the deadline, and logs its report. */
  run(command: Command, input: Record<string, unknown>): Promise<Report>;
  alert(alert: Alert): Promise<void>;
}

export interface HandlerOptions {
  /** The first is what a scheduled event runs. */
  commands: Command[];
  environment?: Environment;
  /** Sees each report before the alert goes out. */
  onReport?(report: Report): void;
  /** Answers the events of the state machine, which have a `stateMachine` field. */
  onStep?(event: unknown, runner: Runner): Promise<object>;
}

function watchDeadline(lambda: LambdaContext): () => boolean {
  const margin = Math.min(LONGEST_MARGIN_MS, lambda.getRemainingTimeInMillis() * MARGIN_SHARE);
  return () => lambda.getRemainingTimeInMillis() <= margin;
}

async function sendAlert(alert: Alert): Promise<void> {
  const topicArn = process.env.ALERT_TOPIC_ARN;
  if (!topicArn) return;
  const aws = new Aws({ region: topicArn.split(':')[3] });
  await publish(aws, topicArn, alert).finally(() => aws.close());
}

function logReport({ tables, ...summary }: Report): void {
  for (const table of tables) {
    if (needsAttention(table)) logger.warn('Table needs attention', { ...table });
    else if (table.status === 'changed') logger.info('Table changed', { ...table });
  }
  logger.info('Run ended', { ...summary, tables: tables.length });
}

function runnerFor({ commands, environment, onReport }: HandlerOptions, lambda: LambdaContext): Runner {
  const config = loadConfig();
  const aws = { denialHints: DENIAL_HINTS, ...environment?.aws };
  const stopping = watchDeadline(lambda);
  return {
    commands,
    config,
    alert: sendAlert,
    async run(command, input) {
      const report = await command.execute(input, { ...environment, aws, config, stopping });
      logReport(report);
      onReport?.(report);
      return report;
    },
  };
}

async function answer(event: unknown, runner: Runner): Promise<Report> {
  const { command, input, scheduled, schedule, alert } = readEvent(event, runner.commands);
  const report = await runner.run(command, input);
  if (report.next && !alert) report.next.alert = false;
  const message = alert && alertFor(report, scheduled);
  // Nothing that can fail follows the alert, so Lambda's retry of a throw does not repeat it.
  const reply = fitReply(report);
  if (schedule) emitCounts({ ScheduledRuns: 1 }, { schedule });
  if (message) await runner.alert(message);
  return reply;
}

/** A handler that throws only when the run itself cannot go on, since Lambda retries a throw. */
export function createHandler(options: HandlerOptions) {
  // The run watches the deadline itself, so middy must not cut it off.
  return middy<unknown, object>({ timeoutEarlyInMillis: 0 })
    .use(injectLambdaContext(logger))
    .handler(async (event, lambda) => {
      const runner = runnerFor(options, lambda);
      const isStep = Object.hasOwn(Object(event), 'stateMachine');
      return isStep && options.onStep ? options.onStep(event, runner) : answer(event, runner);
    });
}

import { isDeepStrictEqual } from 'node:util';
import { parse } from 'yaml';
import type { Aws } from '../src/aws/aws.ts';
import {
  countSentMessages,
  type DeployedStack,
  getSchedule,
  listSubscriptions,
  readStack,
} from '../src/aws/deployment.ts';
import { AwsError } from '../src/aws/failure.ts';
import { publish } from '../src/aws/sns.ts';
import { followConfig, pickDeployedSettings } from '../src/config/remote.ts';
import type { Config } from '../src/config/schema.ts';
import type { Context } from '../src/run/context.ts';
import { listExamples, matchesGlob, plural, tallyUp } from '../src/text.ts';
import type { Resources, Statement, Value } from './cloudformation.ts';
import { listStatements } from './policies.ts';
import { digestConfig, stackOf } from './stack.ts';

const EVENT_HOURS = 48;
const SETTLED = ['CREATE_COMPLETE', 'UPDATE_COMPLETE', 'IMPORT_COMPLETE'];

export interface Check {
  check: string;
  ok: boolean;
  /** What is wrong and how to fix it, or else what was seen. */
  details: string[];
}

interface Subject {
  aws: Aws;
  now: Date;
  name: string;
  /** The file in hand, and what the functions make of it. */
  local: Config;
  config: Config;
  deployed: DeployedStack;
  /** What the config would deploy now. */
  wanted: Resources;
}

interface Verdict {
  problems: string[];
  seen: string;
}

const listIds = (resources: Resources, type: string): string[] =>
  Object.keys(resources).filter((id) => resources[id]?.Type === type);

const checkStatus = ({ deployed: { status } }: Subject): Verdict => ({
  problems: SETTLED.includes(status) ? [] : [`It is ${status}. See its events in CloudFormation.`],
  seen: `It is ${status}.`,
});

function checkConfig({ local, config, deployed }: Subject): Verdict {
  const url = local.stack?.config;
  const problems = [
    deployed.outputs.ConfigDigest !== digestConfig(local) && 'It was deployed with another config. Deploy again.',
    url &&
      !isDeepStrictEqual(config, { ...local, ...pickDeployedSettings(local) }) &&
      `${url} differs from this config. Copy this one there.`,
  ];
  return { problems: problems.flatMap((problem) => problem || []), seen: 'The functions go by this config.' };
}

async function checkSchedule({ aws, deployed, wanted }: Subject, id: string): Promise<string[]> {
  const name = deployed.ids[id];
  const schedule = name && (await getSchedule(aws, name));
  if (!schedule) return [`${id} does not exist. Deploy again.`];
  if (schedule.State !== 'ENABLED') return [`${name} is disabled. Enable it in EventBridge Scheduler.`];
  const describe = (each: { ScheduleExpression?: string; ScheduleExpressionTimezone?: string }): string =>
    `${each.ScheduleExpression} in ${each.ScheduleExpressionTimezone}`;
  const asked = describe(wanted[id]?.Properties ?? {});
  return describe(schedule) === asked
    ? []
    : [`${name} runs at ${describe(schedule)}, but the config says ${asked}. Deploy again.`];
}

async function checkSchedules(subject: Subject): Promise<Verdict> {
  const ids = listIds(subject.wanted, 'AWS::Scheduler::Schedule');
  const problems = await Promise.all(ids.map((id) => checkSchedule(subject, id)));
  return { problems: problems.flat(), seen: `${plural(ids.length, 'schedule')} enabled, as the config says.` };
}

async function checkSubscribers({ aws, config, deployed }: Subject): Promise<Verdict> {
  const subscriptions = await listSubscriptions(aws, deployed.outputs.AlertTopicArn ?? '');
  // Until it is confirmed, a subscription has a status in place of its ARN.
  const confirmed = subscriptions
    .filter((each) => each.SubscriptionArn?.startsWith('arn:'))
    .map((each) => each.Endpoint);
  const { email = [], owners = {} } = config.stack?.alerts ?? {};
  const ofOwners = Object.values(owners).flat();
  const problems = [...new Set([...email, ...ofOwners])]
    .filter((address) => !confirmed.includes(address))
    .map((address) =>
      subscriptions.some(({ Endpoint }) => Endpoint === address)
        ? `${address} has not confirmed. Follow the link in the email from AWS Notifications.`
        : `${address} is not subscribed. Deploy again; if the address is not new, subscribe it in SNS.`,
    );
  // An owner's subscription filters the alarms out.
  if (confirmed.every((address = '') => ofOwners.includes(address) && !email.includes(address)))
    problems.push('Nobody hears the alarms: they need a confirmed address under stack.alerts.email.');
  return { problems, seen: `${plural(confirmed.length, 'subscriber')} confirmed.` };
}

async function checkEvents({ aws, now, deployed }: Subject): Promise<Verdict> {
  const queue = deployed.outputs.EventsQueueArn?.split(':').at(-1);
  if (!queue) return { problems: ['Tables have events: true, but the stack has no queue. Deploy again.'], seen: '' };
  const count = await countSentMessages(aws, queue, new Date(now.getTime() - EVENT_HOURS * 3_600_000), now);
  const seen = `${plural(count, 'event')} arrived in ${EVENT_HOURS} hours.`;
  return { problems: count > 0 ? [] : [`${seen} If data was written, run uncrawl enable-events.`], seen };
}

const spell = (value: Value): string =>
  typeof value === 'string'
    ? value
    : Object.values(value)
        .flat()
        .join('.')
        .replace(/^arn:\$\{AWS::Partition\}:/, '');

const listRights = (statements: Statement[]) =>
  statements
    .filter(({ Effect }) => Effect === 'Allow')
    .map(({ Action, Resource }) => ({ actions: [Action].flat(), resources: [Resource as Value].flat().map(spell) }));

/** What `wanted` allows and `granted` does not, as an action and its resource. */
function listMissingRights(wanted: Statement[], granted: Statement[]): string[] {
  const rights = listRights(granted);
  return listRights(wanted).flatMap(({ actions, resources }) =>
    actions.flatMap((action) => {
      const patterns = rights.filter((right) => right.actions.includes(action)).flatMap((right) => right.resources);
      return resources
        .filter((resource) => !patterns.some((pattern) => matchesGlob(pattern, resource)))
        .map((resource) => `${action} on ${resource.split(':').at(-1)}`);
    }),
  );
}

function checkRights({ deployed, wanted }: Subject): Verdict {
  // CDK's command line may have sent the template as YAML.
  const granted: Resources = parse(deployed.template)?.Resources ?? {};
  const problems = listIds(wanted, 'AWS::IAM::Role').flatMap((id) => {
    const missing = listMissingRights(listStatements(wanted, id), listStatements(granted, id));
    return missing.length > 0 ? `${id} lacks ${listExamples(tallyUp(missing))}. Deploy again.` : [];
  });
  return { problems, seen: 'The deployed template grants all that the config asks.' };
}

async function sendTestAlert({ aws, name, config, deployed }: Subject): Promise<Verdict> {
  const owners = Object.keys(config.stack?.alerts?.owners ?? {});
  const alert = {
    subject: `uncrawl: a test of ${name}`,
    message: `The alerts of ${name} reach you. Nothing is wrong.`,
  };
  for (const owner of [undefined, ...owners])
    await publish(aws, deployed.outputs.AlertTopicArn ?? '', { ...alert, owner });
  return { problems: [], seen: `${plural(owners.length + 1, 'message')} sent. See that everybody got one.` };
}

/** A call that fails is a failed check, and does not stop the others. */
async function judge(check: string, run: () => Verdict | Promise<Verdict>): Promise<Check> {
  try {
    const { problems, seen } = await run();
    return { check, ok: problems.length === 0, details: problems.length > 0 ? problems : [seen] };
  } catch (error) {
    if (!(error instanceof AwsError)) throw error;
    return { check, ok: false, details: [error.message] };
  }
}

/** Compares a deployed stack with the config. It only reads, unless it is to send a test alert. */
export async function checkStack({ aws, now, config: local }: Context, name: string, testAlert = false) {
  const config = await followConfig(aws, local);
  const wanted = stackOf(config, now).resources.Resources;
  const subject = { aws, now, name, local, config, wanted, deployed: await readStack(aws, name) };
  const checks = {
    stack: checkStatus,
    config: checkConfig,
    schedules: checkSchedules,
    subscribers: checkSubscribers,
    ...(wanted.EventsQueue && { events: checkEvents }),
    rights: checkRights,
    ...(testAlert && { 'test alert': sendTestAlert }),
  };
  return Promise.all(Object.entries(checks).map(([check, run]) => judge(check, () => run(subject))));
}

import { scanBudgetBytes } from '../src/config/freshness.ts';
import type { Config } from '../src/config/schema.ts';
import { configuredPatterns } from '../src/config/settings.ts';
import { alertsOf } from './alerts.ts';
import { queriesOf } from './athena.ts';
import { arnOf, type Resources, ref, STATE_MACHINE_ARN } from './cloudformation.ts';
import { EVENTS_TIMEOUT_SECONDS, eventResources, hasEvents } from './events.ts';
import { alarms, dashboard, eventAlarms } from './monitoring.ts';
import { functionRoles, listBuckets } from './roles.ts';
import { scheduleResources, schedulesOf } from './schedules.ts';
import { planState } from './state.ts';
import { stateMachineResources } from './state-machine.ts';

/** Everything in serverless.yml that depends on uncrawl.yml. Throws `UsageError` if the config cannot be deployed. */
export function stackOf(config: Config, now = new Date()) {
  const alerts = alertsOf(config);
  const queries = queriesOf(config);
  const state = planState(config);
  const schedules = schedulesOf(config);
  const resources: Resources = {
    ...functionRoles(config, alerts.topic, alerts.keys, queries),
    ...scheduleResources(config, schedules, now),
    ...stateMachineResources(config),
    ...queries.resources,
    ...state.resources,
    ...alerts.resources,
    ...alarms(alerts.topic, schedules, scanBudgetBytes(config.athena)),
    ...(hasEvents(config) && { ...eventResources(config, listBuckets(config)), ...eventAlarms(alerts.topic) }),
    Dashboard: dashboard(),
  };
  const outputs = {
    AlertTopicArn: { Value: alerts.topic },
    StateUrl: { Value: state.url },
    StateMachineArn: { Value: ref('StateMachine') },
    UndeliveredQueueUrl: { Value: ref('UndeliveredQueue') },
    PartitionsRoleName: { Value: ref('PartitionsRole') },
    FreshnessRoleName: { Value: ref('FreshnessRole') },
    EventsRoleName: { Value: ref('EventsRole') },
    ...(hasEvents(config) && { EventsQueueArn: { Value: arnOf('EventsQueue') } }),
  };
  return {
    topic: alerts.topic,
    state: state.url,
    stateMachine: STATE_MACHINE_ARN,
    workgroup: queries.workgroup,
    eventsTimeout: EVENTS_TIMEOUT_SECONDS,
    logRetentionDays: config.stack?.logRetentionDays ?? 90,
    // osls takes an undefined property for a mistake.
    resources: JSON.parse(JSON.stringify({ Resources: resources, Outputs: outputs })) as { Resources: Resources },
  };
}

export type Stack = ReturnType<typeof stackOf>;

/** What may be right, but only the account can tell. */
export const doubtsAbout = ({ athena }: Config): string[] =>
  athena?.workgroup && !athena.outputLocation
    ? [
        `Unless Athena manages the results of workgroup ${athena.workgroup}, every query will be denied: set athena.outputLocation to its result location, or remove athena.workgroup to have one made.`,
      ]
    : [];

/** What a stack could be packaged without, but could do nothing without. */
export const missingForDeployment = (config: Config): string[] => [
  ...(configuredPatterns(config).length > 0 ? [] : ['List the tables to look after under "tables" in uncrawl.yml.']),
  ...(config.stack?.buckets?.length
    ? []
    : ['List the buckets that hold the tables under "stack.buckets" in uncrawl.yml; the functions may read no other.']),
];

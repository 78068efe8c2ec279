import type { Trigger } from '@aws-sdk/client-glue';
import { type Aws, Stopped } from '../aws/aws.ts';
import { listTriggers, type NamedCrawler } from '../aws/glue-crawlers.ts';
import { groupBy } from '../collections.ts';
import { errorMessage } from '../errors.ts';
import type { Status } from '../run/report.ts';
import { tallyUp } from '../text.ts';
import type { Blocker } from './blockers.ts';
import type { Coverage } from './coverage.ts';
import type { OutsideStarts } from './outside.ts';

/** What `costs` and `retire` both say of a crawler. */
export interface CrawlerReport {
  crawler: string;
  status: Status;
  reason?: string;
  /** It is `failed` because it is not safe to act on, not because a call failed. */
  refused?: boolean;
  schedule?: 'running' | 'stopped' | 'none';
  /** The triggers that start it, whatever its schedule. Absent if they could not be read. */
  triggers?: string[];
  outside?: OutsideStarts;
  /** What starts it after this run of `retire`: none if it is off, and `unknown` if the triggers could not be read. */
  startedBy?: ('schedule' | 'trigger' | 'outside' | 'unknown')[];
  /** What it takes to switch it off, in order. */
  nextSteps?: string[];
  /** The first few of what keeps `retire` from stopping it. */
  blockers?: Blocker[];
  blockerCount?: number;
  tableCount?: number;
  /** The first few. The report's `tables` has them all. */
  tables?: string[];
  notes: string[];
}

export function scheduleState({ Schedule }: NamedCrawler): NonNullable<CrawlerReport['schedule']> {
  if (!Schedule?.State && !Schedule?.ScheduleExpression) return 'none';
  if (Schedule.State !== 'NOT_SCHEDULED') return 'running';
  return Schedule.ScheduleExpression ? 'stopped' : 'none';
}

const isLive = ({ State }: Trigger): boolean => !['DEACTIVATED', 'DEACTIVATING', 'DELETING'].includes(State ?? '');

const describeTrigger = ({ Name, WorkflowName }: Trigger): string =>
  `Trigger ${Name}${WorkflowName ? ` of workflow ${WorkflowName}` : ''}`;

export type Summary = Omit<CrawlerReport, 'status' | 'reason' | 'refused'>;

/** Reads the account's triggers once, and returns what describes any crawler with them. */
export async function summariser(aws: Aws): Promise<(coverage: Coverage) => Summary> {
  let failure: string | undefined;
  const all = await listTriggers(aws).catch((error: unknown): Trigger[] => {
    if (error instanceof Stopped) throw error;
    failure = `Whether a trigger or workflow starts it is not known. ${errorMessage(error)}`;
    return [];
  });
  const links = (listNames: (trigger: Trigger) => { CrawlerName?: string }[] | undefined) =>
    groupBy(
      all
        .filter(isLive)
        .flatMap((trigger) => (listNames(trigger) ?? []).map(({ CrawlerName }) => ({ CrawlerName, trigger }))),
      ({ CrawlerName }) => CrawlerName,
    );
  const starting = links(({ Actions }) => Actions);
  const waiting = links(({ Predicate }) => Predicate?.Conditions);

  return ({ crawler, tables }) => {
    const among = (index: typeof starting): Trigger[] => [
      ...new Set(index.get(crawler.Name)?.map((link) => link.trigger)),
    ];
    const triggers = among(starting);
    const names = tallyUp(tables.map(({ id }) => id));
    return {
      crawler: crawler.Name,
      schedule: scheduleState(crawler),
      triggers: failure ? undefined : triggers.map(({ Name = '' }) => Name),
      tableCount: names.count,
      tables: names.examples,
      notes: [
        ...(failure ? [failure] : []),
        ...triggers.map((trigger) => `${describeTrigger(trigger)} still starts it, whatever its schedule.`),
        ...among(waiting).map(
          (trigger) => `${describeTrigger(trigger)} waits for it, and will not fire once it no longer runs.`,
        ),
      ],
    };
  };
}

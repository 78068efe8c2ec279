import { type Aws, Stopped } from '../aws/aws.ts';
import { AwsError } from '../aws/failure.ts';
import { listCrawls, type NamedCrawler } from '../aws/glue-crawlers.ts';
import { errorMessage } from '../errors.ts';
import { scheduleState } from './summary.ts';

const MINUTE_MS = 60_000;
const DAY_MS = 86_400_000;
const HISTORY_DAYS = 35;
/** How late a scheduled crawl may begin. */
const MAX_DELAY_MINUTES = 15;
/** One crawl shows no rhythm, so it is taken for a weekly one. */
const QUIET_AFTER_ONE_MS = 8 * DAY_MS;
const MIN_QUIET_MS = DAY_MS;

/** Crawls that nothing in Glue accounts for, such as those of Airflow, Step Functions or a person. */
export interface OutsideStarts {
  count: number;
  last: string;
  /** If no more come, it counts as off from this time. */
  quietBy: string;
}

/** Whether a cron field, such as `0,30`, `9-17` or `5/10`, takes a value. */
function takes(field: string, value: number): boolean {
  return field.split(',').some((part) => {
    const [range = '', step] = part.split('/');
    const [first = '', last = step || first === '*' ? '59' : first] = range.split('-');
    const [from, to] = [Number(first) || 0, Number(last)];
    const isWithin = from <= to ? value >= from && value <= to : value >= from || value <= to;
    return isWithin && (value - from) % Number(step ?? 1) === 0;
  });
}

const readCron = (expression = ''): string[] => /^cron\(\s*(\S+)\s+(\S+)/.exec(expression)?.slice(1) ?? [];

/** The minutes after midnight at which a schedule fires, on the days that it does. */
export function listCronMinutes(expression: string | undefined): number[] {
  const [minutes, hours] = readCron(expression);
  if (!minutes || !hours) return [];
  return [...Array(DAY_MS / MINUTE_MS).keys()].filter(
    (at) => takes(minutes, at % 60) && takes(hours, Math.floor(at / 60)),
  );
}

/** Goes by the time of day alone, which Glue takes in UTC. */
export function fitsSchedule(expression: string | undefined, start: number): boolean {
  const [minutes, hours] = readCron(expression);
  if (!minutes || !hours) return false;
  return Array.from({ length: MAX_DELAY_MINUTES + 1 }, (_, delay) => new Date(start - delay * MINUTE_MS)).some(
    (due) => takes(minutes, due.getUTCMinutes()) && takes(hours, due.getUTCHours()),
  );
}

/** A caller has stopped once it has been silent for twice its longest pause. */
function judgeStarts(crawler: NamedCrawler, starts: number[], now: Date): OutsideStarts | undefined {
  const others = starts.filter((start) => !fitsSchedule(crawler.Schedule?.ScheduleExpression, start));
  // A running schedule that fits none of its crawls has just been changed, and they were the old one's.
  if (scheduleState(crawler) === 'running' && others.length === starts.length) return undefined;
  const last = others.at(-1);
  if (last === undefined) return undefined;
  const longestPause = others.reduce((most, start, at) => Math.max(most, start - (others[at - 1] ?? start)), 0);
  const quietMs = others.length > 1 ? Math.max(MIN_QUIET_MS, 2 * longestPause) : QUIET_AFTER_ONE_MS;
  const quietBy = new Date(last + Math.min(quietMs, HISTORY_DAYS * DAY_MS));
  if (quietBy <= now) return undefined;
  return { count: others.length, last: new Date(last).toISOString(), quietBy: quietBy.toISOString() };
}

/** For a crawler that no trigger starts. Without the right to list crawls it goes by the last one, and says so. */
export async function findOutsideStarts(aws: Aws, crawler: NamedCrawler, now: Date) {
  const since = new Date(now.getTime() - HISTORY_DAYS * DAY_MS);
  const notes: string[] = [];
  const crawls = await listCrawls(aws, crawler.Name, since).catch((error: unknown) => {
    if (error instanceof Stopped || (error instanceof AwsError && error.fatal)) throw error;
    notes.push(`Only its last crawl shows whether something outside Glue starts it. ${errorMessage(error)}`);
    return [];
  });
  const starts = (crawls.length > 0 ? crawls : [crawler.LastCrawl]).flatMap(
    (crawl) => crawl?.StartTime?.getTime() ?? [],
  );
  starts.sort((a, b) => a - b);
  return { outside: judgeStarts(crawler, starts, now), notes };
}

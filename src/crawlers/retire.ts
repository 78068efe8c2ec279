import { type NamedCrawler, switchSchedule } from '../aws/glue-crawlers.ts';
import { splitPattern } from '../config/fields.ts';
import { configuredPatterns } from '../config/settings.ts';
import { errorMessage } from '../errors.ts';
import type { Checkpoint } from '../run/checkpoint.ts';
import type { Context } from '../run/context.ts';
import { failed, skipped, type TableReport } from '../run/report.ts';
import { storageFormat } from '../tables/format.ts';
import { tableKind } from '../tables/kind.ts';
import type { Table } from '../tables/table.ts';
import { matchesGlob, Tally } from '../text.ts';
import { type Coverage, listDatabaseNames, mapCrawlers } from './coverage.ts';
import { Readiness } from './readiness.ts';
import { type CrawlerReport, inShort, type Summary, scheduleState, summariser } from './summary.ts';

export interface Request {
  /** The user chose the crawlers, so one that cannot be retired is a refusal even if it is none of uncrawl's. */
  named: boolean;
  apply: boolean;
}

export interface Retirement {
  crawlers: CrawlerReport[];
  tables: TableReport[];
  checkpoint?: Checkpoint;
}

const NOTHING_TO_STOP = {
  stopped: { status: 'unchanged', reason: 'Its schedule is stopped already.' },
  none: { status: 'skipped', reason: 'It has no schedule to stop.' },
} as const;

function listed(items: string[]): string {
  const tally = new Tally();
  for (const item of items) tally.add(item);
  return String(tally);
}

/** What the crawler does today that nothing will do afterwards. */
function losses({ crawler, tables, openTargets }: Coverage): string[] {
  const ids = (chosen: Table[]): string => listed(chosen.map(({ id }) => id));
  const unseen = tables.filter((table) => storageFormat(table).kind !== 'parquet');
  const newTables = openTargets.length > 0 ? ` from new folders under ${listed(openTargets)}` : '';
  const schemas = [
    unseen.length < tables.length && 'doctor --fix adds new Parquet columns',
    unseen.length > 0 && `doctor cannot see schema changes in ${ids(unseen)}`,
  ];
  const deletes = crawler.SchemaChangePolicy?.DeleteBehavior === 'DELETE_FROM_DATABASE';
  // A cron expression with one minute and one hour runs once a day at most.
  const frequent = /^cron\((?!\s*\d+\s+\d+\s)/.test(crawler.Schedule?.ScheduleExpression ?? '');
  return [
    crawler.Targets?.S3Targets?.length && `No new tables will be created${newTables}.`,
    `Schemas will no longer follow the files: ${schemas.filter(Boolean).join('; ')}.`,
    frequent && 'It runs several times a day; a folder that sync did not create ahead will wait for the next sync.',
    deletes &&
      tables.some((table) => tableKind(table) === 'partitioned') &&
      'Partitions whose folders are gone will stay until prune removes them.',
    crawler.State === 'RUNNING' && 'It is crawling now, and that crawl will run to its end.',
  ].filter((note) => typeof note === 'string');
}

async function switched(
  { aws }: Context,
  summary: Summary,
  to: 'stopped' | 'running',
  apply: boolean,
): Promise<CrawlerReport> {
  if (!apply) return { ...summary, status: 'changed' };
  try {
    const changed = await switchSchedule(aws, summary.crawler, to);
    return { ...summary, schedule: to, status: changed ? 'changed' : 'unchanged' };
  } catch (error) {
    return { ...summary, status: 'failed', reason: errorMessage(error) };
  }
}

/** Stops the schedule of each crawler whose every table is in the config and hides no data. */
export async function retireCrawlers(
  context: Context,
  crawlers: NamedCrawler[],
  request: Request,
): Promise<Retirement> {
  const [coverages, summarise] = await Promise.all([mapCrawlers(context, crawlers), summariser(context.aws)]);
  const readiness = new Readiness(context);
  const tables = new Map<string, TableReport>();
  const databases = [...new Set(configuredPatterns(context.config).map((pattern) => splitPattern(pattern).database))];
  // Other teams' databases are often unreadable, and then the config has to tell whose crawler it is.
  const isForeign = ({ crawler, tables, failure }: Coverage): boolean =>
    failure
      ? !listDatabaseNames(crawler).some((name) => databases.some((pattern) => matchesGlob(pattern, name)))
      : !tables.some((table) => readiness.isConfigured(table));
  const examined = new Set<Table>();

  /** Undefined if the run stopped before this crawler was settled. */
  async function settle(coverage: Coverage): Promise<CrawlerReport | undefined> {
    const summary = summarise(coverage);
    const schedule = scheduleState(coverage.crawler);
    if (!request.named && databases.length > 0 && isForeign(coverage))
      return { ...summary, status: 'skipped', reason: 'None of its tables is in the config.' };
    if (schedule !== 'running' && !summary.triggers?.length) return { ...summary, ...NOTHING_TO_STOP[schedule] };

    const obstacles = [coverage.failure ?? [], coverage.obstacles].flat();
    const objections = coverage.tables.flatMap((table) => {
      const objection = readiness.objection(table);
      return objection ? failed(table.id, objection) : [];
    });
    const toExamine = obstacles.length + objections.length === 0 ? coverage.tables : [];
    for (const table of toExamine) examined.add(table);
    const results = await Promise.all(toExamine.map((table) => readiness.examine(table)));
    if (context.stopping()) return undefined;
    const reports = [...objections, ...results.flatMap((report) => report ?? [])];
    const blockers = reports.flatMap(({ table, reason }) => (reason ? `${table}: ${reason}` : []));
    const reason = inShort([...obstacles, ...blockers]);
    for (const report of reports) {
      // Only a table that holds a running schedule back needs attention.
      if (schedule === 'running' || !report.reason) tables.set(report.table, report);
      else if (!tables.has(report.table)) tables.set(report.table, skipped(report.table, report.reason));
    }
    if (schedule !== 'running') {
      const advice = reason
        ? [`Leave its triggers as they are for now. ${reason}`]
        : ['Its tables are ready, so it can be taken out of its triggers.', ...losses(coverage)];
      return { ...summary, ...NOTHING_TO_STOP[schedule], notes: [...summary.notes, ...advice] };
    }
    if (reason) return { ...summary, status: 'failed', refused: true, reason };
    return switched(context, { ...summary, notes: [...summary.notes, ...losses(coverage)] }, 'stopped', request.apply);
  }

  const settling = coverages.map(settle);
  context.progress.begin(examined.size);
  const reports = await Promise.all(settling);
  const left = crawlers.filter((_, at) => !reports[at]).map(({ Name }) => Name);
  // A run that settled nothing would hand on the same work for ever.
  const tooSlow = left.length === crawlers.length ? left.splice(0, 1) : [];
  const reason = 'The run stopped before all its tables were checked. The CLI has no time limit.';
  return {
    crawlers: [
      ...tooSlow.map((crawler): CrawlerReport => ({ crawler, status: 'failed', reason, notes: [] })),
      ...reports.flatMap((report) => report ?? []),
    ],
    tables: [...tables.values()].sort((a, b) => (a.table < b.table ? -1 : 1)),
    checkpoint:
      left.length > 0
        ? { startedThrough: crawlers.at(-1)?.Name ?? '', unfinished: left.map((name) => [name, null]) }
        : undefined,
  };
}

/** Restarts schedules. It reads no table, so that nothing can stand in the way of going back. */
export function restoreCrawlers(context: Context, crawlers: NamedCrawler[], apply: boolean): Promise<CrawlerReport[]> {
  return Promise.all(
    crawlers.map((crawler): CrawlerReport | Promise<CrawlerReport> => {
      const summary = { crawler: crawler.Name, schedule: scheduleState(crawler), notes: [] };
      if (summary.schedule === 'none') return { ...summary, status: 'skipped', reason: 'It has no schedule to start.' };
      if (crawler.Schedule?.State === 'SCHEDULED')
        return { ...summary, status: 'unchanged', reason: 'Its schedule is running already.' };
      return switched(context, summary, 'running', apply);
    }),
  );
}

/** Glue does not record who stopped a schedule, so this restarts only those that `retire` would have stopped. */
export async function restoreConfigured(
  context: Context,
  crawlers: NamedCrawler[],
  apply: boolean,
): Promise<CrawlerReport[]> {
  const readiness = new Readiness(context);
  const stopped = crawlers.filter((crawler) => scheduleState(crawler) === 'stopped');
  const restore = ({ crawler, tables, obstacles, failure }: Coverage): CrawlerReport | Promise<CrawlerReport> => {
    const summary = { crawler: crawler.Name, schedule: scheduleState(crawler), notes: [] };
    if (failure) return { ...summary, status: 'failed', reason: `${failure} Name the crawler to start it regardless.` };
    if (obstacles.length > 0 || tables.some((table) => readiness.objection(table)))
      return { ...summary, status: 'skipped', reason: 'With this config, retire would not have stopped it.' };
    return switched(context, summary, 'running', apply);
  };
  return Promise.all((await mapCrawlers(context, stopped)).map(restore));
}

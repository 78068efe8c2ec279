import { type Aws, Stopped } from '../aws/aws.ts';
import { type NamedCrawler, switchSchedule } from '../aws/glue-crawlers.ts';
import { splitPattern } from '../config/fields.ts';
import { configuredPatterns } from '../config/settings.ts';
import { errorMessage } from '../errors.ts';
import type { Checkpoint } from '../run/checkpoint.ts';
import { type Context, SILENT } from '../run/context.ts';
import { type ItemReport, runItems } from '../run/items.ts';
import { failed, skipped, type TableReport } from '../run/report.ts';
import { storageFormat } from '../tables/format.ts';
import { tableKind } from '../tables/kind.ts';
import type { Table } from '../tables/table.ts';
import { listExamples, matchesGlob, tallyUp } from '../text.ts';
import { type Coverage, listDatabaseNames, mapCrawlers } from './coverage.ts';
import { examineTables, readConfigured } from './readiness.ts';
import { type CrawlerReport, inShort, type Summary, scheduleState, summariser } from './summary.ts';

export interface Request {
  /** The user chose the crawlers, so one that cannot be retired is a refusal even if it is none of uncrawl's. */
  named: boolean;
  apply: boolean;
  resume?: Checkpoint;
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

const listed = (items: string[]): string => listExamples(tallyUp(items));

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

async function switched(aws: Aws, summary: Summary, to: 'stopped' | 'running', apply: boolean): Promise<CrawlerReport> {
  if (!apply) return { ...summary, status: 'changed' };
  try {
    const changed = await switchSchedule(aws, summary.crawler, to);
    return { ...summary, schedule: to, status: changed ? 'changed' : 'unchanged' };
  } catch (error) {
    // After the hard deadline it fails instead, or a call that never answers would be carried on for ever.
    if (error instanceof Stopped && (aws.deadline.aborted || !aws.deadline.hard.stopped)) throw error;
    return { ...summary, status: 'failed', reason: errorMessage(error) };
  }
}

/** What is known of a crawler before any table is read. */
interface Candidate {
  coverage: Coverage;
  summary: Summary;
  /** Its report, if there is nothing to decide. */
  passedOver?: CrawlerReport;
  obstacles: string[];
  objections: TableReport[];
  toExamine: Table[];
}

async function listCandidates(context: Context, crawlers: NamedCrawler[], named: boolean): Promise<Candidate[]> {
  const [coverages, summarise] = await Promise.all([mapCrawlers(context, crawlers), summariser(context.aws)]);
  const { isConfigured, findObjection } = readConfigured(context.config);
  const databases = [...new Set(configuredPatterns(context.config).map((pattern) => splitPattern(pattern).database))];
  // Other teams' databases are often unreadable, and then the config has to tell whose crawler it is.
  const isForeign = ({ crawler, tables, failure }: Coverage): boolean =>
    failure
      ? !listDatabaseNames(crawler).some((name) => databases.some((pattern) => matchesGlob(pattern, name)))
      : !tables.some(isConfigured);

  function passOver(coverage: Coverage, summary: Summary): CrawlerReport | undefined {
    const schedule = scheduleState(coverage.crawler);
    if (!named && databases.length > 0 && isForeign(coverage))
      return { ...summary, status: 'skipped', reason: 'None of its tables is in the config.' };
    if (schedule !== 'running' && !summary.triggers?.length) return { ...summary, ...NOTHING_TO_STOP[schedule] };
    return undefined;
  }
  return coverages.map((coverage) => {
    const summary = summarise(coverage);
    const passedOver = passOver(coverage, summary);
    const obstacles = [coverage.failure ?? [], coverage.obstacles].flat();
    const objections = coverage.tables.flatMap((table) => {
      const objection = findObjection(table);
      return objection ? failed(table.id, objection) : [];
    });
    const toExamine = passedOver || obstacles.length + objections.length > 0 ? [] : coverage.tables;
    return { coverage, summary, passedOver, obstacles, objections, toExamine };
  });
}

/** Stops the crawler's schedule, unless there is a reason not to or nothing to stop. */
async function decide(aws: Aws, { coverage, summary }: Candidate, reason: string | undefined, apply: boolean) {
  const schedule = scheduleState(coverage.crawler);
  if (schedule !== 'running') {
    const advice = reason
      ? [`Leave its triggers as they are for now. ${reason}`]
      : ['Its tables are ready, so it can be taken out of its triggers.', ...losses(coverage)];
    return { ...summary, ...NOTHING_TO_STOP[schedule], notes: [...summary.notes, ...advice] };
  }
  if (reason) return { ...summary, status: 'failed' as const, refused: true, reason };
  return switched(aws, { ...summary, notes: [...summary.notes, ...losses(coverage)] }, 'stopped', apply);
}

/** Stops the schedule of each crawler whose every table is in the config and hides no data. */
export async function retireCrawlers(
  context: Context,
  crawlers: NamedCrawler[],
  { named, apply, resume }: Request,
): Promise<Retirement> {
  const waited = resume?.waiting && new Set(resume.waiting);
  const due = crawlers.filter(({ Name }) => !waited || waited.has(Name));
  const candidates = await listCandidates(context, due, named);
  const toExamine = candidates.flatMap((candidate) => candidate.toExamine);
  // A checkpoint that names no crawlers is another command's, and vouches for no table.
  const { verdicts, running } = examineTables(context, toExamine, waited && resume);
  const tables = new Map<string, TableReport>();

  /** Undefined if the run stopped before this crawler could be settled. */
  async function settle(candidate: Candidate): Promise<CrawlerReport | undefined> {
    if (candidate.passedOver) return candidate.passedOver;
    const results = await Promise.all(candidate.toExamine.map((table) => verdicts.get(table)));
    const reports = [...candidate.objections, ...results.flatMap((report) => report ?? [])];
    const blockers = reports.flatMap(({ table, reason }) => (reason ? `${table}: ${reason}` : []));
    const reason = inShort([...candidate.obstacles, ...blockers]);
    for (const report of reports) {
      // Only a table that holds a running schedule back needs attention.
      if (candidate.summary.schedule === 'running' || !report.reason) tables.set(report.table, report);
      else if (!tables.has(report.table)) tables.set(report.table, skipped(report.table, report.reason));
    }
    if (!reason && results.includes(undefined)) return undefined;
    return decide(context.aws, candidate, reason, apply).catch((error: unknown) => {
      if (!(error instanceof Stopped)) throw error;
      return undefined;
    });
  }

  const [{ checkpoint }, reports] = await Promise.all([running, Promise.all(candidates.map(settle))]);
  const waiting = due.filter((_, at) => !reports[at]).map(({ Name }) => Name);
  return {
    crawlers: reports.flatMap((report) => report ?? []),
    tables: [...tables.values()].sort((a, b) => (a.table < b.table ? -1 : 1)),
    checkpoint: waiting.length > 0 ? { unfinished: [], unstarted: [], ...checkpoint, waiting } : undefined,
  };
}

/** Glue does not record who stopped a schedule, so without names only those that `retire` would stop are started. */
async function findRefusals(context: Context, crawlers: NamedCrawler[]): Promise<Map<NamedCrawler, ItemReport>> {
  const { findObjection } = readConfigured(context.config);
  const refusals = new Map<NamedCrawler, ItemReport>();
  for (const { crawler, tables, obstacles, failure } of await mapCrawlers(context, crawlers)) {
    if (failure)
      refusals.set(crawler, {
        status: 'failed',
        reason: `${failure} Name the crawler to start it regardless.`,
        notes: [],
      });
    else if (obstacles.length > 0 || tables.some(findObjection))
      refusals.set(crawler, {
        status: 'skipped',
        reason: 'With this config, retire would not have stopped it.',
        notes: [],
      });
  }
  return refusals;
}

/** Restarts schedules. For named crawlers it reads no table, so that nothing can stand in the way of going back. */
export async function restoreCrawlers(
  context: Context,
  crawlers: NamedCrawler[],
  { named, apply, resume }: Request,
): Promise<Retirement> {
  const items = named ? crawlers : crawlers.filter((crawler) => scheduleState(crawler) === 'stopped');
  const refusals = await findRefusals(context, named ? [] : items);
  const { results, checkpoint } = await runItems(
    { ...context, progress: SILENT },
    {
      items,
      name: ({ Name }) => Name,
      resume,
      async work(crawler, { aws }): Promise<ItemReport> {
        if (scheduleState(crawler) === 'none')
          return { status: 'skipped', reason: 'It has no schedule to start.', notes: [] };
        if (crawler.Schedule?.State === 'SCHEDULED')
          return { status: 'unchanged', reason: 'Its schedule is running already.', notes: [] };
        return refusals.get(crawler) ?? switched(aws, { crawler: crawler.Name, notes: [] }, 'running', apply);
      },
    },
  );
  const reports = results.map(({ item, entry }) => ({ crawler: item.Name, schedule: scheduleState(item), ...entry }));
  return { crawlers: reports, tables: [], checkpoint };
}

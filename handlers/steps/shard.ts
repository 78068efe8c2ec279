import { Aws } from '../../src/aws/aws.ts';
import { configuredPatterns, settingsFinder } from '../../src/config/settings.ts';
import { validate } from '../../src/config/validate.ts';
import { UsageError } from '../../src/errors.ts';
import { FANNED_OUT } from '../../src/run/alert.ts';
import { type Checkpoint, encodeCheckpoint, resumeToken } from '../../src/run/checkpoint.ts';
import { failed, needsAttention, type Report, type Status, type TableReport } from '../../src/run/report.ts';
import { selectTables } from '../../src/tables/select.ts';
import { readEvent } from '../event.ts';
import type { Runner } from '../lambda.ts';
import { createdIn, statusWeight } from '../reply.ts';
import { addUp, clipped, NO_TOTALS, type Totals } from './totals.ts';

const AFTER_EVERY_NAME = '\uffff';

/** The tables whose names lie in a range, and how far the work on them has come. */
export interface Shard {
  /** The first name of the range, and the first of the next range. The last range has no end. */
  from: string;
  until?: string;
  time: string;
  invocationsLeft: number;
  done: boolean;
  resume?: string;
  /** The status so far of each table that goes on in the next invocation. It is counted when it ends. */
  open: Record<string, Status>;
  totals: Totals;
}

interface Options {
  tables?: string[];
  catalogId?: string;
  time?: Date;
  resume?: Checkpoint;
}

/** Reads the execution's input as the handler would read a manual event. */
export function readCall(event: unknown, { commands }: Runner) {
  const { command, input, alert } = readEvent(event, commands);
  if (!FANNED_OUT.includes(command.name))
    throw new UsageError(`command: ${command.name} does not work table by table; invoke the function with it instead`);
  return { command, input, alert, options: validate(command.options, input) as Options };
}

/** The names of the selected tables, in order. A plain name is left for the command to look up. */
export async function selectNames({ tables, catalogId }: Options, { config }: Runner) {
  const patterns = tables?.length ? tables : configuredPatterns(config);
  if (patterns.length === 0) throw new UsageError('tables: none given, in the input or in the config');
  const globs = patterns.filter((pattern) => pattern.includes('*'));
  const plain = new Set(patterns.filter((pattern) => !pattern.includes('*')));
  const aws = new Aws({ catalogId: catalogId ?? config.catalogId, requestTimeoutMs: config.requestTimeout });
  const selection = await selectTables(aws, globs, settingsFinder(config, {})).finally(() => aws.close());
  return {
    globs,
    plain,
    names: [...new Set([...plain, ...selection.tables.map(({ id }) => id)])].sort(),
    problems: selection.problems.map(({ pattern, reason }) => failed(pattern, reason)),
  };
}

/** Where the work on `due` stands, without naming the tables that were not started. */
function shardCheckpoint(
  due: string[],
  before: string,
  reports: TableReport[],
  { unfinished }: Checkpoint,
): Checkpoint {
  const reported = new Set(reports.map(({ table }) => table));
  const [waiting = AFTER_EVERY_NAME] = unfinished.find(([table]) => !reported.has(table)) ?? [];
  const startedThrough = due.findLast((name) => name < waiting && name > before) ?? before;
  return { startedThrough, unfinished: unfinished.filter(([table]) => table <= startedThrough) };
}

/** Adds one invocation's reports. A table that spans invocations counts once, with its weightiest status. */
function account(shard: Shard, reports: TableReport[], progress?: Checkpoint): Pick<Shard, 'open' | 'totals'> {
  // A name that is not in the catalog is reported by each invocation, until the work has passed it.
  const reached = reports.filter(({ table }) => !progress || table <= progress.startedThrough);
  const open = new Map(Object.entries(shard.open));
  for (const { table, status } of reached)
    if (statusWeight(status) >= statusWeight(open.get(table) ?? status)) open.set(table, status);
  const unfinished = new Map(progress?.unfinished);
  const counts: Totals['counts'] = {};
  for (const [table, status] of open) {
    if (unfinished.has(table)) continue;
    counts[status] = (counts[status] ?? 0) + 1;
    open.delete(table);
  }
  const added = { ...NO_TOTALS, counts, created: createdIn(reports), tables: reached.filter(needsAttention) };
  return { open: Object.fromEntries(open), totals: addUp([shard.totals, added]) };
}

async function advance(event: unknown, shard: Shard, runner: Runner): Promise<Shard> {
  const { command, input, options } = readCall(event, runner);
  const { globs, plain, names, problems } = await selectNames(options, runner);
  // The input has a `resume` of its own when it carries on from a scheduled run.
  const { startedThrough = '', unfinished } = (shard.resume ? resumeToken.parse(shard.resume) : options.resume) ?? {};
  const cursors = new Map(unfinished);
  const due = names
    .filter((name) => name >= shard.from && (shard.until === undefined || name < shard.until))
    .filter((name) => name > startedThrough || cursors.has(name));

  // To the command, this is a run in which only the shard's tables are left to do.
  const call = {
    ...input,
    tables: [...globs, ...due.filter((name) => plain.has(name))],
    time: shard.time,
    resume: encodeCheckpoint({
      startedThrough: AFTER_EVERY_NAME,
      unfinished: due.map((name) => [name, cursors.get(name) ?? null]),
    }),
  };
  const report: Partial<Report> = due.length > 0 ? await runner.run(command, call) : {};
  const { tables = [], next, dryRun } = report;
  const progress = next && shardCheckpoint(due, startedThrough, tables, resumeToken.parse(next.resume));
  const isPattern = ({ table, status }: TableReport): boolean => status === 'failed' && globs.includes(table);
  const { open, totals } = account(
    shard,
    tables.filter((table) => !isPattern(table)),
    progress,
  );
  const invocationsLeft = shard.invocationsLeft - 1;
  const stopped =
    progress && invocationsLeft <= 0 ? 'it used all the invocations that fit in one execution.' : undefined;
  const patterns = [...problems, ...tables.filter(isPattern)];
  return {
    ...shard,
    invocationsLeft,
    done: !progress || stopped !== undefined,
    resume: progress && encodeCheckpoint(progress),
    open,
    totals: addUp([totals, { ...NO_TOTALS, patterns, dryRun, stopped }]),
  };
}

/** One invocation's work on a shard. Bad input ends the shard, as a retry would not mend it. */
export async function work(event: unknown, shard: Shard, runner: Runner): Promise<Shard> {
  try {
    return await advance(event, shard, runner);
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    return { ...shard, done: true, totals: { ...shard.totals, stopped: clipped(error.message) } };
  }
}

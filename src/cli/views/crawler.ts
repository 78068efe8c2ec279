import { type CostsReport, costs } from '../../commands/costs.ts';
import { type RetireReport, retire } from '../../commands/retire.ts';
import type { CrawlerEstimate, JobEstimate } from '../../costs/estimate.ts';
import { describeProblem } from '../../crawlers/blockers.ts';
import { formatMinute, goesOnRunning } from '../../crawlers/next-steps.ts';
import { describeFinding, type ExaminedTable } from '../../crawlers/readiness.ts';
import type { CrawlerReport } from '../../crawlers/summary.ts';
import { plural, printable, shellWord, thousands } from '../../text.ts';
import { type Column, countEntries, grid, styled, wrapped } from '../format.ts';
import { type View, view } from '../view.ts';

const ROWS_SHOWN = 25;
const BAR_WIDTH = 12;
const EIGHTHS = ['', '▏', '▎', '▍', '▌', '▋', '▊', '▉'];

const fixed = (amount: number, decimals: number): string =>
  amount.toLocaleString('en-US', { minimumFractionDigits: decimals, maximumFractionDigits: decimals });
/** Whole dollars where cents would be false precision. */
const money = (amount: number): string => `$${fixed(amount, amount >= 100 ? 0 : amount > 0 && amount < 0.1 ? 3 : 2)}`;
const hours = (amount: number): string => fixed(amount, 1);
const paragraph = (sentences: (string | false)[]): string =>
  sentences.flatMap((sentence) => (sentence ? wrapped(printable(sentence), '') : [])).join('\n');

const figure = <Row>(title: string, amountOf: (row: Row) => number | undefined, show = money): Column<Row> => ({
  title,
  right: true,
  cell(row) {
    const amount = amountOf(row);
    return amount === undefined ? '-' : show(amount);
  },
});

function bars<Row>(rows: Row[], amountOf: (row: Row) => number | undefined): Column<Row> {
  const largest = Math.max(...rows.map((row) => amountOf(row) ?? 0));
  return {
    title: '',
    spare: true,
    style: () => 'cyan',
    cell(row) {
      const eighths = Math.ceil(((amountOf(row) ?? 0) / largest) * BAR_WIDTH * 8) || 0;
      return '█'.repeat(Math.floor(eighths / 8)) + EIGHTHS[eighths % 8];
    },
  };
}

/** The top of the ranking, and every failure. */
function ranking<Row extends CrawlerEstimate | JobEstimate>(
  rows: Row[],
  columnsFor: (shown: Row[]) => Column<Row>[],
  details: (row: Row) => (string | undefined)[],
): string[] {
  const shown = rows.filter(({ status }, at) => at < ROWS_SHOWN || status === 'failed');
  const more = rows.length - shown.length;
  const table = grid(shown, columnsFor(shown), (row) => details(row).flatMap((line) => line ?? []));
  return [table + (more > 0 ? `\n... and ${thousands(more)} more, which --json lists.` : '')];
}

/** Each fix has a line of its own, from which a command is easier to copy. */
function listBlockers({ blockers = [], blockerCount = 0 }: CrawlerReport): string[] {
  const lines = blockers.flatMap((blocker, at) => [
    describeProblem(blocker),
    ...(blocker.examples?.length ? [`Such as: ${blocker.examples.slice(0, 2).join(', ')}`] : []),
    ...(blocker.fix === blockers[at + 1]?.fix ? [] : [`Fix: ${blocker.fix}`]),
  ]);
  return blockerCount > blockers.length ? [...lines, `And ${thousands(blockerCount - blockers.length)} more.`] : lines;
}

function crawlerCosts({ crawlers, totals: { crawlers: total }, days, stackDollarsPerYear }: CostsReport): string[] {
  if (!total) return [];
  if (crawlers.length === 0) return ['There are no crawlers in this region.'];
  const takeable = crawlers.filter(({ uncrawlDollarsPerYear }) => uncrawlDollarsPerYear !== undefined);
  const unready = takeable.filter(({ canTakeOver }) => !canTakeOver);
  return [
    ...ranking(
      crawlers,
      (shown) => [
        { title: 'CRAWLER', cell: (row) => row.crawler },
        figure('RUNS', (row) => row.runs, thousands),
        { ...figure<CrawlerEstimate>('DPU-H', (row) => row.dpuHours, hours), spare: true },
        figure('COST', (row) => row.dollars),
        figure('A YEAR', (row) => row.dollarsPerYear),
        bars(shown, (row) => row.dollarsPerYear),
        {
          title: 'TAKE OVER',
          movable: true,
          cell: ({ takeOver, canTakeOver, uncrawlDollarsPerYear = 0 }) =>
            canTakeOver ? `${takeOver}, for ${money(uncrawlDollarsPerYear)} a year` : takeOver,
          style: ({ canTakeOver }) => (canTakeOver ? 'green' : 'yellow'),
        },
      ],
      (row) => [...new Set([row.reason, ...listBlockers(row)]), ...row.notes],
    ),
    paragraph([
      `${plural(crawlers.length, 'crawler')}: ${plural(total.runs, 'run')} cost ${money(total.dollars)} in ${plural(days, 'day')}, about ${money(total.dollarsPerYear)} a year.`,
      takeable.length > 0 &&
        `uncrawl could take over ${thousands(takeable.length)}${unready.length > 0 ? `, ${thousands(unready.length)} of them after the fixes above` : ''}, which would save about ${money(total.savingPerYear)} a year.`,
      takeable.length > 0 && `Against that, the stack itself costs about ${money(stackDollarsPerYear)} a year.`,
      crawlers.some(({ takeOver }) => takeOver === 'likely') &&
        'No data was looked at: that happens once the tables are in a config, which retire needs too.',
    ]),
  ];
}

function jobCosts({ jobs, totals: { jobs: total }, days }: CostsReport): string[] {
  if (!total) return [];
  const active = jobs.filter(({ dollars, status }) => dollars || status === 'failed');
  if (active.length === 0) return ['No Glue job ran.'];
  return [
    ...ranking(
      active,
      (shown) => [
        { title: 'JOB', cell: (row) => row.job },
        figure('STARTS', (row) => row.starts, thousands),
        { ...figure<JobEstimate>('DPU-H', (row) => row.dpuHours, hours), spare: true },
        figure('COST', (row) => row.dollars),
        figure('FLOOR', (row) => row.floorDollars),
        figure('OVERHEAD', (row) => row.overheadDollars),
        figure('IF MONTHLY', (row) => row.monthlySavingPerYear),
        figure('IF WEEKLY', (row) => row.weeklySavingPerYear),
        bars(shown, (row) => row.weeklySavingPerYear),
      ],
      (row) => [row.reason, ...row.notes],
    ),
    paragraph([
      `${plural(active.length, 'job')}: ${plural(total.starts, 'start')} cost ${money(total.dollars)} in ${plural(days, 'day')}, about ${money(total.dollarsPerYear)} a year.`,
      `FLOOR is what the starts alone cost: ${money(total.floorDollarsPerRun)} to start each job once, about ${money(total.floorDollarsPerYear)} a year.`,
      "OVERHEAD prices every start as one of the job's shortest successful runs.",
      `IF MONTHLY and IF WEEKLY are the most that this cadence would save of it a year: ${money(total.monthlySavingPerYear)} and ${money(total.weeklySavingPerYear)} in all.`,
    ]),
  ];
}

function renderCosts(report: CostsReport): string {
  const { days, to, timezone, prices, problems } = report;
  const until = timezone ? ` up to ${formatMinute(timezone, to)}` : '';
  const heading = `Estimates for the last ${plural(days, 'day')}${until}, at $${prices.dpuHour} a DPU-hour ($${prices.flexDpuHour} Flex, $${prices.glue6DpuHour} Glue 6). They are not your bill.`;
  const failures = problems.map((problem) => styled('red', paragraph([problem])));
  return [paragraph([heading]), ...crawlerCosts(report), ...jobCosts(report), ...failures].join('\n\n');
}

function explainCrawler(report: CrawlerReport): string[] {
  const { status, reason, refused, notes, blockers = [], nextSteps = [] } = report;
  // The closing lines say how to apply the plan.
  const steps = status === 'changed' && !goesOnRunning(report) ? [] : nextSteps;
  return [
    ...(reason && !refused ? [reason] : []),
    ...listBlockers(report),
    ...notes,
    ...steps.filter((step) => !blockers.some(({ fix }) => fix === step)).map((step) => `Next: ${step}`),
  ];
}

const explainTable = ({ notes, findings = [] }: ExaminedTable): string[] =>
  notes.flatMap((note) => {
    const finding = findings.find((finding) => describeFinding(finding) === note);
    return finding ? [finding.problem, `Fix: ${finding.mend}`] : note;
  });

function answerAllOff({ crawlers, allOff }: RetireReport): string | false {
  if (allOff) return crawlers.length === 1 ? 'It is off.' : 'They are all off.';
  const running = crawlers.filter(goesOnRunning).length;
  return running > 0 && `${plural(running, 'crawler goes', 'crawlers go')} on running until you take the steps above.`;
}

function renderRetirement(report: RetireReport): string {
  const { crawlers, tables, dryRun, undo } = report;
  if (crawlers.length === 0) return undo ? 'No schedule is stopped.' : 'There are no crawlers in this region.';
  const done = undo ? 'started' : 'stopped';
  const words: Partial<Record<CrawlerReport['status'], string>> = { changed: dryRun ? 'planned' : done };
  const columns: Column<CrawlerReport>[] = [
    { title: 'CRAWLER', cell: (row) => row.crawler },
    {
      title: 'STATUS',
      cell: ({ status, refused }) => (refused ? 'refused' : (words[status] ?? status)),
      style: ({ status }) => (status === 'changed' ? 'green' : status === 'failed' ? 'red' : undefined),
    },
    { title: 'SCHEDULE', cell: (row) => row.schedule },
    { title: 'STARTED BY', spare: true, cell: ({ startedBy }) => startedBy && (startedBy.join(', ') || 'nothing') },
    {
      title: undo ? '' : 'TABLES',
      movable: true,
      cell: ({ tables = [], tableCount = 0 }) =>
        tables.slice(0, 2).join(', ') + (tableCount > 2 ? ` and ${thousands(tableCount - 2)} more` : ''),
    },
  ];
  const changed = crawlers.filter(({ status }) => status === 'changed');
  const count = countEntries(
    crawlers.map((row) => (goesOnRunning(row) ? { status: 'failed' } : row)),
    'crawler',
  );
  const remarked = tables.filter(({ status, notes }) => status === 'unchanged' && notes.length > 0);
  const schedules = plural(changed.length, 'schedule');
  const names = changed.map(({ crawler }) => printable(shellWord(crawler))).join(' ');
  const planned = dryRun && changed.length > 0;
  return [
    grid(crawlers, columns, explainCrawler),
    remarked.length > 0 && grid(remarked, [{ title: 'REMARKS ON TABLES', cell: (row) => row.table }], explainTable),
    paragraph([
      `${count}.${dryRun ? '' : ` ${undo ? 'Started' : 'Stopped'} ${schedules}.`}`,
      planned && `Nothing was changed: --yes would ${undo ? 'start' : 'stop'} ${schedules}.`,
      planned && !undo && 'Make sure first that sync runs every day with this config.',
      answerAllOff(report),
    ]),
    !dryRun && !undo && changed.length > 0 && `To go back: uncrawl retire ${names} --undo --yes`,
  ]
    .filter(Boolean)
    .join('\n\n');
}

export const crawlerViews: View[] = [view(costs, renderCosts), view(retire, renderRetirement)];

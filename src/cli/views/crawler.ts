import { costs } from '../../commands/costs.ts';
import { retire } from '../../commands/retire.ts';
import type { CrawlerEstimate, JobEstimate } from '../../costs/estimate.ts';
import type { CrawlerReport } from '../../crawlers/summary.ts';
import { plural, printable, shellWord, thousands } from '../../text.ts';
import { type Column, countEntries, grid, styled, wrapped } from '../format.ts';
import { type View, view } from '../view.ts';

type Costs = Awaited<ReturnType<typeof costs.execute>>;
type Retirement = Awaited<ReturnType<typeof retire.execute>>;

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

function crawlerCosts({ crawlers, totals: { crawlers: total }, days }: Costs): string[] {
  if (!total) return [];
  if (crawlers.length === 0) return ['There are no crawlers in this region.'];
  const takeable = crawlers.filter(({ canTakeOver }) => canTakeOver);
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
          cell: ({ canTakeOver, uncrawlDollarsPerYear = 0 }) =>
            canTakeOver ? `yes, for ${money(uncrawlDollarsPerYear)} a year` : canTakeOver === null ? 'unknown' : 'no',
          style: ({ canTakeOver }) => (canTakeOver ? 'green' : 'yellow'),
        },
      ],
      (row) => [row.reason, row.whyNot, ...row.notes],
    ),
    paragraph([
      `${plural(crawlers.length, 'crawler')}: ${plural(total.runs, 'run')} cost ${money(total.dollars)} in ${plural(days, 'day')}, about ${money(total.dollarsPerYear)} a year.`,
      takeable.length > 0 &&
        `uncrawl can take over ${thousands(takeable.length)}, which would save about ${money(total.savingPerYear)} a year.`,
    ]),
  ];
}

function jobCosts({ jobs, totals: { jobs: total }, days }: Costs): string[] {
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

function renderCosts(report: Costs): string {
  const { days, prices, problems } = report;
  const heading = `Estimates for the last ${plural(days, 'day')}, at $${prices.dpuHour} a DPU-hour ($${prices.flexDpuHour} Flex). They are not your bill.`;
  const failures = problems.map((problem) => styled('red', paragraph([problem])));
  return [paragraph([heading]), ...crawlerCosts(report), ...jobCosts(report), ...failures].join('\n\n');
}

/** A command is easier to copy from a line of its own. */
const fixApart = (text: string): string[] => text.split(/(?<=\.) (?=Fix: )/);

function renderRetirement({ crawlers, tables, dryRun, undo }: Retirement): string {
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
    {
      title: undo ? '' : 'TABLES',
      movable: true,
      cell: ({ tables = [], tableCount = 0 }) =>
        tables.slice(0, 2).join(', ') + (tableCount > 2 ? ` and ${thousands(tableCount - 2)} more` : ''),
    },
  ];
  const changed = crawlers.filter(({ status }) => status === 'changed');
  const count = countEntries(crawlers, 'crawler');
  const remarked = tables.filter(({ status, notes }) => status === 'unchanged' && notes.length > 0);
  const schedules = plural(changed.length, 'schedule');
  const names = changed.map(({ crawler }) => printable(shellWord(crawler))).join(' ');
  const planned = dryRun && changed.length > 0;
  return [
    grid(crawlers, columns, ({ reason, notes }) => [reason ?? [], notes].flat().flatMap(fixApart)),
    remarked.length > 0 &&
      grid(remarked, [{ title: 'REMARKS ON TABLES', cell: (row) => row.table }], (row) => row.notes.flatMap(fixApart)),
    paragraph([
      `${count}.${dryRun ? '' : ` ${undo ? 'Started' : 'Stopped'} ${schedules}.`}`,
      planned && `Nothing was changed: --yes would ${undo ? 'start' : 'stop'} ${schedules}.`,
      planned && !undo && 'Make sure first that sync runs every day with this config.',
    ]),
    !dryRun && !undo && changed.length > 0 && `To go back: uncrawl retire ${names} --undo --yes`,
  ]
    .filter(Boolean)
    .join('\n\n');
}

export const crawlerViews: View[] = [view(costs, renderCosts), view(retire, renderRetirement)];

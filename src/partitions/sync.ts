import { type FirstPage, readFirstPage } from '../aws/glue-partition-reads.ts';
import { groupBy } from '../collections.ts';
import { coarsen, rangeOfFolder } from '../inventory/key-range.ts';
import type { Layout } from '../layout/layout.ts';
import {
  formatFolder,
  inPeriod,
  type PartitionId,
  partitionPeriod,
  seriesKey,
  splitFolder,
} from '../layout/partition-id.ts';
import { type Period, startOf } from '../layout/period.ts';
import type { Context } from '../run/context.ts';
import type { Outcome } from '../run/tables.ts';
import type { Table } from '../tables/table.ts';
import { folderIn } from '../tables/table.ts';
import type { FolderListener } from './registration.ts';
import { type Found, type PartitionReport, Registration } from './registration.ts';
import { cursorOf, type Sweep, type SweepCursor, sweep } from './sweep.ts';
import {
  combinationsIn,
  comingPeriods,
  hasOtherKeys,
  recentPartitions,
  type Survey,
  surveyWindow,
  type Window,
} from './window.ts';

export interface Sync {
  window: Window;
  dryRun?: boolean;
  onFolders?: FolderListener;
}

/** The folder that holds all the dates of one account, region or tenant; empty if the date comes first. */
function seriesOf({ levels }: Layout, folder: string): string {
  const depth = levels.findIndex(({ captures }) => captures.some(({ field }) => field));
  const leading = levels.slice(0, depth).some(({ captures }) => captures.length > 0);
  return leading ? `${splitFolder(folder).slice(0, depth).join('/')}/` : '';
}

/** Values such as batch ids and second dates come once. Creating them again for today would only litter the catalog. */
function recur(layout: Layout, places: PartitionId[]): boolean {
  if (!hasOtherKeys(layout)) return true;
  if (places.every(({ texts }) => texts.some((text = '') => /^\d{4}-\d\d-\d\d/.test(text)))) return false;
  const days = (group: PartitionId[]): number => new Set(group.map(({ date }) => String(date.slice(0, 3)))).size;
  const combinations = [...groupBy(places, (place) => seriesKey(layout, place)).values()];
  return days(places) < 3 || combinations.length < 3 || combinations.some((group) => days(group) > 1);
}

/** A partition created in the table's location would take the place of the one that its writer means to add. */
function livesElsewhere({ listing, partitions }: Survey): boolean {
  const outside = partitions.filter(
    ({ StorageDescriptor }) => folderIn(listing.location, StorageDescriptor?.Location) === undefined,
  );
  return new Set(outside.map(({ Values }) => String(Values))).size > 2 && outside.length * 2 > partitions.length;
}

/** What must be read beyond the window before it is safe to write to it. Nothing, on an ordinary day. */
async function planSweep(
  registration: Registration,
  survey: Survey,
  window: Window,
  found: Found[],
): Promise<Pick<Sweep, 'start' | 'within'> | undefined> {
  const { context, table, layout, registered } = registration;
  const readStart = async (): Promise<FirstPage> => survey.firstPage ?? readFirstPage(context.aws, table);
  const recent = recentPartitions(layout, survey.partitions, window);
  if (recent.length === 0) return { start: await readStart() };

  const newSeries = [...groupBy(found, ({ folder }) => seriesOf(layout, folder))]
    .filter(([series, group]) => series !== '' && !group.some(({ place }) => registered.has(place)))
    .map(([series]) => rangeOfFolder(series));
  const current = startOf(window.today, layout.unit ?? 'day');
  const late = found.filter(
    ({ place }) => !registered.has(place) && (partitionPeriod(layout, place) ?? -Infinity) < current,
  );
  if (late.length + newSeries.length + survey.strays.size === 0) return undefined;

  // A past folder without a partition may be registered under values that no look-up would try.
  const firstPage = await readStart();
  const within = coarsen(newSeries);
  const kept = new Set(recent.map((place) => seriesKey(layout, place)));
  const missed = table.settings.precreate && late.some(({ place }) => kept.has(seriesKey(layout, place)));
  if (firstPage.complete || missed || survey.strays.size > 0) return { start: firstPage, within };
  // New values and tables that wait for their folders are routine, so one page of the catalog has to do.
  for (const partition of firstPage.partitions) registered.add(partition);
  return { start: cursorOf(registration, { segments: [], remaining: within }) };
}

/** A writer that changed its spelling would miss every partition created ahead of it. */
function spellingProblems(layout: Layout, found: Found[]): string[] {
  const period = ({ place }: Found): Period => partitionPeriod(layout, place) ?? -Infinity;
  const newest = found.reduce((latest, each) => Math.max(latest, period(each)), -Infinity);
  const latest = found.filter((each) => period(each) === newest);
  const [first] = latest;
  if (!first || latest.some(({ folder, place }) => folder === formatFolder(layout, place))) return [];
  return [
    `Its newest folder, ${first.folder}, is spelt unlike its partitions (${formatFolder(layout, first.place)}), so partitions created ahead would miss such data. Set layout in the config.`,
  ];
}

/** Creates the coming partitions for each combination of other keys that is active. Returns notes and problems. */
async function createAhead(
  registration: Registration,
  survey: Survey,
  window: Window,
  found: Found[],
): Promise<[notes: string[], problems: string[]]> {
  const { layout, table } = registration;
  const coming = comingPeriods(layout, table, window.today);
  if (coming.length === 0) return [[], []];
  if (found.length === 0 && livesElsewhere(survey))
    return [["Nothing is created ahead, as its partitions lie outside the table's location."], []];
  const active =
    found.length > 0 ? found.map(({ place }) => place) : recentPartitions(layout, survey.partitions, window);
  const combinations = combinationsIn(layout, active);
  if (combinations.length === 0) return [['Nothing is created ahead, as no recent folder shows its other keys.'], []];
  if (!recur(layout, active)) return [['Nothing is created ahead, as the values of its other keys do not recur.'], []];
  const places = combinations.flatMap((place) => coming.map((period) => inPeriod(layout, place, period)));
  // The survey looked up only the combinations that have folders.
  if (found.length === 0 && hasOtherKeys(layout)) await registration.lookUp(places);
  await registration.precreate(places);
  return [[], spellingProblems(layout, found)];
}

/** Creates one table's current partitions and catches up on the ones that were missed. */
export async function syncTable(
  context: Context,
  table: Table,
  options: Sync,
  cursor?: SweepCursor,
): Promise<Outcome<PartitionReport, SweepCursor>> {
  const { window } = options;
  const survey = await surveyWindow(context, table, window, cursor?.template);
  const { layout, listing } = survey;
  const registration = new Registration(context, table, layout, listing, options.dryRun ?? false);
  const { registered, writer } = registration;
  for (const partition of survey.partitions) registered.add(partition);
  for (const stray of survey.strays) registration.strays.add(stray);

  const found = registration.read(survey.folders);
  options.onFolders?.(layout, found);
  const history = cursor ? { start: cursor } : await planSweep(registration, survey, window, found);
  if (history) {
    const inWindow = new Set(survey.folders);
    const choose = (all: Found[]): Found[] => {
      const older = all.filter(({ folder }) => !inWindow.has(folder));
      options.onFolders?.(layout, older);
      return older;
    };
    const stopped = await sweep(registration, { ...history, choose });
    // The window is written last: partitions in it tell the next sync that the past is complete.
    if (writer.failure) return { report: await registration.report() };
    if (stopped) return { report: await registration.report(), cursor: stopped };
  }
  await registration.register(found);
  const report = await registration.report(...(await createAhead(registration, survey, window, found)));
  const unfinished = writer.unsent.length > 0 && !writer.broken;
  return { report, cursor: unfinished ? cursorOf(registration, { segments: [], remaining: [] }) : undefined };
}

import type { Partition } from '@aws-sdk/client-glue';
import { type FirstPage, readFirstPage } from '../aws/glue-partition-reads.ts';
import { groupBy } from '../collections.ts';
import { layoutFrom, NO_FOLDERS, tentativeLayout } from '../inventory/learn-layout.ts';
import { Listing } from '../inventory/listing.ts';
import { sampleFolders } from '../inventory/sample.ts';
import { Scan } from '../inventory/scan.ts';
import type { Layout } from '../layout/layout.ts';
import type { Learnt } from '../layout/learn/learn.ts';
import {
  inPeriod,
  type PartitionId,
  partitionPeriod,
  ROOT,
  readFolder,
  readValues,
  seriesKey,
} from '../layout/partition-id.ts';
import { dateFields, type Period, periodOfFields, periodsIn, startOf, step } from '../layout/period.ts';
import { layoutFromTemplate, printTemplate } from '../layout/template.ts';
import type { Context } from '../run/context.ts';
import type { Table } from '../tables/table.ts';
import { findPartitions } from './look-up.ts';

/** The days around today that a sync looks at. */
export interface Window {
  today: Period;
  from: Period;
}

export const windowOf = ({ settings }: Table, today: Period): Window => ({
  today,
  from: step(today, 'day', -settings.lookback),
});

/** What S3 and the catalog hold in the window. */
export interface Survey {
  layout: Layout;
  listing: Listing;
  folders: string[];
  strays: Set<string>;
  /** The partitions in the window, in any spelling, and perhaps others. */
  partitions: Partition[];
  firstPage?: FirstPage;
}

export const hasOtherKeys = ({ keys }: Layout): boolean => keys.some(({ date }) => !date);

/** The periods to create before their data. An hourly table also gets tomorrow, so no daily schedule leaves a gap. */
export function comingPeriods({ unit }: Layout, { settings }: Table, today: Period): Period[] {
  if (!unit || !settings.precreate) return [];
  const days = 1 + Math.max(settings.ahead, unit === 'hour' ? 1 : 0);
  return [...periodsIn({ from: today, until: step(today, 'day', days) }, unit)];
}

/** One place for each combination of the other keys among these. */
export function combinationsIn(layout: Layout, places: PartitionId[]): PartitionId[] {
  if (!hasOtherKeys(layout)) return [ROOT];
  const dated = places.filter((place) => partitionPeriod(layout, place) !== undefined);
  return [...groupBy(dated, (place) => seriesKey(layout, place)).values()].flatMap((group) => group.slice(-1));
}

/** The latest ninth of a month and of September, whose values show the padding that late dates hide. */
function paddingProbes(today: Period): Period[] {
  const [year = 0, month = 0] = dateFields(today);
  return [
    [year, month, 1],
    [year, month - 1, 9],
    [month > 9 ? year : year - 1, 9, 9],
    [year, 1, 1],
  ].map(periodOfFields);
}

function placesToLookUp(layout: Layout, table: Table, { today, from }: Window, folders: string[]): PartitionId[] {
  const found = folders.flatMap((folder) => readFolder(layout, folder) ?? []);
  const combinations = combinationsIn(layout, found);
  const coming = comingPeriods(layout, table, today);
  // Days without a folder may be registered too, and show that sync has been running.
  const past = [
    ...periodsIn({ from: Math.min(from, step(today, 'day', -1)), until: step(today, 'day', 1) }, layout.unit ?? 'day'),
  ];
  const at = (places: PartitionId[], periods: Period[]): PartitionId[] =>
    places.flatMap((place) => periods.map((period) => inPeriod(layout, place, period)));
  return [...found, ...at(combinations, coming), ...at(combinations.slice(0, 1), [...past, ...paddingProbes(today)])];
}

const sameFolders = (a: Layout, b: Layout): boolean =>
  String(a.levels.map(({ matcher }) => matcher)) === String(b.levels.map(({ matcher }) => matcher));

/** Whether the coming partitions have a field below ten whose spelling no partition has shown. */
const needsMoreEvidence = ({ layout, unsettled }: Learnt, table: Table, today: Period): boolean =>
  unsettled &&
  comingPeriods(layout, table, today).some((period) =>
    inPeriod(layout, ROOT, period).date.some((field = 10) => field < 10),
  );

/**
 * Learns the layout and reads the window at a cost that does not grow with the table's history. S3 gives a draft
 * of the layout, the draft says which values to look up, and the partitions found have the last word.
 */
export async function surveyWindow(context: Context, table: Table, window: Window, template?: string): Promise<Survey> {
  const { aws } = context;
  const listing = new Listing(aws, table);
  const given = template ?? table.settings.layout;
  const sampled = given ? NO_FOLDERS : await sampleFolders(table, listing, step(window.today, 'day', 1) - 1);
  const learn = (partitions: Partition[]): Learnt =>
    given
      ? { layout: layoutFromTemplate(table.keys, given), unsettled: false }
      : layoutFrom(table, partitions, sampled);

  let firstPage: FirstPage | undefined;
  const read = async (layout: Layout): Promise<Survey> => {
    if (!layout.unit)
      return { layout, listing, folders: [], strays: new Set(), partitions: firstPage?.partitions ?? [], firstPage };
    const scan = new Scan({ layout, listing, range: { from: startOf(window.from, layout.unit) } });
    const folders = (await scan.all()).sort();
    const partitions = firstPage?.complete
      ? firstPage.partitions
      : await findPartitions(aws, table, layout, placesToLookUp(layout, table, window, folders));
    return { layout, listing, folders, strays: scan.strays, partitions, firstPage };
  };

  const draft = given ? learn([]) : tentativeLayout(table, [], sampled);
  const survey = draft && (await read(draft.layout));
  const found = survey?.partitions ?? [];
  let learnt = given ? draft : tentativeLayout(table, found, sampled);
  const recent = learnt && recentPartitions(learnt.layout, found, window).length > 0;
  if (!learnt || !recent || needsMoreEvidence(learnt, table, window.today)) {
    firstPage = await readFirstPage(aws, table);
    learnt = learn(firstPage.complete ? firstPage.partitions : [...firstPage.partitions, ...found]);
  }
  const respelt = !recent && survey && printTemplate(survey.layout) !== printTemplate(learnt.layout);
  if (!survey || respelt || !sameFolders(survey.layout, learnt.layout)) return read(learnt.layout);
  return { ...survey, layout: learnt.layout, firstPage, partitions: [...found, ...(firstPage?.partitions ?? [])] };
}

/** The registered partitions from the start of the window, or yesterday if that is earlier, up to today. */
export function recentPartitions(layout: Layout, partitions: Partition[], { today, from }: Window): PartitionId[] {
  const first = startOf(Math.min(from, step(today, 'day', -1)), layout.unit ?? 'day');
  const tomorrow = step(today, 'day', 1);
  return partitions.flatMap(({ Values = [] }) => {
    const place = readValues(layout, Values);
    const period = place && partitionPeriod(layout, place);
    return place && period !== undefined && period >= first && period < tomorrow ? [place] : [];
  });
}

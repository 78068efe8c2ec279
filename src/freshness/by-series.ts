import { groupBy } from '../collections.ts';
import { isIntegerType } from '../layout/hive.ts';
import { isSymlink } from '../tables/format.ts';
import { tableKind } from '../tables/kind.ts';
import { noteUnlisted, toWatermark, whyUnusable } from './by-column.ts';
import { type Candidate, rankCandidates, runsAhead, toValues } from './candidates.ts';
import { type Check, DAY } from './check.ts';
import { countBack } from './clock.ts';
import { type Column, findColumn, needsFullScan } from './column.ts';
import { TableFiles } from './files.ts';
import { injectedKeys, withDataLocation } from './projected.ts';
import { leftOut, merged, NOTHING_READ, type Reading, readSeries } from './reading.ts';
import { findSeriesKey, listSeriesTimes, type SeriesMark, UnknownSeries } from './series.ts';
import { filtersFor } from './sql.ts';

/** The series that a table's files show, and the partitions that can hold a value from `since` or later. */
interface Recent {
  values: string[];
  since: number;
  partitions: Candidate[];
}

/** Each series' newest data file. */
export async function seriesByFiles(check: Check): Promise<SeriesMark[]> {
  const table = withDataLocation(check.table);
  if (!table || findSeriesKey(table) < 0 || tableKind(table) !== 'partitioned')
    throw new Error('Without a freshness column, freshness.by must be a partition key of a table with folders in S3.');
  const { series = {}, unlisted } = await new TableFiles(check, table, { bySeries: true }).read();
  if (unlisted) throw new Error(unlisted);
  return listSeriesTimes(series);
}

/** Undefined where files cannot tell which series there are, or a query spells their values otherwise. */
async function findRecent(check: Check, column: Column): Promise<Recent | undefined> {
  const table = tableKind(check.table) === 'partitioned' ? withDataLocation(check.table) : undefined;
  const type = table?.keys[findSeriesKey(table)]?.type ?? '';
  const comparable = isIntegerType(type) || /^(string|varchar|date)/.test(type);
  if (!table || !comparable || isSymlink(table.definition.StorageDescriptor)) return undefined;
  const files = new TableFiles(check, table, { column, bySeries: true });
  try {
    const { series = {}, shortlist } = await files.read();
    const all = rankCandidates({ check, column, layout: files.layout }, shortlist);
    const critical = countBack(table, check.now.getTime(), check.criticalAfter);
    const since = needsFullScan(table, column) ? -Infinity : Math.min(critical, all[0]?.modified ?? 0);
    const partitions = all.filter(({ bound }, at) => at === 0 || bound >= since - DAY);
    return { values: listSeriesTimes(series).map(({ value }) => value), since, partitions };
  } catch (error) {
    if (!(error instanceof UnknownSeries)) noteUnlisted(check, error);
    return undefined;
  }
}

async function readPartitions(check: Check, column: Column, by: Column, partitions: Candidate[]) {
  const queries = filtersFor(check.table.keys, partitions.map(toValues), injectedKeys(check.table));
  const readings: [string, Reading][] = [];
  for (const filters of queries) readings.push(...(await readSeries(check, column, by, filters)));
  return readings;
}

const mergeAll = (readings: [string, Reading][]): Reading =>
  readings.reduce((sum, [, reading]) => merged(sum, reading), NOTHING_READ);

/** Each series' newest value, from one query for all of them. */
export async function seriesByColumn(check: Check, name: string, byName: string): Promise<SeriesMark[]> {
  const column = findColumn(check.table, name, check.format);
  const by = findColumn(check.table, byName, undefined);
  let recent = await findRecent(check, column);
  const injected = injectedKeys(check.table).length > 0;
  const partitions = recent?.partitions.every(({ values }) => values.length > 0) ? recent.partitions : undefined;
  let readings = await readPartitions(check, column, by, partitions ?? []);
  const pruned = mergeAll(readings);
  const isEnough = pruned.newest && (column.key >= 0 || !runsAhead(pruned, partitions ?? []));
  // An injected key allows no query over the whole table. Where nothing less would do, Athena's refusal fails it.
  if (!partitions || !(isEnough || injected)) {
    readings = await readSeries(check, column, by);
    recent = undefined;
  }
  const all = mergeAll(readings);
  check.notes.unshift(...leftOut(column, all));
  if (!all.newest && all.rows > 0) throw whyUnusable(column, all);
  const byValue = groupBy(readings, ([value]) => value);
  return [...new Set([...byValue.keys(), ...(recent?.values ?? [])])].map((value) => {
    const mark = toWatermark(check, column, mergeAll(byValue.get(value) ?? []));
    // An older value may not be the series' newest, which the partitions that were left out could hold.
    const known =
      mark && (!recent || (mark.agesFrom ?? mark.instant) >= recent.since || mark.value === all.newest?.text);
    return { value, mark: known ? mark : undefined };
  });
}

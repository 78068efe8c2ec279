// Holds reports against the oracle and the world's record. Each check gives its violations as `[kind, detail]`.
import { DAY, endOfPeriod, isSameSlot, readSlot, spellFolder } from './layouts.ts';
import { catalogReaders, isProjected, listDataFiles, listObjects, queryReaders } from './oracle.ts';
import { isDenied } from './world.ts';

const STALE_AFTER = DAY;
// A week after its period, and a day for the run that withdraws it.
const MAX_EMPTY_AGE = 8 * DAY;
// That week, today, and the days ahead.
const MAX_EMPTY_DAYS = 11;
const MAX_TENANTS = 3;

const isOk = ({ status }) => status === 'changed' || status === 'unchanged';
const readAsQuery = (world) => queryReaders(world.sandbox, world.table, world.now);
const isEmpty = (world, { location }) => listDataFiles(world.sandbox, location).length === 0;
const describeFault = ({ file, readers }) => `${file.url} is read by [${readers.map(({ id }) => id).join(' | ')}]`;
const violation = (kind, details) => (details.length > 0 ? [[kind, details[0]]] : []);

/** The files that are not read exactly once, under values that mean their slot. */
function findFaults(world, read) {
  const isRight = (file, readers) => {
    // What was left behind in an earlier location, or replaced by a corrected copy, is no longer the table's.
    if (readers.length === 0) return file.superseded || !(file.corrected || file.url.startsWith(world.root));
    return readers.length === 1 && !file.stray && isSameSlot(readSlot(world.layout, readers[0].values), file.slot);
  };
  return [...world.files.values()]
    .map((file) => ({ file, readers: read(file.url) }))
    .filter(({ file, readers }) => !isRight(file, readers));
}

function couldRepairCatalog(world, { file, readers }) {
  const mayChange = ({ id }) => world.scenario.mayRepair && ['ahead', 'event'].includes(world.makers.get(id));
  if (readers.length > 1) return readers.some(mayChange);
  if (readers.length === 1) return true;
  if (file.stray) return false;
  const inTheWay = world.partitions().filter(({ values }) => isSameSlot(readSlot(world.layout, values), file.slot));
  return inTheWay.every((partition) => mayChange(partition) && isEmpty(world, partition));
}

function couldRepairProjection({ layout, scenario, root }, { file }) {
  if (layout.projection === 'hand' || !scenario.mayRepair || file.stray) return false;
  return file.url.startsWith(root + spellFolder(layout, file.slot, scenario.padded));
}

/** What is there before a run, for `judgeChanges`. */
export function takeSnapshot(world) {
  const read = readAsQuery(world);
  return {
    partitions: new Map(world.partitions().map((partition) => [partition.id, partition])),
    readOnce: [...world.files.keys()].filter((url) => read(url).length === 1),
    unread: [...world.files.keys()].filter((url) => read(url).length === 0),
    parameters: JSON.stringify(world.table.definition().Parameters),
  };
}

function nameMaker(world, partition) {
  // Where an event races with a sync, only the mark tells who won.
  if (world.onPut && partition.definition.includes('event')) return 'event';
  const ended = world.time >= endOfPeriod(world.layout, readSlot(world.layout, partition.values).period);
  if (!isEmpty(world, partition)) return ended ? 'on data' : 'midway';
  return listObjects(world.sandbox, partition.location).length > 0 ? 'on markers' : 'ahead';
}

/** Records what a run did to the catalog, and checks that it had the right to. */
export function judgeChanges(world, before) {
  const after = new Map(world.partitions().map((partition) => [partition.id, partition]));
  const touched = [...before.partitions.values()].filter(
    ({ id, definition }) => after.get(id)?.definition !== definition,
  );
  const trespasses = touched.filter(
    ({ id }) => !['ahead', 'on markers', 'midway', 'event'].includes(world.makers.get(id)),
  );
  const read = readAsQuery(world);
  const rewritten = JSON.stringify(world.table.definition().Parameters) !== before.parameters;
  const violations = [
    ...violation(
      'changed what is not its own',
      trespasses.map(({ id }) => `(${id}), made by: ${world.makers.get(id)}`),
    ),
    ...violation(
      'changed what is not its own',
      rewritten && world.layout.projection !== 'uncrawl' ? ['the table'] : [],
    ),
    ...violation('hid or doubled a file', [
      ...before.readOnce.filter((url) => read(url).length !== 1),
      ...before.unread.filter((url) => read(url).length > 1),
    ]),
  ];
  for (const partition of after.values())
    if (!before.partitions.has(partition.id)) world.recordPartition(partition.values, nameMaker(world, partition));
  const repairs = touched.filter(({ id, location }) => after.get(id)?.location !== location).length;
  return { violations, repairs };
}

/** Reasons to fail a table although every file is read once, since the next file would not be. */
function hasLatentFault(world) {
  const { sandbox, scenario, layout } = world;
  const locations = world.partitions().map(({ location }) => location);
  const today = `${world.folder({ period: world.time, series: 'acme' }, scenario.padded)}file`;
  return (
    sandbox.calls.some((call) => isDenied(scenario, call)) ||
    new Set(locations).size < locations.length ||
    (layout.projection === 'hand' && readAsQuery(world)(today).length === 0)
  );
}

export function judgeSync(world, report) {
  const projected = isProjected(world.table);
  const catalogFaults = world.hasCatalog ? findFaults(world, catalogReaders(world.sandbox, world.table)) : [];
  const faults = projected ? findFaults(world, readAsQuery(world)) : catalogFaults;
  const repairable = [
    ...catalogFaults.filter((fault) => couldRepairCatalog(world, fault)),
    ...faults.filter((fault) => projected && couldRepairProjection(world, fault)),
  ];
  const failed = report.status === 'failed';
  const needless = failed && faults.length + catalogFaults.length === 0 && !hasLatentFault(world);
  const unexplained = failed && faults.length > 0 && !report.findings?.some(({ hidesData }) => hidesData);
  return [
    ...violation('false ok', failed ? [] : faults.map(describeFault)),
    ...violation('not checked', failed || isOk(report) ? [] : [report.reason]),
    ...violation('not repaired', repairable.map(describeFault)),
    ...violation('needless failure', needless ? [report.reason] : []),
    ...violation('failure without a finding', unexplained ? [report.reason] : []),
  ];
}

/** A report without its finding on missed events, which is judged by itself. */
export function setMissedEventsAside(report) {
  const findings = report.findings?.filter(({ kind }) => kind !== 'missed-events');
  const missed = report.findings?.find(({ kind }) => kind === 'missed-events')?.examples ?? [];
  const isOnlyFault = missed.length > 0 && findings.length === 0 && !report.failed;
  return { missed, report: { ...report, findings, ...(isOnlyFault && { status: 'changed' }) } };
}

/** In a table that nobody disturbs, a prompt event always makes its folder visible. */
export function judgeMissedEvents({ scenario, root }, missed, delayed) {
  if (scenario.harmAt || scenario.movesAt) return [];
  return violation(
    'events blamed wrongly',
    missed.filter((folder) => !delayed.has(root + folder)),
  );
}

export const listEmptyAhead = (world) =>
  world.partitions().filter(({ id, location }) => world.makers.get(id) === 'ahead' && !world.usedFolders.has(location));

export function judgeEmptyPartitions(world, empty) {
  const { layout, scenario, time } = world;
  const days = scenario.mayRepair ? MAX_EMPTY_DAYS : (time - scenario.start) / DAY + 3;
  const perDay = { tenant: MAX_TENANTS, run_id: 0 }[layout.seriesKey] ?? (layout.unit === 'hour' ? 24 : 1);
  const isOverdue = ({ values }) => time - endOfPeriod(layout, readSlot(layout, values).period) > MAX_EMPTY_AGE;
  return [
    ...violation(
      'too many empty partitions',
      empty.length > days * perDay ? [`${empty.length}, as ${empty[0].id}`] : [],
    ),
    ...violation('not withdrawn', scenario.mayRepair ? empty.filter(isOverdue).map(({ id }) => id) : []),
  ];
}

export function judgeFreshness(world, report) {
  const read = readAsQuery(world);
  const recent = [...world.files.values()].filter(({ written }) => world.time - written <= STALE_AFTER);
  const visible = recent.filter(({ url }) => read(url).length > 0).map(({ url }) => url);
  if (report.status === 'failed' && findFaults(world, read).length === 0 && !hasLatentFault(world))
    return [['needless failure', `freshness: ${report.reason}`]];
  if (visible.length > 0)
    return violation('false stale', ['stale', 'critical', 'empty'].includes(report.status) ? visible : []);
  if (report.status === 'fresh') return [['false fresh', `watermark ${report.watermark}`]];
  const hidden = findFaults(world, read).filter(({ file }) => recent.includes(file));
  const named = report.findings?.some(({ hidesData }) => hidesData);
  return violation('stale without the cause', named ? [] : hidden.map(describeFault));
}

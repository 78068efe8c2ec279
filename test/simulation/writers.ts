// What everyone but uncrawl does to the table, as steps of `{ at, act }`.
import { DAY, endOfPeriod, HOUR, isSameSlot } from './layouts.ts';
import { catalogReaders } from './oracle.ts';

const MINUTE = 60_000;
const MORE_THAN_A_PAGE = 1050;

export function planWriters(world) {
  const { movesAt, harmAt, burstAt, expiryAt } = world.scenario;
  return [
    ...listSlots(world.scenario).flatMap((slot) => planDelivery(world, slot)),
    ...(movesAt ? [{ at: movesAt, act: () => world.move('s3://lake/moved/t/') }] : []),
    ...(harmAt ? planHarm(world) : []),
    ...(burstAt ? [{ at: burstAt, act: () => writeBurst(world) }] : []),
    ...(expiryAt ? [{ at: expiryAt, act: () => expireOldFiles(world) }] : []),
  ];
}

/** Fills a folder beyond one page of a listing, with data or with a job's leftovers, which sort before its data. */
function writeBurst(world) {
  const { random } = world.scenario;
  const file = random.pick([...world.files.values()].filter(({ slot, url }) => slot && url.startsWith(world.root)));
  if (!file) return;
  const folder = file.url.replace(/[^/]+$/, '');
  const leftovers = random.chance(0.5);
  for (let index = 0; index < MORE_THAN_A_PAGE; index++) {
    if (leftovers) world.put(`${folder}_temporary/${index}.csv`);
    else world.write(`${folder}burst-${index}.csv`, { slot: file.slot, padded: file.padded });
  }
}

/** As a lifecycle rule does, which leaves the partitions behind. */
function expireOldFiles(world) {
  const old = [...world.files.values()].filter(({ written }) => written < world.time - 15 * world.scenario.step);
  for (const { url } of old) {
    world.remove(url);
    world.remove(url.replace(/[^/]+$/, '_SUCCESS'));
  }
}

function listPeriods({ layout, hours, end, random }, from) {
  const days = Array.from({ length: (end - from) / DAY }, (_, day) => from + day * DAY);
  if (layout.unit === 'month') return days.filter((day) => new Date(day).getUTCDate() === 1);
  if (layout.unit === 'day') return days;
  const drawHours = () => new Set(random.chance(0.15) ? [...hours, random.between(0, 23)] : hours);
  return days.flatMap((day) => [...drawHours()].map((hour) => day + hour * HOUR));
}

function listSlots(scenario) {
  const { layout, start, historyDays, random, tenantJoinsAt, tenantLeavesAt = Infinity } = scenario;
  const periods = listPeriods(scenario, start - historyDays * DAY);
  if (!layout.seriesKey) return periods.map((period) => ({ period }));
  if (layout.seriesKey === 'run_id') {
    // Some runs go on into the next period, and so over midnight.
    const runs = periods.map((_, at) => (random.chance(0.2) ? at - 1 : at));
    return periods.map((period, at) => ({ period, series: `r${Math.imul(runs[at] + 9, 0x9e3779b1) >>> 0}` }));
  }
  const joiner = tenantJoinsAt ? listPeriods(scenario, start - 50 * DAY) : [];
  return [
    ...periods.map((period) => ({ period, series: 'acme' })),
    ...periods.filter((period) => period < tenantLeavesAt).map((period) => ({ period, series: 'acme-eu' })),
    // Its history is loaded days after its live data begins.
    ...joiner
      .filter((period) => period > tenantJoinsAt || random.chance(0.2))
      .map((period) => ({ period, series: 'cove', loadedAt: period > tenantJoinsAt ? 0 : tenantJoinsAt + 4 * DAY })),
  ];
}

function drawLandingTime({ layout, lagDays, lateShare, random }, { period, loadedAt }) {
  const { between, chance } = random;
  const length = endOfPeriod(layout, period) - period;
  const late = chance(lateShare) ? between(1, layout.unit === 'month' ? 45 : 14) : 0;
  return Math.max(loadedAt ?? 0, period + between(10, length / MINUTE - 1) * MINUTE + (lagDays + late) * DAY);
}

function planDelivery(world, slot) {
  const { scenario } = world;
  const { random, gapShare, markerShare, repadsAt = Infinity, stopsAt = Infinity } = scenario;
  const at = drawLandingTime(scenario, slot);
  if (at > stopsAt || random.chance(gapShare)) return [];
  const differs = at >= repadsAt || (slot.series === 'cove' && scenario.joinerDiffers);
  const padded = scenario.padded !== differs;
  const mark = { at, act: () => world.put(`${world.folder(slot, padded)}_SUCCESS`) };
  const write = (time, name) => ({
    at: time,
    act: () => world.write(world.folder(slot, padded) + name, { slot, padded }),
  });
  const topUp = random.chance(0.15) ? [write(at + random.between(1, 240) * HOUR, 'part-1.csv')] : [];
  if (random.chance(markerShare)) return [mark, ...topUp];
  return [write(at, 'part-0.csv'), mark, ...topUp, ...planRegistration(world, slot, padded, at)];
}

function planRegistration(world, slot, padded, landsAt) {
  const { random, start, registers, registersFrom, registerDelayHours, historyRegistered } = world.scenario;
  const byWriter = registers && landsAt >= registersFrom;
  const act = () => world.register(slot, padded && !(byWriter && registers === 'unpadded'), world.folder(slot, padded));
  if (landsAt < start) return random.chance(historyRegistered) ? [{ at: landsAt, act }] : [];
  return byWriter ? [{ at: landsAt + random.pick(registerDelayHours) * HOUR, act }] : [];
}

/** Each does harm that sync may not repair to a file's slot, and gives the way in which a person undoes it. */
const HARMS = {
  'twin folder'(world, { slot, padded }) {
    const url = `${world.folder(slot, !padded)}twin.csv`;
    world.write(url, { slot, padded: !padded });
    return () => world.remove(url);
  },
  'stray file'(world, { url: beside }) {
    const above = beside.replace(/[^/]+\/[^/]+$/, '');
    const url = world.scenario.random.pick([`${above}export.csv`, `${world.root}backup/old/export.csv`]);
    world.write(url, { stray: true });
    return () => world.remove(url);
  },
  // This alone is no harm, unless the table is projected or the writer comes back to the old folder.
  'corrected copy'(world, { slot, padded }, partition) {
    const replaced = [...world.files.values()].filter((file) => file.slot && isSameSlot(file.slot, slot));
    for (const file of replaced) file.superseded = true;
    world.write('s3://lake/corrected/part-0.csv', { slot, padded, corrected: true });
    const pointBack = world.repoint(partition.values, 's3://lake/corrected/');
    return () => {
      for (const file of replaced) file.superseded = false;
      world.remove('s3://lake/corrected/part-0.csv');
      pointBack();
    };
  },
  'pointed at nothing': (world, _, partition) => world.repoint(partition.values, 's3://lake/nothing/'),
};

function planHarm(world) {
  const { harm, harmAt, step, random } = world.scenario;
  const needsPartition = harm === 'corrected copy' || harm === 'pointed at nothing';
  const done = { comeBack() {}, undo() {} };
  const strike = () => {
    const readers = catalogReaders(world.sandbox, world.table);
    const isSettled = ({ url }) => readers(url).length === 1 || (world.layout.projection && !needsPartition);
    const candidates = [...world.files.values()].filter((file) => file.url.startsWith(world.root) && isSettled(file));
    const victim = random.pick(random.chance(0.5) ? candidates.slice(-3) : candidates);
    if (!victim) return;
    const { slot, padded } = victim;
    done.undo = HARMS[harm](world, victim, readers(victim.url)[0]);
    if (harm === 'corrected copy')
      done.comeBack = () => world.write(`${world.folder(slot, padded)}rerun.csv`, { slot, padded });
  };
  return [
    { at: harmAt, act: strike },
    { at: harmAt + 4 * step, act: () => done.comeBack() },
    { at: harmAt + random.between(9, 12) * step, act: () => done.undo() },
  ];
}

import { DAY, HOUR, LAYOUTS } from './layouts.ts';

// Each crosses a boundary: the year's, a short February's, a leap day, and from one digit to two.
const STARTS = ['2025-12-14', '2025-12-22', '2026-02-12', '2024-02-17', '2025-09-15'];
const ZONES = [
  ['UTC', 0],
  ['UTC', 0],
  ['Asia/Tokyo', 9],
  ['Pacific/Honolulu', -10],
];
const HARMS = ['twin folder', 'stray file', 'corrected copy', 'pointed at nothing'];
const RUNS = 32;

export function seededRandom(seed) {
  let state = Math.imul(seed + 1, 0x9e3779b1);
  const next = () => {
    state = (state + 0x6d2b79f5) | 0;
    const mixed = Math.imul(state ^ (state >>> 15), state | 1);
    const again = mixed ^ (mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61));
    return ((again ^ (again >>> 14)) >>> 0) / 2 ** 32;
  };
  const between = (low, high) => low + Math.floor(next() * (high - low + 1));
  return { between, chance: (share) => next() < share, pick: (items) => items[between(0, items.length - 1)] };
}

/** The habits of one table's writers and owners. Times are on the table's wall clock. */
export function drawScenario(seed) {
  const random = seededRandom(seed);
  const { between, chance, pick } = random;
  const layout = LAYOUTS[seed % LAYOUTS.length];
  const { projection, unit } = layout;
  const step = unit === 'month' ? 3 * DAY : DAY;
  const start = Date.parse(pick(STARTS));
  const sometime = (share, last = RUNS - 6) =>
    chance(share) ? start + between(2, last) * step + between(1, 22) * HOUR : undefined;
  const [timezone, offsetHours] = pick(ZONES);
  const historyDays = { hour: [0, 2, 10], day: [0, 3, 25, 45], month: [0, 75, 400] }[unit];
  return {
    seed,
    random,
    layout,
    start,
    step,
    end: start + RUNS * step,
    timezone,
    offset: offsetHours * HOUR,
    historyDays: projection ? 40 : pick(historyDays),
    historyRegistered: pick({ uncrawl: [1], hand: [0, 1] }[projection] ?? [0, 0.5, 1, 1]),
    hours: pick([[3, 15], [0, 9, 10, 23], [7]]),
    lagDays: pick([0, 0, 0, 1, 10]),
    lateShare: pick([0, 0.1, 0.3]),
    gapShare: pick([0, 0.1]),
    markerShare: pick([0, 0.1]),
    padded: chance(0.7),
    repadsAt: sometime(projection ? 0.15 : 0.4),
    registers: projection ? undefined : pick([undefined, undefined, 'as the folder', 'unpadded']),
    registersFrom: sometime(0.5) ?? -Infinity,
    registerDelayHours: pick([[0], [0], [-2, 0], [0, 0, 0, 0, 0, 30]]),
    stopsAt: sometime(0.25),
    tenantJoinsAt: sometime(0.8),
    tenantLeavesAt: sometime(0.5),
    movesAt: projection ? undefined : sometime(0.25),
    harm: pick(HARMS),
    harmAt: sometime(0.45, RUNS - 14),
    missShare: pick([0, 0.1, 0.3]),
    outageAt: sometime(0.25, RUNS - 12),
    mayRepair: chance(0.8),
    keepsPartitions: chance(0.6),
    rangeRunsOut: chance(0.5),
    joinerDiffers: chance(0.5),
    burstAt: sometime(0.15),
    expiryAt: sometime(0.2),
  };
}

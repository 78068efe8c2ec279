export const HOUR = 3_600_000;
export const DAY = 24 * HOUR;

const SERIES_KEYS = ['tenant', 'run_id'];
const YMD = ['year', 'month', 'day'];
const INT_YMD = YMD.map((key) => `${key}:int`);

/**
 * `bare` folders have no `key=`. A projection is `uncrawl`'s or written by `hand`.
 * Seeds take these in turn, so the first seeds cover them all.
 */
export const LAYOUTS = [
  { name: 'year/month/day', keys: YMD },
  { name: 'year/month/day as integers', keys: INT_YMD },
  { name: 'dt', keys: ['dt'] },
  { name: 'dt/hour', keys: ['dt', 'hour'], unit: 'hour' },
  { name: 'year/month', keys: ['year', 'month'], unit: 'month' },
  { name: 'Firehose folders', keys: [...YMD, 'hour'], unit: 'hour', bare: true },
  { name: 'tenant above the date', keys: ['tenant', ...YMD] },
  { name: 'tenant below the date', keys: ['dt', 'tenant'] },
  { name: 'run ids', keys: ['dt', 'hour', 'run_id'], unit: 'hour' },
  { name: 'projected tenant/dt', keys: ['tenant', 'dt'], projection: 'uncrawl' },
  { name: 'hand-projected year/month/day', keys: YMD, projection: 'hand' },
  { name: 'projected year/month/day', keys: INT_YMD, projection: 'uncrawl' },
  { name: 'hand-projected dt/tenant', keys: ['dt', 'tenant'], projection: 'hand' },
  { name: 'projected dt/tenant', keys: ['dt', 'tenant'], projection: 'uncrawl' },
  { name: 'Firehose folders in one key', keys: ['datehour'], unit: 'hour', bare: true },
  { name: 'a date as one integer', keys: ['snapshot:int'] },
].map((layout) => {
  const names = layout.keys.map((key) => key.split(':')[0]);
  return { unit: 'day', ...layout, names, seriesKey: names.find((name) => SERIES_KEYS.includes(name)) };
});

/** A slot is one period of one series: `{ period, series }`. */
export function spellValues({ names }, { period, series }, padded) {
  const [year, month, day, hour] = new Date(period).toJSON().split(/\D/);
  const spell = (digits) => (padded ? digits : String(Number(digits)));
  const values = {
    year,
    month: spell(month),
    day: spell(day),
    hour: spell(hour),
    dt: `${year}-${month}-${day}`,
    datehour: `${year}/${month}/${day}/${hour}`,
    snapshot: `${year}${month}${day}`,
  };
  return names.map((name) => values[name] ?? series);
}

export const spellFolder = (layout, slot, padded) =>
  spellValues(layout, slot, padded)
    .map((value, at) => (layout.bare ? `${value}/` : `${layout.names[at]}=${value}/`))
    .join('');

/** The slot that a person would take these values to mean. */
export function readSlot({ names, seriesKey }, values) {
  const [year, month, day = 1, hour = 0] = values
    .filter((_, at) => names[at] !== seriesKey)
    .join('-')
    .replace(/^(\d{4})(\d\d)(\d\d)$/, '$1-$2-$3')
    .split(/\D+/)
    .map(Number);
  return { period: Date.UTC(year, month - 1, day, hour), series: values[names.indexOf(seriesKey)] };
}

export const isSameSlot = (a, b) => a.period === b.period && a.series === b.series;

export function endOfPeriod({ unit }, period) {
  if (unit === 'month') return new Date(period).setUTCMonth(new Date(period).getUTCMonth() + 1);
  return period + (unit === 'hour' ? HOUR : DAY);
}

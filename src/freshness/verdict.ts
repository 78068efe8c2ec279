import { isInTable } from '../inventory/paths.ts';
import { type Check, type FolderModified, type Watermark, watermarkAge } from './check.ts';

const UNITS = [
  ['d', 86_400],
  ['h', 3600],
  ['m', 60],
  ['s', 1],
] as const;

/** Its two largest units, such as `3d 4h`. */
export function durationText(milliseconds: number): string {
  const seconds = Math.floor(milliseconds / 1000);
  const counts = UNITS.map(
    ([unit, length], at) => `${Math.floor((seconds % (UNITS[at - 1]?.[1] ?? Infinity)) / length)}${unit}`,
  );
  const isZero = (count: string): boolean => count.startsWith('0');
  const first = counts.findIndex((count) => !isZero(count));
  return first < 0
    ? '0s'
    : counts
        .slice(first, first + 2)
        .filter((count) => !isZero(count))
        .join(' ');
}

/** To the second, for people. */
export const instantText = (time: number | string): string =>
  new Date(time)
    .toISOString()
    .replace('T', ' ')
    .replace(/\.\d+Z$/, ' UTC');

export const describeLanding = ({ files }: Check, { path, modified }: FolderModified): string =>
  `Files landed at ${instantText(modified)} in ${isInTable(path) ? files?.root : ''}${path}`;

export interface Verdict {
  status: 'fresh' | 'stale' | 'critical';
  reason?: string;
  ageSeconds: number;
}

/** `subject` names what the mark is the time of, such as "newest data file". */
export function verdictOn(check: Check, mark: Watermark, subject: string): Verdict {
  const age = watermarkAge(check, mark);
  const ageSeconds = Math.floor(age / 1000);
  if (age <= check.staleAfter) return { status: 'fresh', ageSeconds };
  const [status, limit] =
    age > check.criticalAfter ? (['critical', check.criticalAfter] as const) : (['stale', check.staleAfter] as const);
  const when = mark.agesFrom ? `${mark.value}, which ended` : `from ${instantText(mark.instant)},`;
  const reason = `Its ${subject} is ${when} ${durationText(age)} ago (${status} after ${durationText(limit)}).`;
  return { status, reason, ageSeconds };
}

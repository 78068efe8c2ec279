import { compareKeys, LAST_CHARACTER, pastFolder } from '../aws/s3.ts';

/** The keys after `after`, up to and including `until`. */
export interface KeyRange {
  after: string;
  until?: string;
}

/** An `after` from which a listing starts with this path. */
export function justBefore(path: string): string {
  const characters = [...path];
  const previous = String.fromCodePoint((characters.pop()?.codePointAt(0) || 1) - 1);
  // S3 echoes it in XML, which cannot hold every character.
  return characters.join('') + (/[\p{Cc}\p{Cs}\uFFFE\uFFFF]/u.test(previous) ? '' : previous + LAST_CHARACTER);
}

/** Where a listing stands: beside a folder that it has passed, not inside it. `0` follows `/`. */
export const positionAfter = (after: string): string => after.replace(pastFolder('/'), '0');

/** The keys of one file, or of one folder. */
export const rangeOfPath = (path: string): KeyRange =>
  path === '' ? { after: '' } : { after: justBefore(path), until: path.endsWith('/') ? pastFolder(path) : path };

export const isWithin = (key: string, until: string | undefined): boolean =>
  until === undefined || compareKeys(key, until) <= 0;

export const earlier = (a: string | undefined, b: string | undefined): string | undefined =>
  a === undefined || !isWithin(a, b) ? b : a;

export const startsBefore = ({ after }: KeyRange, until: string | undefined): boolean =>
  until === undefined || compareKeys(after, until) < 0;

/** How many of these items, which are in key order, lie at or before `until`. */
export function countWithin<Item>(items: Item[], toKey: (item: Item) => string, until: string | undefined): number {
  let low = 0;
  for (let high = items.length; low < high; ) {
    const middle = (low + high) >> 1;
    if (isWithin(toKey(items[middle] as Item), until)) low = middle + 1;
    else high = middle;
  }
  return low;
}

export function sharedLength(a: string, b: string): number {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return length;
}

/** The fewest ranges that cover these, in order. A gap between two is closed unless one of `keepOut` lies in it. */
export function joinRanges(ranges: KeyRange[], keepOut: string[]): KeyRange[] {
  const keys = keepOut.toSorted(compareKeys);
  const joined: KeyRange[] = [];
  for (const range of ranges.toSorted((a, b) => compareKeys(a.after, b.after))) {
    const last = joined.at(-1);
    const nearest = keys[countWithin(keys, String, range.after) - 1];
    const apart =
      last?.until !== undefined &&
      nearest !== undefined &&
      isWithin(last.until, nearest) &&
      !isWithin(range.after, last.until);
    if (!last || apart) joined.push({ after: range.after, until: range.until });
    else if (earlier(last.until, range.until) === last.until) last.until = range.until;
  }
  return joined;
}

/** Where a flat page spans more sibling folders than this, listing them to find a cut costs about as much again. */
export const MAX_CHILDREN_PER_PAGE_TO_LIST = 250;
const ALPHABETS = ['0123456789', 'ABCDEFGHIJKLMNOPQRSTUVWXYZ', 'abcdefghijklmnopqrstuvwxyz'];

/**
 * A guess at where to cut what is left of a level that has too many names to list first. `first` is where the
 * page began that ended at `after`, and shows which characters of the names vary. Each character before those stands
 * for ten times as many pages, and `reach` is how many of them to try. No cut falls inside a sub-folder.
 */
export function guessCut(under: string, first: string, { after, until }: KeyRange, reach = 1): string | undefined {
  const position = positionAfter(after);
  const [name = ''] = position.slice(under.length).split('/');
  const varies = sharedLength(first, position) - under.length;
  for (let at = Math.max(name.indexOf('=') + 1, varies - reach); at <= varies && at < name.length; at++) {
    const stem = under + name.slice(0, at);
    const character = name.charAt(at);
    const alphabet = ALPHABETS.find((letters) => letters.includes(character)) ?? '';
    const later = [...alphabet].filter(
      (next) => next > character && stem + next !== until && isWithin(stem + next, until),
    );
    if (later.length > 0) return stem + later[Math.floor((later.length - 1) / 2)];
  }
  return undefined;
}

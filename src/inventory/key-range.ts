import { compareKeys, pastFolder } from '../aws/s3.ts';

const MAX_RANGES = 16;

/** The keys after `after`, up to and including `until`. */
export interface KeyRange {
  after: string;
  until?: string;
}

export const rangeOfFolder = (folder: string): KeyRange =>
  folder === '' ? { after: '' } : { after: folder.slice(0, -1), until: pastFolder(folder) };

export const isWithin = (key: string, until: string | undefined): boolean =>
  until === undefined || compareKeys(key, until) <= 0;

export const earlier = (a: string | undefined, b: string | undefined): string | undefined =>
  a === undefined || !isWithin(a, b) ? b : a;

function sharedLength(a: string, b: string): number {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return length;
}

/** A few ranges that cover all of these. The narrowest gaps are closed first, as relisting them costs least. */
export function coarsen(ranges: KeyRange[], most = MAX_RANGES): KeyRange[] {
  const sorted = ranges
    .map((range) => ({ range, bytes: Buffer.from(range.after) }))
    .sort((a, b) => Buffer.compare(a.bytes, b.bytes));
  const apart: KeyRange[] = [];
  for (const { range } of sorted) {
    const last = apart.at(-1);
    if (!last || !isWithin(range.after, last.until)) apart.push({ ...range });
    else if (earlier(last.until, range.until) === last.until) last.until = range.until;
  }
  const kept = new Set(
    apart
      .map(({ after }, at) => ({ at, shared: at === 0 ? -1 : sharedLength(apart[at - 1]?.until ?? '', after) }))
      .sort((a, b) => a.shared - b.shared)
      .slice(0, most)
      .map(({ at }) => at),
  );
  const merged: KeyRange[] = [];
  for (const [at, range] of apart.entries()) {
    const last = merged.at(-1);
    if (last && !kept.has(at)) last.until = range.until;
    else merged.push(range);
  }
  return merged;
}

/** Where a flat page spans more sibling folders than this, listing them to find a cut costs about as much again. */
export const MAX_CHILDREN_PER_PAGE_TO_LIST = 250;
const ALPHABETS = ['0123456789', 'ABCDEFGHIJKLMNOPQRSTUVWXYZ', 'abcdefghijklmnopqrstuvwxyz'];

/**
 * A guess at where to cut what is left of a level that has too many folders to list first. `first` is where the
 * page began that ended at `after`, and shows which characters of the names vary. No cut falls inside a folder.
 */
export function guessCut(under: string, first: string, { after, until }: KeyRange): string | undefined {
  const [name = ''] = after.slice(under.length).split('/');
  const varies = sharedLength(first, after) - under.length;
  // One character before those that vary within a page stands for about ten pages.
  for (let at = Math.max(name.indexOf('=') + 1, varies - 1); at <= varies && at < name.length; at++) {
    const [stem, character] = [under + name.slice(0, at), name.charAt(at)];
    const alphabet = ALPHABETS.find((letters) => letters.includes(character)) ?? '';
    const later = [...alphabet].filter(
      (next) => next > character && stem + next !== until && isWithin(stem + next, until),
    );
    if (later.length > 0) return stem + later[Math.floor((later.length - 1) / 2)];
  }
  return undefined;
}

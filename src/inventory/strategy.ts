import { compareKeys, endOfPage, type ListPage, type ListRequest, pastFolder } from '../aws/s3.ts';
import { sortablePrefix, splitFolder } from '../layout/partition-id.ts';
import { dateFields } from '../layout/period.ts';
import { earlier, guessCut, isWithin, type KeyRange, MAX_CHILDREN_PER_PAGE_TO_LIST } from './key-range.ts';
import type { Located, ScanScope } from './locate.ts';

// A flat listing costs a call per 1,000 objects and a walk a call per inner folder. Neither always wins, so each
// page decides how its own remainder is listed.

export const ENTRIES_PER_PAGE = 1000;
const TYPICAL_PARTITIONS_PER_FOLDER = 30;
// In flat pages that walking is reckoned to have saved: by one dense page, and by a row of them.
const SAVINGS = { least: 1.5, unknown: 2, most: 8 };
const SAVED_TO_OPEN_LEVELS = 5;
const SAVED_TO_TRUST = 10;
const TRUST_PER_PAGE_SAVED = 3;
const WIDEST_BLIND_WALK = 32;

/** One listing call that is still to be made, and the range that it answers for. */
export interface Task extends KeyRange {
  under: string;
  delimited: boolean;
  /** The flat pages that walking is reckoned to have saved since the last sparse page. */
  saved: number;
  /** Walk: how many folders below may be walked before a flat page checks that they are still dense. */
  trust?: number;
  /** Flat: the sub-folders in the range, if a walk has shown them. */
  children?: Located[];
}

export const flatTask = (range: KeyRange): Task => ({ ...range, under: '', delimited: false, saved: 0 });

/** Lists one level. Where a level's names hold whole dates, it lists only those that can lie in the range. */
export function walkTask({ layout, range }: ScanScope, task: Omit<Task, 'delimited'>): Task {
  const level = layout.levels[splitFolder(task.under).length];
  const walk = { ...task, delimited: true, children: undefined };
  if (!level || level.captures.length < 2) return walk;
  // No spelling of a date sorts before the padded one.
  const first = range.from === undefined ? undefined : sortablePrefix(level, dateFields(range.from), true);
  const last = range.until === undefined ? undefined : sortablePrefix(level, dateFields(range.until - 1), false);
  if (first && compareKeys(task.under + first, walk.after) > 0) walk.after = task.under + first;
  if (last) walk.until = earlier(walk.until, `${task.under}${last}\u{10FFFD}`);
  return walk;
}

export const toListRequest = ({ under, after, delimited }: Task): ListRequest => ({ under, after, delimited });

/** Tasks for the sub-folders of one folder. `entries` are all of them in order, those passed over too. */
function descend(scope: ScanScope, parent: Task, entries: Located[]): Task[] {
  const { saved, trust = 0 } = parent;
  const inner = entries.filter(({ kind }) => kind === 'inner');
  const share = Math.floor(Math.max(0, trust - inner.length) / inner.length);
  // Walking is what prunes by date, unless there are so many folders that a flat page may cover hundreds.
  const prune = inner.filter(({ covered }) => !covered).length <= WIDEST_BLIND_WALK;
  const tasks: Task[] = [];
  const below = ({ folder }: Located) => ({ under: folder, after: '', until: parent.until, saved });
  let [run, after, trusted] = [[] as Located[], parent.after, 0];
  const endRun = (): void => {
    const [first, last] = [run[0], run.at(-1)];
    if (first && last && first !== last) {
      const until = earlier(parent.until, pastFolder(last.folder));
      tasks.push({ under: parent.under, after, until, delimited: false, saved, children: run });
    } else if (first?.depth === scope.layout.levels.length - 1) tasks.push(walkTask(scope, below(first)));
    else if (first) tasks.push({ ...below(first), delimited: false });
    run = [];
  };
  for (const entry of entries) {
    const free = scope.listing.isKept({ under: entry.folder, delimited: true });
    const walked = entry.kind === 'inner' && (free || (prune && !entry.covered) || trusted++ < trust);
    if (entry.kind === 'inner' && !walked) run.push(entry);
    else {
      endRun();
      after = pastFolder(entry.folder);
      if (walked) tasks.push(walkTask(scope, { ...below(entry), trust: share }));
    }
  }
  endRun();
  return tasks;
}

/** The task in two halves, if a call can be spared. `first` is where its last page began. */
function halved(task: Task, first: string, spare: number): Task[] {
  const cut = spare > 0 ? guessCut(task.under, first, task) : undefined;
  return cut
    ? [
        { ...task, until: cut },
        { ...task, after: cut },
      ]
    : [task];
}

/** How to go on from one page of a level. `spare` is how many calls may be spent on listing side by side. */
export function afterWalk(scope: ScanScope, task: Task, page: ListPage, entries: Located[], spare: number): Task[] {
  const after = endOfPage(page);
  const below = descend(scope, task, entries);
  if (!page.truncated || !isWithin(after, task.until)) return below;
  return [...below, ...halved({ ...task, after }, page.folders[0] ?? after, spare - below.length)];
}

/** What one full page of a flat listing showed. */
export interface FlatPage {
  first: string;
  /** Where the listing goes on: past the last key, or past the folder that made the rest of it irrelevant. */
  after: string;
  /** By depth, how many folders above the partitions it entered. */
  entered: number[];
  /** The number of objects in each partition that it held whole. */
  partitionSizes: number[];
}

/** The folders below `under` that `after` lies inside, outermost first. */
function openFolders(under: string, after: string): string[] {
  const segments = splitFolder(after.slice(under.length));
  return segments.map((_, at) => `${under}${segments.slice(0, at + 1).join('/')}/`);
}

/** How many flat pages the folder that filled this one would take in all, going by the partitions seen whole. */
function pagesSaved({ partitionSizes }: FlatPage): number {
  const typical = partitionSizes.toSorted((a, b) => a - b)[Math.floor((partitionSizes.length - 1) / 2)];
  if (typical === undefined) return SAVINGS.unknown;
  return Math.min(SAVINGS.most, Math.max(SAVINGS.least, (typical * TYPICAL_PARTITIONS_PER_FOLDER) / ENTRIES_PER_PAGE));
}

/** After a page full of one folder's files. The more such pages in a row, the further it walks on their word. */
function walkTheRest(scope: ScanScope, task: Task, page: FlatPage): Task[] {
  const saved = task.saved + pagesSaved(page);
  const trust = saved < SAVED_TO_TRUST ? 0 : Math.floor(saved * TRUST_PER_PAGE_SAVED);
  const folders = [task.under, ...openFolders(task.under, page.after)];
  return folders.flatMap((under, at): Task[] => {
    const child = folders[at + 1];
    const rest = {
      under,
      after: child ? pastFolder(child) : page.after,
      until: task.until,
      saved: saved + trust,
      trust,
    };
    if (child && saved < SAVED_TO_OPEN_LEVELS) {
      // It may be a burst: walk only the folder itself, and list flat again behind it.
      const after = pastFolder(folders.at(-1) ?? child);
      return at === 0 && isWithin(after, task.until) ? [{ ...task, after, saved }] : [];
    }
    if (!isWithin(rest.after, task.until)) return [];
    if (at > 0 || !task.children) return [walkTask(scope, rest)];
    return descend(scope, { ...rest, delimited: true }, childrenAfter(task, rest.after));
  });
}

const childrenAfter = ({ children = [] }: Task, after: string): Located[] =>
  children.filter(({ folder }) => compareKeys(folder, after) > 0);

/** How to go on from a full flat page. `spare` is how many calls may be spent on listing side by side. */
export function afterFlat(scope: ScanScope, task: Task, page: FlatPage, spare: number): Task[] {
  const { first, after, entered } = page;
  // A page of large partitions may straddle two folders.
  const dense = Math.max(0, ...entered) <= (pagesSaved(page) >= SAVED_TO_OPEN_LEVELS ? 2 : 1);
  if (dense) return walkTheRest(scope, task, page);
  const rest = { ...task, after, saved: 0 };
  const [current] = openFolders(task.under, after);
  const restOfCurrent = current ? [{ ...rest, under: current, children: undefined }] : [];
  if (task.children) {
    const children = childrenAfter(task, after);
    if (children.length === 0) return restOfCurrent;
    const pieces = Math.min(1 + Math.max(0, spare), children.length + restOfCurrent.length, 4);
    const starts = Array.from({ length: pieces }, (_, piece) => Math.floor((piece * children.length) / pieces));
    const bound = (start: number): string => {
      const previous = children[start - 1]?.folder ?? current;
      return previous ? pastFolder(previous) : after;
    };
    return starts.map((start, piece) => {
      const end = starts[piece + 1];
      const until = end === undefined ? task.until : bound(end);
      return { ...rest, after: piece === 0 ? after : bound(start), until, children: children.slice(start, end) };
    });
  }
  const childrenPerPage = entered[splitFolder(task.under).length + 1] ?? 0;
  if (childrenPerPage > MAX_CHILDREN_PER_PAGE_TO_LIST) return halved(rest, first, spare);
  if (spare < 2 || !current) return [rest];
  const siblings = isWithin(pastFolder(current), task.until)
    ? [walkTask(scope, { ...rest, after: pastFolder(current) })]
    : [];
  return [...restOfCurrent, ...siblings];
}

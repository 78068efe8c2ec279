import type { Layout } from '../layout/layout.ts';
import { type PartitionId, ROOT, readLevel } from '../layout/partition-id.ts';
import { type PeriodRange, periodOfFields, step, UNITS } from '../layout/period.ts';
import type { Listing } from './listing.ts';

/**
 * What a path leads to. `folder` is the folder that decides it: the partition's, the first that is passed over or
 * that the layout does not explain, or for `inner` and `file` the deepest one above the partitions.
 */
export interface Located {
  kind: 'partition' | 'inner' | 'file' | 'stray' | 'passed over';
  folder: string;
  /** The folder's depth: 1 directly under the table's location. */
  depth: number;
  /** Everything under the folder lies in the date range. */
  covered: boolean;
  /** For a partition, or a folder on the way to one. */
  id?: PartitionId;
}

export interface ScanScope {
  /** Without one, everything directly under the table's location is a stray. */
  layout?: Layout;
  listing: Listing;
  range: PeriodRange;
  /** Goes into the folders that no layout explains, so that each data file in them is a stray of its own. */
  fileByFile?: boolean;
}

const TABLE_ROOT: Located = { kind: 'inner', folder: '', depth: 0, covered: false, id: ROOT };

function overlap({ date }: PartitionId, { from = -Infinity, until = Infinity }: PeriodRange): 'none' | 'part' | 'all' {
  if (from === -Infinity && until === Infinity) return 'all';
  const known = UNITS.findIndex((_, rank) => date[rank] === undefined);
  const unit = UNITS[(known < 0 ? UNITS.length : known) - 1];
  if (!unit) return 'part';
  const start = periodOfFields(known < 0 ? date : date.slice(0, known));
  const end = step(start, unit, 1);
  if (end <= from || start >= until) return 'none';
  return start >= from && end <= until ? 'all' : 'part';
}

function locateChild({ layout, listing, range, fileByFile }: ScanScope, parent: Located, folder: string): Located {
  const name = folder.slice(parent.folder.length, -1);
  const depth = parent.depth + 1;
  if (listing.passesOver(folder, name)) return { kind: 'passed over', folder, depth, covered: parent.covered };
  const id = layout && parent.id && readLevel(layout, parent.depth, name, parent.id);
  if (!id) return { kind: fileByFile ? 'inner' : 'stray', folder, depth, covered: parent.covered };
  const share = parent.covered ? 'all' : overlap(id, range);
  if (share === 'none') return { kind: 'passed over', folder, depth, covered: false };
  return { kind: depth === layout.levels.length ? 'partition' : 'inner', folder, depth, covered: share === 'all', id };
}

/** Locates paths one after another. Folders that a path shares with the one before are not parsed again. */
export class Locator {
  /** By depth, how many folders above the partitions it has entered. */
  readonly entered: number[] = [0];
  readonly #scope: ScanScope;
  readonly #open: Located[] = [];

  constructor(scope: ScanScope) {
    this.#scope = scope;
  }

  locate(path: string): Located {
    while (!path.startsWith(this.#open.at(-1)?.folder ?? '')) this.#open.pop();
    for (let parent = this.#open.at(-1) ?? TABLE_ROOT; ; ) {
      const end = path.indexOf('/', parent.folder.length);
      if (end < 0) return path.length === parent.folder.length ? parent : { ...parent, kind: 'file' };
      parent = locateChild(this.#scope, parent, path.slice(0, end + 1));
      if (parent.kind !== 'inner') return parent;
      this.#open.push(parent);
      this.entered[parent.depth] = (this.entered[parent.depth] ?? 0) + 1;
    }
  }
}

export const locate = (scope: ScanScope, path: string): Located => new Locator(scope).locate(path);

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
}

export interface ScanScope {
  layout: Layout;
  listing: Listing;
  range: PeriodRange;
}

function overlap({ date }: PartitionId, { from = -Infinity, until = Infinity }: PeriodRange): 'none' | 'part' | 'all' {
  if (from === -Infinity && until === Infinity) return 'all';
  const known = UNITS.findIndex((_, rank) => date[rank] === undefined);
  const unit = UNITS[(known < 0 ? UNITS.length : known) - 1];
  if (!unit) return 'part';
  const start = periodOfFields(known < 0 ? date : date.slice(0, known));
  const end = step(start, unit, 1);
  return end <= from || start >= until ? 'none' : start >= from && end <= until ? 'all' : 'part';
}

export function locate({ layout, listing, range }: ScanScope, path: string): Located {
  let [id, start, covered] = [ROOT as PartitionId | undefined, 0, false];
  for (let depth = 0; ; depth++) {
    const end = path.indexOf('/', start);
    if (end < 0)
      return { kind: start === path.length ? 'inner' : 'file', folder: path.slice(0, start), depth, covered };
    const [name, folder] = [path.slice(start, end), path.slice(0, end + 1)];
    const found = (kind: Located['kind']): Located => ({ kind, folder, depth: depth + 1, covered });
    if (listing.passesOver(folder, name)) return found('passed over');
    id = id && readLevel(layout, depth, name, id);
    if (!id) return found('stray');
    const share = covered ? 'all' : overlap(id, range);
    if (share === 'none') return found('passed over');
    covered = share === 'all';
    if (depth === layout.levels.length - 1) return found('partition');
    start = end + 1;
  }
}

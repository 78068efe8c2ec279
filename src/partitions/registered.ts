import type { Partition } from '@aws-sdk/client-glue';
import { keyNamedBy } from '../layout/hive.ts';
import type { Layout } from '../layout/layout.ts';
import {
  canonicalFolder,
  formatFolder,
  formatValues,
  identityKey,
  type PartitionId,
  readFolder,
  readValues,
  splitFolder,
  valueSpellings,
} from '../layout/partition-id.ts';
import { folderIn, type Location } from '../tables/table.ts';

/** How a folder stands towards the catalog. Only a `missing` one is safe to register. */
export type FolderStatus =
  | { kind: 'registered' | 'missing' }
  /** Someone pointed its partition at a place outside the layout. */
  | { kind: 'moved' }
  /** Its partition reads another spelling of the folder. */
  | { kind: 'rival' }
  /** Another partition reads a folder above or below it. */
  | { kind: 'nested' };

const OWN_FOLDER = true;
const OUTSIDE = false;

/** The folders above a path, from the table's location down. */
const foldersAbove = (path: string): string[] =>
  splitFolder(`${path.replace(/\/$/, '')}/`).map((_, depth, segments) =>
    segments
      .slice(0, depth)
      .map((name) => `${name}/`)
      .join(''),
  );

const isHiveFolder = ({ keys }: Layout, folder: string): boolean =>
  String(splitFolder(folder).map((segment) => keyNamedBy(keys, segment))) === String([...keys.keys()]);

const sameValues = (a: string[], b: string[]): boolean => a.every((value, at) => value === b[at]);

/** What the catalog is known to hold, at one short string per partition so that a million fit in memory. */
export class Registered {
  /** Folders that a look-up by their values would not show to be registered. */
  readonly aliased = new Set<string>();
  readonly #layout: Layout;
  readonly #location: Location;
  readonly #claims = new Map<string, string | boolean>();
  readonly #otherFolders = new Set<string>();
  readonly #aboveAliased = new Set<string>();

  constructor(layout: Layout, location: Location) {
    this.#layout = layout;
    this.#location = location;
  }

  add({ Values = [], StorageDescriptor }: Partition): void {
    const layout = this.#layout;
    const place = readValues(layout, Values);
    const folder = folderIn(this.#location, StorageDescriptor?.Location);
    if (place) this.claim(place, folder);
    if (folder === undefined) return;
    const own = place && (folder === formatFolder(layout, place) || this.#spells(folder, place));
    const findable =
      own &&
      (sameValues(Values, formatValues(layout, place)) ||
        valueSpellings(layout, place).some((values) => sameValues(Values, values)));
    if (!findable) this.addAliased(folder);
  }

  addAliased(folder: string): void {
    this.aliased.add(folder);
    for (const above of foldersAbove(folder)) this.#aboveAliased.add(above);
  }

  /** Records that the partition at `place` reads `folder`, or some place outside the table. */
  claim(place: PartitionId, folder: string | undefined): void {
    const identity = identityKey(this.#layout, place);
    const own = folder === canonicalFolder(this.#layout, place);
    if (!this.#claims.has(identity)) this.#claims.set(identity, own ? OWN_FOLDER : (folder ?? OUTSIDE));
    else if (folder !== undefined) this.#otherFolders.add(folder);
  }

  has(place: PartitionId): boolean {
    return this.#claims.has(identityKey(this.#layout, place));
  }

  standingOf(folder: string, place: PartitionId): FolderStatus {
    const claim = this.#claims.get(identityKey(this.#layout, place));
    const claimed = claim === OWN_FOLDER ? canonicalFolder(this.#layout, place) : claim;
    if (claimed === folder || this.aliased.has(folder) || this.#otherFolders.has(folder)) return { kind: 'registered' };
    if (claimed !== undefined) {
      // A Hive folder may be a guess, made before the table had any data, and nobody's choice.
      const rival = claimed && (this.#spells(claimed, place) || isHiveFolder(this.#layout, claimed));
      return { kind: rival ? 'rival' : 'moved' };
    }
    const nested = this.aliased.size > 0 && (this.#aboveAliased.has(folder) || this.reads(folder));
    return { kind: nested ? 'nested' : 'missing' };
  }

  /** Whether a partition outside the layout reads this file or folder. */
  reads(path: string): boolean {
    return this.aliased.has(path) || foldersAbove(path).some((folder) => this.aliased.has(folder));
  }

  #spells(folder: string, place: PartitionId): boolean {
    const read = readFolder(this.#layout, folder);
    return read !== undefined && identityKey(this.#layout, read) === identityKey(this.#layout, place);
  }
}

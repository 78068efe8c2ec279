import type { AwsError } from '../aws/failure.ts';
import { batched } from '../collections.ts';
import { PATHS_PER_CHUNK, readContents } from '../inventory/contents.ts';
import type { TableInventory } from '../inventory/inventory.ts';
import { PackedMap } from '../inventory/packed-map.ts';
import type { Contents, PartitionRecord } from '../inventory/records.ts';
import { summariseFolders } from '../inventory/summaries.ts';
import { identityKey, type PartitionId, partitionPeriod, readFolder } from '../layout/partition-id.ts';
import type { Period } from '../layout/period.ts';

/** A folder of the layout that is no partition's location. */
export interface UnreadFolder {
  path: string;
  id: PartitionId;
  /** Without the files that a partition inside it reads. */
  contents: Contents;
  /** Another partition reads a folder above or below it. */
  nested: boolean;
}

export interface Claim extends PartitionRecord {
  /** What its location holds, or why that could not be listed. Undefined if it is not in S3. */
  holds?: Contents | AwsError;
  /** Every partition with the same location, itself included. */
  readers: PartitionRecord[];
}

/** The folders and the partitions that stand for one partition id, where they are not simply one and one. */
export interface Mismatch {
  folders: UnreadFolder[];
  partitions: Claim[];
}

export interface MismatchOptions {
  /** Whether the folders of a period are to be registered. */
  wanted(period: Period | undefined): boolean;
  /** These periods come first, so that they are written first. */
  urgentFrom: Period;
  /** Whether a folder without a partition has data is listed if need be, so that it can be counted. */
  countData?: boolean;
}

const toClaim = (inventory: TableInventory, partition: PartitionRecord): Claim => ({
  ...partition,
  readers: inventory.readers(partition.path),
});

function gather(inventory: TableInventory, id: PartitionId, paths: string[], only?: string): Mismatch {
  const folders = paths.map((path) => ({
    path,
    id: (path !== only && readFolder(inventory.layout, path)) || id,
    contents: inventory.listed(path) as Contents,
    nested: inventory.mayNest && (inventory.holdsInner(path) || inventory.outerReader(path) !== undefined),
  }));
  return { folders, partitions: inventory.claims(id).map((partition) => toClaim(inventory, partition)) };
}

function* listMismatches(inventory: TableInventory, { wanted, urgentFrom }: MismatchOptions): Generator<Mismatch> {
  for (const urgent of [true, false]) {
    const isDue = (period: Period | undefined): boolean =>
      wanted(period) && (period ?? -Infinity) >= urgentFrom === urgent;
    for (const { path } of inventory.folders((period, registered) => !registered && isDue(period))) {
      const id = readFolder(inventory.layout, path) as PartitionId;
      const paths = inventory.unreadSpellings(id);
      if (paths[0] === path) yield gather(inventory, id, paths, path);
    }
  }
  yield* listOthers(inventory, wanted);
}

/** The mismatches that have no unread folder. */
function* listOthers(inventory: TableInventory, wanted: MismatchOptions['wanted']): Generator<Mismatch> {
  const { layout } = inventory;
  const seen = new PackedMap([]);
  for (const partition of inventory.partitions('needing care')) {
    const { id } = partition;
    const before = seen.size;
    if (!id) yield { folders: [], partitions: [toClaim(inventory, partition)] };
    else if (seen.add(identityKey(layout, id)) > before) {
      const listedAlready = inventory.unreadSpellings(id).length > 0 && wanted(partitionPeriod(layout, id));
      if (!listedAlready) yield gather(inventory, id, []);
    }
  }
}

/** Whether the plan has to weigh a folder's files against another's. */
const isContested = ({ folders, partitions }: Mismatch): boolean =>
  folders.length > 0 && (folders.length + partitions.length > 1 || folders.some(({ nested }) => nested));

async function fillFolders(
  inventory: TableInventory,
  folders: UnreadFolder[],
  need: 'any-data' | 'all',
): Promise<void> {
  const paths = folders.map(({ path }) => path);
  const partlyRead = paths.filter((path) => inventory.holdsInner(path));
  const [plain, unread] = await Promise.all([
    readContents(inventory, paths, need),
    summariseFolders(inventory.listing, partlyRead, { counts: (key) => !inventory.outerReader(key) }),
  ]);
  for (const folder of folders) {
    const contents = unread.get(folder.path) ?? plain.get(folder.path) ?? folder.contents;
    if (contents instanceof Error) throw contents;
    folder.contents = contents;
  }
}

async function fillClaims(inventory: TableInventory, mismatches: Mismatch[], need: 'existence' | 'all'): Promise<void> {
  const claims = mismatches.flatMap(({ partitions }) => partitions);
  const paths = claims.map(({ path }) => path);
  const contents = await readContents(inventory, paths, need);
  for (const claim of claims) claim.holds = contents.get(claim.path);
}

/** Everything that the plan has to decide on, in chunks, with whatever it needs to know already listed. */
export async function* findMismatches(inventory: TableInventory, options: MismatchOptions): AsyncGenerator<Mismatch[]> {
  for (const batch of batched(listMismatches(inventory, options), PATHS_PER_CHUNK)) {
    const contested = batch.filter(isContested);
    const plain = batch.filter((mismatch) => !isContested(mismatch));
    const foldersIn = (mismatches: Mismatch[]): UnreadFolder[] => mismatches.flatMap(({ folders }) => folders);
    await Promise.all([
      fillFolders(inventory, foldersIn(contested), 'all'),
      fillFolders(inventory, options.countData || inventory.listing.hasPatterns ? foldersIn(plain) : [], 'any-data'),
      fillClaims(inventory, contested, 'all'),
      fillClaims(inventory, plain, 'existence'),
    ]);
    yield batch;
  }
}

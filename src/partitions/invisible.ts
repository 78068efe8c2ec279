import pMap from 'p-map';
import type { Listing } from '../inventory/listing.ts';
import { isDataFile } from '../layout/hive.ts';
import type { Layout } from '../layout/layout.ts';
import { isAwsLogFolder } from '../layout/learn/folder-values.ts';
import { splitFolder } from '../layout/partition-id.ts';
import { Tally } from '../text.ts';
import type { Registered } from './registered.ts';

const MAX_FOLDERS_OPENED = 200;
const LIST_CONCURRENCY = 16;

/** AWS delivers digests, test files and other services' logs beside a log table's own folders. */
function isOtherAwsLog({ levels }: Layout, path: string): boolean {
  const depth = splitFolder(path).length - Number(path.endsWith('/'));
  const [token, ...more] = levels[depth]?.tokens ?? [];
  return typeof token === 'string' && more.length === 0 && isAwsLogFolder(token) && !token.startsWith('o-');
}

/** Of these files and folders, the ones with data that no partition reads. An empty folder hides nothing. */
export async function findInvisible(
  { layout, listing, registered }: { layout: Layout; listing: Listing; registered: Registered },
  paths: Iterable<string>,
): Promise<Tally> {
  const invisible = new Tally();
  const suspects = [...paths].filter((path) => !registered.reads(path) && !isOtherAwsLog(layout, path)).sort();
  const hidesData = async (under: string): Promise<boolean> => {
    for await (const { files } of listing.pages({ under })) {
      if (files.some(({ key, size }) => isDataFile({ key: key.slice(under.length), size }) && !registered.reads(key)))
        return true;
    }
    return false;
  };
  await pMap(
    suspects,
    async (path, index) => {
      const presumed = index >= MAX_FOLDERS_OPENED && invisible.count > 0;
      if (!path.endsWith('/') || presumed || (await hidesData(path))) invisible.add(path);
    },
    { concurrency: LIST_CONCURRENCY },
  );
  return invisible;
}

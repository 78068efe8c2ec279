import { Withdrawn } from '../aws/aws.ts';
import { type ListPage, listPage, pastFolder, type S3File, type S3Folder } from '../aws/s3.ts';
import { spread } from '../collections.ts';
import { guessCut, isWithin, type KeyRange, MAX_CHILDREN_PER_PAGE_TO_LIST } from '../inventory/key-range.ts';
import { isDataFile } from '../layout/hive.ts';
import { splitFolder } from '../layout/partition-id.ts';
import type { Context } from '../run/context.ts';

// Listing a level to split it wastes calls on a short range, so a range has to prove long first.
const PAGES_BEFORE_SPLIT = 3;
const CUTS_PER_SPLIT = 4;
const MAX_RANGES = 24;
const DOT_OF_HUDI_LOG = /^\.(?=.+\.log\.\d)/;

/** By folder, as `folderUrl` spells it, the time of the newest data file directly in it. */
export type Landings = Map<string, number>;

/** Whether a data file in the folder at `url` counts. Its key is only its name. */
export type FileFilter = (file: S3File, url: string) => boolean;

/** One spelling for a folder, whatever its scheme and slashes. */
export const folderUrl = ({ bucket, prefix }: S3Folder): string => `s3://${`${bucket}/${prefix}`.replace(/\/+/g, '/')}`;

export interface ListingOptions {
  counts?: FileFilter;
  /** Hudi's log files count, although their names are hidden. */
  hudiLogs?: boolean;
  /** The first page of a flat listing, if the caller has it. */
  first?: ListPage;
}

/** Lists every file under a folder, long stretches side by side, and keeps one time for each folder. */
export async function listLandings(
  { aws, stopping }: Context,
  root: S3Folder,
  { counts, hudiLogs, first }: ListingOptions,
): Promise<Landings> {
  const landings: Landings = new Map();
  let [ranges, failed] = [1, false];

  function record(file: S3File): void {
    const end = file.key.lastIndexOf('/') + 1;
    const name = file.key.slice(end);
    const named = { ...file, key: hudiLogs ? name.replace(DOT_OF_HUDI_LOG, '') : name };
    if (!named.key || !isDataFile(named)) return;
    const url = folderUrl({ bucket: root.bucket, prefix: root.prefix + file.key.slice(0, end) });
    const { modified } = file;
    if (modified > (landings.get(url) ?? -Infinity) && (counts?.(named, url) ?? true)) landings.set(url, modified);
  }

  /** The starts of some later folders in the range, from the outermost level that has any. `page` precedes it. */
  async function cutsIn({ after, until }: KeyRange, page: S3File[], mayList: boolean): Promise<string[]> {
    let under = '';
    for (const name of splitFolder(after)) {
      const open = `${under}${name}/`;
      const entered = new Set(page.map(({ key }) => key.slice(0, key.indexOf('/', under.length)))).size - 1;
      if (entered > MAX_CHILDREN_PER_PAGE_TO_LIST)
        return [guessCut(under, page[0]?.key ?? '', { after, until }) ?? []].flat();
      if (mayList && isWithin(pastFolder(open), until)) {
        const { folders } = await listPage(aws, root, { under, after: pastFolder(open), delimited: true });
        const cuts = folders.filter((folder) => isWithin(folder, until) && folder !== until);
        if (cuts.length > 0) {
          if (entered === 0) return spread(cuts, CUTS_PER_SPLIT);
          const pieces = Math.min(CUTS_PER_SPLIT, Math.floor(cuts.length / entered / PAGES_BEFORE_SPLIT));
          return pieces > 1 ? spread(cuts, pieces).slice(1) : [];
        }
      }
      under = open;
    }
    return [];
  }

  async function list({ after, until }: KeyRange, given?: ListPage): Promise<void> {
    for (let pages = 1; !failed; pages++) {
      if (stopping()) throw new Withdrawn();
      const { files, truncated } = (pages === 1 && given) || (await listPage(aws, root, { after }));
      for (const file of files) record(file);
      after = files.at(-1)?.key ?? after;
      if (!truncated || !isWithin(after, until)) break;
      const cuts = ranges < MAX_RANGES ? await cutsIn({ after, until }, files, pages % PAGES_BEFORE_SPLIT === 0) : [];
      if (cuts.length === 0) continue;
      ranges += cuts.length;
      await Promise.all([after, ...cuts].map((start, at) => list({ after: start, until: cuts[at] ?? until })));
      return;
    }
    ranges--;
  }

  try {
    await list({ after: '' }, first);
    return landings;
  } catch (error) {
    failed = true;
    throw error;
  }
}

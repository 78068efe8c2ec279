import { isHiddenName, splitSegment } from '../layout/hive.ts';
import { folderIn, type Location, parseLocation } from '../tables/table.ts';
import type { Listing } from './listing.ts';

// A path is relative to the table's location where it lies inside. Otherwise it is an s3:// URL in one spelling, or
// a location that is not in S3 at all, behind a prefix that no relative path can have.
const NOT_IN_S3 = 'other://';

export const isInTable = (path: string): boolean => !path.startsWith('s3://') && isInS3(path);

export const isInS3 = (path: string): boolean => !path.startsWith(NOT_IN_S3);

const tableUrl = ({ location }: Listing): string => `s3://${location.bucket}/${location.prefix}`;

export const isAboveTable = (listing: Listing, path: string): boolean =>
  !isInTable(path) && tableUrl(listing).startsWith(path);

export function pathOfLocation(root: Location, location: string): string {
  if (location.startsWith(root.url) && !location.includes('//', root.url.length - 1)) {
    const folder = location.slice(root.url.length);
    return folder === '' || folder.endsWith('/') ? folder : `${folder}/`;
  }
  const parsed = parseLocation(location);
  if (!parsed) return NOT_IN_S3 + location;
  return folderIn(root, location) ?? `s3://${parsed.bucket}/${parsed.prefix}`;
}

/** The folders from which an engine would reach a file or folder, nearest first. It does not enter a hidden one. */
export function* foldersAbove(listing: Listing, path: string): Generator<string> {
  if (!isInS3(path)) return;
  const inside = isInTable(path);
  const floor = inside ? 0 : path.indexOf('/', 's3://'.length) + 1;
  for (let end = path.length; end > floor; ) {
    const start = end > 1 ? path.lastIndexOf('/', end - 2) + 1 : 0;
    const name = path.slice(start, end);
    if (isHiddenName(name) && splitSegment(name).name === undefined) return;
    yield path.slice(0, start);
    end = start;
  }
  if (inside) yield* foldersAbove(listing, tableUrl(listing));
}

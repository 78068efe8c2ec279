import type { Partition } from '@aws-sdk/client-glue';
import type { Aws } from '../aws/aws.ts';
import { type FirstPage, type ReadOptions, readFirstPage } from '../aws/glue-partition-reads.ts';
import { spread } from '../collections.ts';
import type { Layout } from '../layout/layout.ts';
import { projectedSample } from '../layout/learn/assumed.ts';
import type { FolderEvidence } from '../layout/learn/folder-values.ts';
import { type Learnt, learnLayout, UnclearLayout } from '../layout/learn/learn.ts';
import type { Period } from '../layout/period.ts';
import { layoutFromTemplate } from '../layout/template.ts';
import { folderIn, type Table, tableLocation } from '../tables/table.ts';
import { Listing } from './listing.ts';
import { foldersOfPage, sampleFolders } from './sample.ts';

const PARTITIONS_READ = 300;

export const NO_FOLDERS: FolderEvidence = { followed: [], passed: [] };

/** The layout from the config if it has one, else from this evidence. */
export function layoutFrom(table: Table, partitions: Partition[], folders: FolderEvidence): Learnt {
  const { name, keys, parameters, settings } = table;
  if (settings.layout) return { layout: layoutFromTemplate(keys, settings.layout), unsettled: false };
  const location = tableLocation(table);
  return learnLayout({
    name,
    keys,
    folders,
    projected: projectedSample(keys, parameters, (text) => folderIn(location, text)),
    partitions: spread(partitions, PARTITIONS_READ).map(({ Values = [], StorageDescriptor }) => ({
      values: Values,
      folder: folderIn(location, StorageDescriptor?.Location),
    })),
  });
}

/** As `layoutFrom`, but undefined where more evidence might still make the layout clear. */
export function tentativeLayout(...evidence: Parameters<typeof layoutFrom>): Learnt | undefined {
  try {
    return layoutFrom(...evidence);
  } catch (error) {
    if (error instanceof UnclearLayout) return undefined;
    throw error;
  }
}

export interface Discovery {
  layout: Layout;
  listing: Listing;
  /** Hand this to `readPartitions` to go on through the catalog. */
  firstPage: FirstPage;
}

export interface DiscoveryOptions extends ReadOptions {
  /** A date that the caller cares about; folders are sampled near it. */
  near: Period;
  /** A scan of the whole table follows, so its first page is evidence that costs nothing. */
  wholeTable?: boolean;
}

const hasFixedFolder = ({ levels }: Layout): boolean => levels.some(({ captures }) => captures.length === 0);

/** Learns a table's layout from a page of its catalog and as little of S3 as it takes. */
export async function discoverLayout(aws: Aws, table: Table, options: DiscoveryOptions): Promise<Discovery> {
  const listing = new Listing(aws, table);
  const [firstPage, flatPage] = await Promise.all([
    readFirstPage(aws, table, options),
    options.wholeTable ? listing.keptPage({}) : undefined,
  ]);
  const { partitions } = firstPage;
  const folders = flatPage ? foldersOfPage(listing, flatPage) : NO_FOLDERS;
  if (table.settings.layout || (flatPage && !flatPage.truncated)) {
    return { layout: layoutFrom(table, partitions, folders).layout, listing, firstPage };
  }
  const quick = tentativeLayout(table, partitions, folders);
  const fromCatalog = partitions.length > 2 && quick?.unsettled === false;
  // One page may show only one of several branches, which would then pass for a fixed folder.
  const fromPage = folders.followed.length > 0 && quick && !hasFixedFolder(quick.layout);
  if (quick && (fromCatalog || fromPage)) return { layout: quick.layout, listing, firstPage };
  const sampled = await sampleFolders(table, listing, options.near);
  return { layout: layoutFrom(table, partitions, sampled).layout, listing, firstPage };
}

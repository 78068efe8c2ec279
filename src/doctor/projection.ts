import pMap from 'p-map';
import type { Inventory } from '../partitions/inventory.ts';
import { projectionInForce } from '../projection/evaluate.ts';
import { checkProjection } from '../projection/findings.ts';
import type { Context } from '../run/context.ts';
import type { Finding } from '../run/finding.ts';
import { checkDeadline } from '../run/restart.ts';
import { isProjected } from '../tables/kind.ts';
import { folderIn, parseLocation, type Table, tableLocation } from '../tables/table.ts';
import { dataFiles } from './parquet.ts';

const MAX_FOLDERS_OPENED = 200;
const LIST_CONCURRENCY = 16;

/** Tells whether a projection in force reads a folder of the table. Undefined without one that can be evaluated. */
export function reachOf(table: Table, now: Date): ((folder: string) => boolean) | undefined {
  const [projection, { url }] = [projectionInForce(table, now), tableLocation(table)];
  return projection && ((folder) => projection.reach(url + folder).miss === undefined);
}

/** What is wrong with a table's projection. A folder that it misses counts only if there is data in it. */
export async function projectionFindings(context: Context, table: Table, inventory: Inventory): Promise<Finding[]> {
  const { aws, now } = context;
  const { layout, listing, entries, folders } = inventory;
  const check = checkProjection(table, { now, layout });
  const reaches = reachOf(table, now);
  if (!reaches) return check.findings();
  for (const { values, location, holds } of entries)
    if (holds === 'objects') check.addPartition({ Values: values, StorageDescriptor: { Location: location } });

  let anyData = false;
  const hasData = async (folder: string): Promise<boolean> => {
    const location = parseLocation(listing.location.url + folder);
    for await (const files of location ? dataFiles(aws, location) : []) if (files.length > 0) return true;
    return false;
  };
  await pMap(
    [...folders].filter((folder) => !reaches(folder)).sort(),
    async (folder, index) => {
      const many = index >= MAX_FOLDERS_OPENED;
      if (many) checkDeadline(context);
      if (!(many && anyData) && !(await hasData(folder))) return;
      anyData = true;
      check.addFolder(folder);
    },
    { concurrency: LIST_CONCURRENCY },
  );
  return check.findings();
}

/** Only the table's own location is scanned, which a template is free to leave. */
export function projectionNotes(table: Table): string[] {
  const template = table.parameters['storage.location.template'];
  if (!isProjected(table) || !template || folderIn(tableLocation(table), template) !== undefined) return [];
  return [`The folders under ${template} were not checked, as they lie outside the table's location.`];
}

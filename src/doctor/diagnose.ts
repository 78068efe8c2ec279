import type { Layout } from '../layout/layout.ts';
import { UnclearLayout } from '../layout/learn/learn.ts';
import { partitionPeriod, readFolder } from '../layout/partition-id.ts';
import { periodOfValues } from '../partitions/age.ts';
import { type Entry, type Inventory, takeInventory } from '../partitions/inventory.ts';
import type { Found } from '../partitions/registration.ts';
import { checkProjection } from '../projection/findings.ts';
import type { Context } from '../run/context.ts';
import type { Finding } from '../run/finding.ts';
import { type Field, storageFormat } from '../tables/format.ts';
import { isProjected, skipReason, tableKind } from '../tables/kind.ts';
import { type Location, parseLocation, type Table, tableLocation } from '../tables/table.ts';
import { checkFileColumns, MAX_FOLDERS_OPENED } from './file-columns.ts';
import type { Diagnosis } from './finding.ts';
import { checkFolders } from './folders.ts';
import { checkLocations } from './locations.ts';
import { PartitionSchemas } from './partition-schemas.ts';
import { projectionFindings, projectionNotes, reachOf } from './projection.ts';

// A projection finds no rows in such folders either, and reads every file in the table's format.
const AFFECT_PROJECTION = ['unexplained-folders', 'empty-partitions', 'partition-formats'];

/** What `--fix` can go by. */
export interface Fixes {
  /** Columns to append to the table. */
  columns: Field[];
  folders?: { layout: Layout; missing: Found[] };
  /** The partitions whose columns differ from the table's, or will once it has gained these. */
  partitions: Entry[];
}

export interface Examination extends Diagnosis {
  fixes: Fixes;
}

const NO_FIXES: Fixes = { columns: [], partitions: [] };

/** Why there is nothing for doctor to look at, if so. Without partitions, Parquet columns are still worth a look. */
export const reasonNotToExamine = (table: Table): string | undefined =>
  tableKind(table) === 'unpartitioned' && storageFormat(table).kind === 'parquet' ? undefined : skipReason(table);

/** The locations that hold the table's Parquet files: by period, or else by when they were registered. */
function newestFolders(table: Table, inventory: Inventory, schemas: PartitionSchemas): Location[] {
  if (storageFormat(table).kind !== 'parquet') return [];
  const { layout, listing, entries, folders } = inventory;
  const newest: { rank: number; location: string }[] = [];
  const trim = () =>
    newest.sort((a, b) => b.rank - a.rank || (a.location < b.location ? 1 : -1)).splice(MAX_FOLDERS_OPENED);
  const offer = (rank: number | undefined, location: string): void => {
    if (newest.push({ rank: rank ?? 0, location }) > 16 * MAX_FOLDERS_OPENED) trim();
  };
  const unregistered = new Set(folders);
  for (const entry of isProjected(table) ? [] : entries) {
    const { values, created, location, folder = '', holds } = entry;
    unregistered.delete(folder);
    if (holds === 'objects' && !schemas.notParquet.has(entry))
      offer(layout.unit ? periodOfValues(layout, values) : created, location);
  }
  for (const folder of unregistered) {
    const place = readFolder(layout, folder);
    offer(
      layout.unit ? place && partitionPeriod(layout, place) : Number.MAX_SAFE_INTEGER,
      listing.location.url + folder,
    );
  }
  trim();
  return newest.flatMap(({ location }) => parseLocation(location) ?? []);
}

/** Athena ignores a projected table's catalog partitions. Only Spark, Redshift Spectrum and Glue jobs use them. */
const forOtherReaders = (finding: Finding): Finding => ({
  ...finding,
  problem: `${finding.problem.slice(0, -1)}; Athena uses the projection, so only other readers are affected.`,
  hidesData: false,
});

async function examinePartitioned(context: Context, table: Table): Promise<Examination> {
  const schemas = new PartitionSchemas(table);
  const inventory = await takeInventory(context, table, (partition, entry) => schemas.add(partition, entry));
  const { layout, entries } = inventory;
  const projected = isProjected(table);
  const usesCatalog = !projected || (entries.length > 0 && table.settings.projection?.keepPartitions !== false);
  const reaches = reachOf(table, context.now);
  const strays = new Set([...inventory.strays].filter((path) => !reaches?.(path)));
  const [columns, folders, projection] = await Promise.all([
    checkFileColumns(context.aws, table, newestFolders(table, inventory, schemas), (field) =>
      schemas.objectionTo(field),
    ),
    checkFolders(context, table, { ...inventory, strays, ...(!usesCatalog && { folders: new Set() }) }),
    projectionFindings(context, table, inventory),
  ]);
  const locations = checkLocations(table, inventory);
  const inCatalog = [...folders.findings, ...locations.findings, ...schemas.findings()];
  const weighed = (finding: Finding): Finding =>
    projected && !AFFECT_PROJECTION.includes(finding.kind) ? forOtherReaders(finding) : finding;
  return {
    findings: [...projection, ...inCatalog.map(weighed), ...columns.findings],
    notes: [...projectionNotes(table), ...folders.notes, ...locations.notes, ...columns.notes],
    fixes: {
      columns: columns.appendable,
      folders: { layout, missing: folders.missing },
      partitions: columns.appendable.length > 0 ? entries : schemas.drifted,
    },
  };
}

/** Compares a table's catalog entries, files and projection. It writes nothing, and throws if it could not look. */
export async function diagnose(context: Context, table: Table): Promise<Examination> {
  const reason = reasonNotToExamine(table);
  if (reason) return { findings: [], notes: [reason], fixes: NO_FIXES };
  if (table.keys.length === 0) {
    const { appendable, ...diagnosis } = await checkFileColumns(context.aws, table, [tableLocation(table)]);
    return { ...diagnosis, fixes: { ...NO_FIXES, columns: appendable } };
  }
  try {
    const examination = await examinePartitioned(context, table);
    examination.findings.sort((a, b) => Number(b.hidesData) - Number(a.hidesData));
    return examination;
  } catch (error) {
    if (!(error instanceof UnclearLayout)) throw error;
    const problem = 'Its folders could not be compared with its partitions.';
    const unclear = { kind: 'unclear-layout', problem, count: 1, examples: [], mend: error.message, hidesData: true };
    return { findings: [...checkProjection(table, context).findings(), unclear], notes: [], fixes: NO_FIXES };
  }
}

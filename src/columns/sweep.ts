import type { Aws } from '../aws/aws.ts';
import { batched } from '../collections.ts';
import type { TableInventory } from '../inventory/inventory.ts';
import { compareFile } from '../schema/differences.ts';
import type { FileSample } from '../schema/formats/file-sample.ts';
import { explainIncomparable, type TableReading, tableReading } from '../schema/table-reading.ts';
import { FileReader } from './files.ts';
import { listFolders, type Selection } from './select.ts';

const FOLDERS_PER_BATCH = 200;
const MAX_SUSPECTS = 200;

/** Equal for files that differ from the table in the same way. */
function describeShape(sample: FileSample, reading: TableReading): string {
  if (sample.problem || sample.format !== reading.kind) return sample.key;
  const differences = compareFile(sample, reading).map(({ kind, path, written }) => [
    kind,
    path,
    kind === 'conflicting' || written,
  ]);
  const names = reading.dialect
    ? reading.dialect.skipLines > 0 && sample.header?.names
    : sample.columns.map(({ name }) => name);
  return JSON.stringify([differences, !reading.byName && names]);
}

/** Reads a file of every folder, and keeps one of each shape for the check itself. */
export async function sweepFolders(aws: Aws, inventory: TableInventory, selection: Selection): Promise<void> {
  const { table } = inventory;
  if (table.settings.schema === 'off' || explainIncomparable(table)) return;
  const reading = tableReading(table);
  const shapes = new Set<string>();
  selection.suspects ??= [];
  for (const folders of batched(listFolders(inventory), FOLDERS_PER_BATCH)) {
    const files = await new FileReader(aws, table, reading).read(folders, { end: 'newest', count: 1, pages: 1 });
    selection.swept = (selection.swept ?? 0) + files.length;
    for (const { folder, sample } of files) {
      const shape = describeShape(sample, reading);
      if (shapes.has(shape) || selection.suspects.length === MAX_SUSPECTS) continue;
      shapes.add(shape);
      selection.suspects.push(folder);
    }
  }
}

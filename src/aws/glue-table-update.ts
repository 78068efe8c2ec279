import { type Table, type TableInput, UpdateTableCommand } from '@aws-sdk/client-glue';
import { type Aws, backOff } from './aws.ts';
import { hasCode } from './failure.ts';
import { fullName, glue, type TableName } from './glue.ts';
import { getTable } from './glue-tables.ts';

const MAX_WRITES = 6;

// UpdateTable replaces the whole definition, and GetTable returns fields that it does not accept.
const INPUT_FIELDS = [
  'Description',
  'Owner',
  'LastAccessTime',
  'LastAnalyzedTime',
  'Retention',
  'StorageDescriptor',
  'PartitionKeys',
  'ViewOriginalText',
  'ViewExpandedText',
  'TableType',
  'Parameters',
] as const;

/** The fields to replace in a table as it is now, or undefined if it is already as wanted. It may throw to refuse. */
export type TableEdit = (current: Table) => Partial<TableInput> | undefined | Promise<Partial<TableInput> | undefined>;

function toTableInput(table: TableName, current: Table, changes: Partial<TableInput>): TableInput {
  const input: TableInput = {
    Name: table.name,
    ...Object.fromEntries(INPUT_FIELDS.map((field) => [field, current[field]])),
    ...changes,
  };
  // GetTable resolves a registry schema into columns; a descriptor carries one or the other.
  if (input.StorageDescriptor?.SchemaReference)
    input.StorageDescriptor = { ...input.StorageDescriptor, Columns: undefined };
  return input;
}

/**
 * Applies `edit` under a version guard, and reads back until `edit` finds nothing left to do. After a conflict it
 * is asked again about the newer definition.
 */
export async function editTable(
  aws: Aws,
  table: TableName & { definition: Table },
  edit: TableEdit,
): Promise<{ written: boolean; definition: Table }> {
  let { definition } = table;
  let written = false;
  for (let writes = 0; ; writes++) {
    const changes = await edit(definition);
    if (!changes) return { written, definition };
    if (writes === MAX_WRITES)
      throw new Error(`Something else keeps changing ${fullName(table)}, so the update did not hold.`);
    const input = {
      CatalogId: aws.catalogId,
      DatabaseName: table.database,
      TableInput: toTableInput(table, definition, changes),
      VersionId: definition.VersionId,
    };
    try {
      await aws.call(glue, { action: 'glue:UpdateTable', subject: fullName(table) }, (client, attempt) => {
        // If the first reply was lost, the conflict that follows is with this very update.
        written ||= attempt.repeated;
        return client.send(new UpdateTableCommand(input), attempt);
      });
      written = true;
    } catch (error) {
      if (!hasCode(error, 'ConcurrentModificationException')) throw error;
      await backOff(writes + 1);
    }
    definition = await getTable(aws, table);
  }
}

import { type Aws, Stopped } from '../aws/aws.ts';
import { AwsError, hasCode } from '../aws/failure.ts';
import type { S3File } from '../aws/s3.ts';
import { groupBy } from '../collections.ts';
import { errorMessage } from '../errors.ts';
import { type Observation, record, type Tallies } from '../run/findings.ts';
import { parquetReadsAs, unreadFields, widensByName } from '../schema/compare.ts';
import { type Field, normalColumns, UNKNOWN_TYPE } from '../schema/hive-type.ts';
import { storageFormat } from '../tables/format.ts';
import { folderIn, type Location, type Table, tableLocation } from '../tables/table.ts';
import { dataFiles, type FileField, readColumns } from './parquet.ts';

/** How many files are read in the newest folder with data, and in the ones before it. */
const FILES_BY_FOLDER = [4, 1, 1];
export const MAX_FOLDERS_OPENED = 60;
const MAX_PAGES_PER_FOLDER = 20;
const LONGEST_TYPE = 131_072;

export interface ColumnCheck {
  tallies: Tallies;
  unchecked: string[];
  /** The files' columns that it is safe to append to the table. */
  appendable: Field[];
}

interface FileColumn extends FileField {
  path: string;
  position: number;
}

const newestFirst = (a: S3File, b: S3File): number => b.modified - a.modified || (a.key < b.key ? 1 : -1);

async function newestIn(aws: Aws, folder: Location): Promise<S3File[]> {
  let newest: S3File[] = [];
  let pages = 0;
  for await (const files of dataFiles(aws, folder)) {
    newest = [...newest, ...files].sort(newestFirst).slice(0, FILES_BY_FOLDER[0]);
    if (++pages === MAX_PAGES_PER_FOLDER) break;
  }
  return newest;
}

async function newestFiles(aws: Aws, folders: Location[]): Promise<{ folder: Location; file: S3File }[]> {
  const waiting = folders.slice(0, MAX_FOLDERS_OPENED);
  const filled: { folder: Location; files: S3File[] }[] = [];
  while (filled.length < FILES_BY_FOLDER.length && waiting.length > 0) {
    const next = waiting.splice(0, FILES_BY_FOLDER.length - filled.length);
    const opened = await Promise.all(next.map(async (folder) => ({ folder, files: await newestIn(aws, folder) })));
    filled.push(...opened.filter(({ files }) => files.length > 0));
  }
  return filled.flatMap(({ folder, files }, at) =>
    files.slice(0, FILES_BY_FOLDER[at]).map((file) => ({ folder, file })),
  );
}

/** Why no column can be appended to this table. */
export function objectionToAppending(table: Table): string | undefined {
  const { kind, byName } = storageFormat(table);
  if (kind !== 'parquet' || !byName) return 'the table is read by position';
  if (table.definition.StorageDescriptor?.SchemaReference) return "the table's schema is in a registry";
  const sparkSchema = Object.keys(table.parameters).some((key) => key.startsWith('spark.sql.sources.schema'));
  return sparkSchema ? "Spark keeps its own copy of the table's schema" : undefined;
}

/** The one type that reads a new column in every file in full, or why there is none. */
function settleType(observed: FileColumn[]): { type: string; objection?: string } {
  const typed = observed.filter(({ type }) => type !== UNKNOWN_TYPE);
  const covers = ({ type }: Field): boolean =>
    typed.every((other) => widensByName(other.type, type) && unreadFields('', other.type, type).length === 0);
  const widest = typed.find(covers);
  const type = (widest ?? typed[0])?.type ?? UNKNOWN_TYPE;
  if (typed.length > 0 && !widest) return { type, objection: 'the files disagree on its type' };
  if (new Set(observed.map(({ path }) => path)).size < observed.length)
    return { type, objection: 'a file has it twice, in different letter case' };
  const spellable = widest?.spellable && type.length <= LONGEST_TYPE;
  return { type, objection: spellable ? undefined : 'Hive cannot spell its name or type' };
}

const describeColumn = (name: string, type: string): string => `${name} ${type.slice(0, 60)}`;

/** What the files' types for a column mean, where the table has it. */
function compareTypes({ name, type: wanted }: Field, seen: FileColumn[]): Observation[] {
  const conflict = seen.find(({ type }) => !parquetReadsAs(type, wanted));
  const narrower = seen.find(({ type }) => type !== wanted && /^(\w*int|float|decimal.*)$/.test(type));
  const unread = [...new Set(seen.flatMap(({ type }) => unreadFields(name, type, wanted)))];
  const found = unread.map(
    (path): Observation => ({ kind: 'unappendable-columns', example: `${path} (a field of a struct)` }),
  );
  if (conflict) {
    const example = `${describeColumn(name, conflict.type)} in ${conflict.path}, not ${wanted.slice(0, 60)}`;
    found.push({ kind: 'column-types', example });
  } else if (narrower)
    found.push({ kind: 'read-rightly', example: `${describeColumn(name, narrower.type)} as ${wanted}` });
  return found;
}

type Objector = (field: Field) => string | undefined;

function compare(
  table: Table,
  inFiles: FileColumn[],
  objectionTo: Objector,
  { tallies, appendable }: ColumnCheck,
): void {
  const columns = normalColumns(table.definition.StorageDescriptor?.Columns);
  const byName = storageFormat(table).byName && new Map(columns.map((column) => [column.name, column]));
  const columnFor = ({ name, position }: FileColumn) => (byName ? byName.get(name) : columns[position]);
  const addNew = (name: string, seen: FileColumn[]): void => {
    const { type, objection: own } = settleType(seen);
    const objection = objectionToAppending(table) ?? own ?? objectionTo({ name, type });
    const example = describeColumn(name, type);
    if (objection) record(tallies, { kind: 'unappendable-columns', example: `${example} (${objection})` });
    else {
      record(tallies, { kind: 'new-columns', example, fixable: true });
      appendable.push({ name, type });
    }
  };
  // Some writers repeat the partition keys inside the files.
  const keys = new Set(table.keys.map(({ name }) => name.toLowerCase()));
  for (const [name, seen] of groupBy(inFiles, (each) => columnFor(each)?.name ?? each.name)) {
    const column = seen[0] && columnFor(seen[0]);
    if (keys.has(name)) continue;
    if (!column) addNew(name, seen);
    for (const observation of column ? compareTypes(column, seen) : []) record(tallies, observation);
  }
}

/** A footer that cannot be read is a finding, unless the failure is one of the run's. */
function explainUnreadable(path: string, error: unknown): Observation | undefined {
  if (error instanceof Stopped) throw error;
  if (!(error instanceof AwsError)) return { kind: 'unreadable-files', example: `${path} (${errorMessage(error)})` };
  // Compaction may have removed it since it was listed.
  if (hasCode(error, 'NoSuchKey')) return undefined;
  if (!error.denied && !hasCode(error, 'InvalidObjectState')) throw error;
  return { kind: 'unreadable-files', example: `${path} (${error.code})`, detail: error.message };
}

/** Compares the footers of the newest Parquet files with the table. `folders` come newest first. */
export async function checkFileColumns(
  aws: Aws,
  table: Table,
  folders: Location[],
  objectionTo: Objector,
  check: ColumnCheck,
): Promise<void> {
  const skip = (why: string): void => void check.unchecked.push(`The columns in its files were not checked: ${why}.`);
  const { SchemaReference, Columns } = table.definition.StorageDescriptor ?? {};
  if (storageFormat(table).kind !== 'parquet') return skip('only Parquet footers are read');
  if (SchemaReference && !Columns?.length) return skip('Glue did not resolve its registry schema');
  const files = await newestFiles(aws, folders);
  if (files.length === 0) return skip('its newest folders hold no data file');

  const read = async ({ folder, file }: (typeof files)[number]): Promise<FileColumn[]> => {
    const path = (folderIn(tableLocation(table), folder.url) ?? folder.url) + file.key;
    try {
      return (await readColumns(aws, folder, file)).map((field, position) => ({ ...field, path, position }));
    } catch (error) {
      const observation = explainUnreadable(path, error);
      if (observation) record(check.tallies, observation);
      return [];
    }
  };
  compare(table, (await Promise.all(files.map(read))).flat(), objectionTo, check);
}

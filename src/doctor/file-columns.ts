import type { Aws } from '../aws/aws.ts';
import { AwsError, hasCode } from '../aws/failure.ts';
import type { S3File } from '../aws/s3.ts';
import { groupBy } from '../collections.ts';
import { errorMessage } from '../errors.ts';
import { describeTally } from '../run/note.ts';
import { parquetReadsAs, UNKNOWN_TYPE, unreadFields, widensByName } from '../tables/column-types.ts';
import { type Field, normalColumns, storageFormat } from '../tables/format.ts';
import { folderIn, type Location, type Table, tableLocation } from '../tables/table.ts';
import { Tally } from '../text.ts';
import { type Diagnosis, findingOf, fixCommand } from './finding.ts';
import { dataFiles, type FileField, readColumns } from './parquet.ts';

/** How many files are read in the newest folder with data, and in the ones before it. */
const FILES_BY_FOLDER = [4, 1, 1];
export const MAX_FOLDERS_OPENED = 60;
const MAX_PAGES_PER_FOLDER = 20;
const LONGEST_TYPE = 131_072;

export interface ColumnDiagnosis extends Diagnosis {
  /** The files' columns that it is safe to append to the table. */
  appendable: Field[];
}

interface Sighting extends FileField {
  path: string;
  position: number;
}

const newestFirst = (a: S3File, b: S3File): number => b.modified - a.modified || (a.key < b.key ? 1 : -1);

async function newestIn(aws: Aws, folder: Location): Promise<S3File[]> {
  let [newest, pages] = [[] as S3File[], 0];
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

/** The one type that reads every sighting of a new column in full, or why there is none. */
function settleType(observed: Sighting[]): { type: string; objection?: string } {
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

function compare(
  table: Table,
  observed: Sighting[],
  objectionTo: (field: Field) => string | undefined,
): ColumnDiagnosis {
  const columns = normalColumns(table.definition.StorageDescriptor?.Columns);
  const byName = storageFormat(table).byName && new Map(columns.map((column) => [column.name, column]));
  const columnFor = ({ name, position }: Sighting) => (byName ? byName.get(name) : columns[position]);
  // Some writers repeat the partition keys inside the files.
  const keys = new Set(table.keys.map(({ name }) => name.toLowerCase()));
  const [missing, unsafe, conflicts, widened] = [new Tally(), new Tally(), new Tally(), new Tally()];
  const appendable: Field[] = [];
  const described = (name: string, type: string): string => `${name} ${type.slice(0, 60)}`;

  for (const [name, seen] of groupBy(observed, (sighting) => columnFor(sighting)?.name ?? sighting.name)) {
    const column = seen[0] && columnFor(seen[0]);
    if (keys.has(name)) continue;
    if (!column) {
      const { type, objection: own } = settleType(seen);
      const objection = objectionToAppending(table) ?? own ?? objectionTo({ name, type });
      if (objection) unsafe.add(`${described(name, type)} (${objection})`);
      else {
        missing.add(described(name, type));
        appendable.push({ name, type });
      }
      continue;
    }
    const conflict = seen.find(({ type }) => !parquetReadsAs(type, column.type));
    const narrower = seen.find(({ type }) => type !== column.type && /^(\w*int|float|decimal.*)$/.test(type));
    if (conflict)
      conflicts.add(`${described(name, conflict.type)} in ${conflict.path}, not ${column.type.slice(0, 60)}`);
    else if (narrower) widened.add(`${described(name, narrower.type)} as ${column.type}`);
    for (const path of new Set(seen.flatMap(({ type }) => unreadFields(name, type, column.type))))
      unsafe.add(`${path} (a field of a struct)`);
  }
  const findings = [
    ...findingOf('new-columns', missing, {
      problem: ['column', 'in the newest files but not in the table'],
      mend: fixCommand(table),
    }),
    ...findingOf('unappendable-columns', unsafe, {
      problem: ['column', 'in the newest files but not in the table, and not safe to append unseen'],
      mend: `Change the table's schema where it is defined, then run ${fixCommand(table)} for its partitions.`,
    }),
    ...findingOf('column-types', conflicts, {
      problem: ['column', 'with another type in the newest files than in the table'],
      mend: "Rewrite the files with the table's type, or change the table's if all its files fit the new one.",
    }),
  ];
  return {
    findings,
    notes: describeTally(widened, 'column', 'with another type in the files, but read rightly'),
    appendable,
  };
}

/** Compares the footers of the newest Parquet files with the table. `folders` come newest first. */
export async function checkFileColumns(
  aws: Aws,
  table: Table,
  folders: Location[],
  objectionTo: (field: Field) => string | undefined = () => undefined,
): Promise<ColumnDiagnosis> {
  const unchecked = (why: string): ColumnDiagnosis => ({
    findings: [],
    notes: [`The columns in its files were not checked: ${why}.`],
    appendable: [],
  });
  const { SchemaReference, Columns } = table.definition.StorageDescriptor ?? {};
  if (storageFormat(table).kind !== 'parquet') return unchecked('only Parquet footers are read');
  if (SchemaReference && !Columns?.length) return unchecked('Glue did not resolve its registry schema');
  const files = await newestFiles(aws, folders);
  if (files.length === 0) return unchecked('its newest folders hold no data file');

  const unreadable = new Tally();
  let refusal: string | undefined;
  const observed = await Promise.all(
    files.map(async ({ folder, file }): Promise<Sighting[]> => {
      const path = (folderIn(tableLocation(table), folder.url) ?? folder.url) + file.key;
      try {
        return (await readColumns(aws, folder, file)).map((field, position) => ({ ...field, path, position }));
      } catch (error) {
        if (error instanceof AwsError) {
          // Compaction may have removed it since it was listed.
          if (hasCode(error, 'NoSuchKey')) return [];
          if (!error.denied && !hasCode(error, 'InvalidObjectState')) throw error;
          refusal ??= error.message;
        }
        unreadable.add(`${path} (${error instanceof AwsError ? error.code : errorMessage(error)})`);
        return [];
      }
    }),
  );
  const diagnosis = compare(table, observed.flat(), objectionTo);
  diagnosis.findings.push(
    ...findingOf('unreadable-files', unreadable, {
      problem: ['file', 'among the newest whose Parquet footer could not be read'],
      mend: refusal ?? 'Rewrite them as Parquet or move them out of the table, since they fail its queries.',
    }),
  );
  return diagnosis;
}

import type { Aws } from '../aws/aws.ts';
import { lookUpPartitions } from '../aws/glue-partition-reads.ts';
import { errorMessage } from '../errors.ts';
import type { TableInventory } from '../inventory/inventory.ts';
import { record, type Tallies } from '../run/findings.ts';
import { compareFile, needsFirstFile } from '../schema/differences.ts';
import { descriptorInspector } from '../schema/drift.ts';
import { explainIncomparable, type TableReading, tableReading } from '../schema/table-reading.ts';
import { tableKind } from '../tables/kind.ts';
import { parseLocation, type Table } from '../tables/table.ts';
import { findFirstFolder } from './bisect.ts';
import { FileReader, MAX_PAGES_PER_FOLDER, REFUSED, type ReadFile } from './files.ts';
import { objectionToChange, planLiteral } from './follow.ts';
import { objectionByPartitions, type PartitionColumns } from './partition-schemas.ts';
import { type Folder, oldestFirst, type Selection } from './select.ts';
import { type ColumnPlan, type Sighting, settleDifferences, type Verdict } from './settle.ts';
import { judgeFormat } from './unreadable.ts';

const FILES_IN_NEWEST_FOLDER = 4;
const MAX_BISECTIONS = 3;
const OWN_FORMAT = 'The columns of some files were not checked, as their partitions have a format of their own.';

/** How much of a table's data the check of its columns read. */
export interface Coverage {
  files: number;
  folders: number;
  /** The table's folders with data. */
  of: number;
}

export interface ColumnCheck {
  tallies: Tallies;
  unchecked: string[];
  notes: string[];
  plan: ColumnPlan;
  /** The tallies that remain once the plan is applied. */
  settled: Tallies;
  coverage?: Coverage;
  /** S3 would not give some of the files. */
  refused?: boolean;
}

export const noColumnCheck = (): ColumnCheck => ({
  tallies: {},
  unchecked: [],
  notes: [],
  settled: {},
  plan: { changes: [] },
});

export interface CheckOptions {
  /** Doctor always samples the table's history. Sync does only once the recent files differ. */
  thorough: boolean;
  /** What the partitions have, if their columns were read. */
  partitions?: PartitionColumns;
  /** The whole table, in which to search for the folder where a fault began. */
  inventory?: TableInventory;
}

interface Judgement {
  tallies: Tallies;
  unchecked: string[];
  verdicts: Verdict[];
}

const distinct = <Item>(items: Item[], key: (item: Item) => string): Item[] => [
  ...new Map(items.map((item) => [key(item), item])).values(),
];
const isFinding = ({ observation }: Verdict): boolean =>
  !['read-rightly', 'retired-columns'].includes(observation.kind);
const hasFindings = ({ tallies, verdicts }: Judgement): boolean =>
  Object.keys(tallies).length > 0 || verdicts.some(isFinding);

/** Compares the columns in some of a table's files with the table's. */
class ColumnChecker {
  readonly #reading: TableReading;
  readonly #reader: FileReader;
  readonly #recent = new Set<string>();

  constructor(
    readonly aws: Aws,
    readonly table: Table,
    readonly selection: Selection,
    readonly options: CheckOptions,
  ) {
    this.#reading = tableReading(table);
    this.#reader = new FileReader(aws, table, this.#reading);
  }

  async check(check: ColumnCheck): Promise<void> {
    let files = this.options.thorough ? undefined : await this.#readRecent();
    let judgement = files && this.#judge(files);
    const isSuspect = !judgement || hasFindings(judgement);
    if (!files || isSuspect) files = await this.#readHistory();
    const comparable = await this.#checkPartitions(files, check.tallies);
    if (!judgement || isSuspect) judgement = this.#judge(comparable);

    try {
      check.plan.literal = await planLiteral(this.table, judgement.verdicts, comparable);
    } catch (error) {
      judgement = this.#judge(comparable, errorMessage(error).replace(/\.$/, ''));
    }
    Object.assign(check.tallies, judgement.tallies);
    await this.#recordVerdicts(judgement.verdicts, comparable, check);
    check.refused = this.#reader.gaps.has(REFUSED);
    check.coverage = this.#measure(files);
    check.unchecked.push(...judgement.unchecked, ...this.#reader.gaps.keys());
    check.notes.push(...judgement.unchecked, ...this.#reader.gaps.values());
  }

  #read(folders: Folder[], end: 'newest' | 'oldest', count = 1): Promise<ReadFile[]> {
    // All the files of a dated folder are about as new, and in any other the newest may be on any page.
    const isDated = this.selection.dated || end === 'oldest';
    return this.#reader.read(folders, { end, count, pages: isDated ? 1 : MAX_PAGES_PER_FOLDER });
  }

  #inOrder(older: ReadFile[], recent: ReadFile[]): ReadFile[] {
    for (const { sample } of recent) this.#recent.add(sample.key);
    return distinct([...older, ...recent], ({ sample }) => sample.key).sort((a, b) => oldestFirst(a.folder, b.folder));
  }

  async #readRecent(): Promise<ReadFile[]> {
    const { current, late, newest, history } = this.selection;
    const recent = await this.#read(
      distinct([...current, ...late, ...newest.slice(0, 1)], ({ path }) => path),
      'newest',
    );
    const needsFirst = recent.some(({ sample }) => needsFirstFile(sample, this.#reading));
    return this.#inOrder(needsFirst ? await this.#read(history.slice(0, 1), 'oldest') : [], recent);
  }

  async #readHistory(): Promise<ReadFile[]> {
    const { current, late, newest, history, suspects = [] } = this.selection;
    const [first, older, latest, recent] = await Promise.all([
      this.#read(history.slice(0, 1), 'oldest'),
      this.#reader.read([...history.slice(1), ...suspects], { end: 'newest', count: 1, pages: 1 }),
      this.#read(newest.slice(0, 1), 'newest', FILES_IN_NEWEST_FOLDER),
      this.#read(
        distinct([...current, ...late, ...newest.slice(1)], ({ path }) => path),
        'newest',
      ),
    ]);
    return this.#inOrder([...first, ...older], [...latest, ...recent]);
  }

  #judge(files: ReadFile[], objection?: string): Judgement {
    const { table, options } = this;
    const judgement: Judgement = { tallies: {}, unchecked: [], verdicts: [] };
    const samples = files
      .map(({ sample }) => sample)
      .filter((sample) => judgeFormat(table, this.#reading, sample, options.thorough, judgement));
    const sightings = samples.flatMap((sample) =>
      compareFile(sample, this.#reading, samples[0]).map(
        (difference): Sighting => ({ ...difference, key: sample.key, recent: this.#recent.has(sample.key) }),
      ),
    );
    judgement.verdicts = settleDifferences(
      sightings,
      this.#reading,
      (change) =>
        objection ??
        objectionToChange(table, change) ??
        (options.partitions && objectionByPartitions(options.partitions, change, this.#reading)),
    );
    return judgement;
  }

  /**
   * Queries read a file as its partition says. Leaves out the files of partitions with a format of their own, and
   * finds text partitions that a change to the table has left behind. It asks Glue only where there is reason to.
   */
  async #checkPartitions(files: ReadFile[], tallies: Tallies): Promise<ReadFile[]> {
    const { UpdateTime, VersionId = '0' } = this.table.definition;
    const changedAt = this.#reading.text && !this.options.partitions && VersionId !== '0' ? Number(UpdateTime) : 0;
    const isDoubtful = ({ folder, sample }: ReadFile): boolean =>
      (folder.partition?.created ?? Infinity) <= changedAt || hasFindings(this.#judge([{ folder, sample }]));
    const doubtful = files.filter((file) => file.folder.partition && isDoubtful(file));
    const wanted = distinct(
      doubtful.map(({ folder }) => folder.partition?.values ?? []),
      String,
    );
    const inspect = descriptorInspector(this.table);
    const foreign = new Set<string>();
    for (const partition of await lookUpPartitions(this.aws, this.table, wanted)) {
      const drift = inspect(partition);
      const example = `${parseLocation(partition.StorageDescriptor?.Location)?.url} (${drift?.conflict})`;
      if (drift?.formatDifference) foreign.add(String(partition.Values));
      else if (drift?.conflict && changedAt) record(tallies, { kind: 'mismatched-partitions', example });
    }
    if (foreign.size > 0) this.#reader.gaps.set(OWN_FORMAT, OWN_FORMAT);
    return files.filter(({ folder }) => !foreign.has(String(folder.partition?.values)));
  }

  async #recordVerdicts(verdicts: Verdict[], files: ReadFile[], check: ColumnCheck): Promise<void> {
    const { tallies, plan } = check;
    check.settled = structuredClone(tallies);
    const bisected = verdicts.filter((verdict) => isFinding(verdict) && !verdict.change).slice(0, MAX_BISECTIONS);
    for (const verdict of verdicts) {
      const { observation, change, sighting } = verdict;
      const { inventory } = this.options;
      const start =
        inventory &&
        bisected.includes(verdict) &&
        (await findFirstFolder(inventory, this.#reader, this.#reading, sighting, files));
      const dated = start ? { ...observation, example: `${observation.example}; it began in ${start}` } : observation;
      record(tallies, dated);
      if (change) plan.changes.push(change);
      else record(check.settled, dated);
    }
  }

  #measure(files: ReadFile[]): Coverage {
    const { total, swept = 0 } = this.selection;
    const folders = new Set(files.map(({ folder }) => folder.path)).size;
    return { files: Math.max(swept, files.length), folders: Math.max(swept, folders), of: total };
  }
}

/** A table without partitions has nothing to keep, but its files may still outgrow its columns. */
export const hasOnlyColumns = (table: Table): boolean =>
  tableKind(table) === 'unpartitioned' && table.settings.schema !== 'off' && !explainIncomparable(table);

/** Fills in `check`. It writes nothing to AWS. */
export async function checkColumns(
  aws: Aws,
  table: Table,
  selection: Selection,
  options: CheckOptions,
  check: ColumnCheck,
): Promise<void> {
  Object.assign(check, noColumnCheck());
  const skip = (why: string): void => {
    check.unchecked.push(why);
    if (options.thorough) check.notes.push(why);
  };
  const incomparable = table.settings.schema === 'off' ? 'schema is off' : explainIncomparable(table);
  if (incomparable) return skip(`The columns in its files were not checked: ${incomparable}.`);
  await new ColumnChecker(aws, table, selection, options).check(check);
  const isOverBudget = selection.arrivedCount > selection.current.length + selection.late.length;
  if (isOverBudget && !options.thorough)
    skip('So many folders got files that the columns were checked only in a sample.');
}

import type { Partition } from '@aws-sdk/client-glue';
import { type Entry, partitionLabel } from '../partitions/inventory.ts';
import type { Finding } from '../run/finding.ts';
import { parquetReadsAs } from '../tables/column-types.ts';
import { type Field, formatDifference, lacksFormat } from '../tables/format.ts';
import type { Table } from '../tables/table.ts';
import { Tally } from '../text.ts';
import { type Drift, driftFinder } from './drift.ts';
import { findingOf, fixCommand } from './finding.ts';

/** Compares each partition's columns and format with the table's, as the catalog streams past. */
export class PartitionSchemas {
  /** The partitions whose columns want refreshing. */
  readonly drifted: Entry[] = [];
  /** The partitions that are not read as Parquet. */
  readonly notParquet = new Set<Entry>();
  readonly #table: Table;
  readonly #driftOf: ReturnType<typeof driftFinder>;
  readonly #conflicts = new Tally();
  readonly #outdated = new Tally();
  readonly #formats = new Tally();
  readonly #formatless = new Tally();
  /** By name, the types of the columns that only partitions have. */
  readonly #extraTypes = new Map<string, Set<string>>();
  readonly #seen = new WeakSet<Drift>();
  #readsByPosition = false;
  #outdatedHidesData = false;

  constructor(table: Table) {
    this.#table = table;
    this.#driftOf = driftFinder(table);
  }

  add({ StorageDescriptor: descriptor }: Partition, entry: Entry): void {
    if (lacksFormat(this.#table, descriptor)) {
      this.#formatless.add(partitionLabel(entry));
      return;
    }
    const drift = this.#driftOf(descriptor);
    const { format, conflict, lacks } = drift;
    const difference = formatDifference(this.#table, descriptor);
    if (difference) this.#formats.add(`${partitionLabel(entry)} (${difference})`);
    if (conflict) this.#conflicts.add(`${partitionLabel(entry)} (${conflict})`);
    else if (lacks) this.#outdated.add(`${partitionLabel(entry)} (no ${lacks})`);
    if (conflict || lacks) this.drifted.push(entry);
    if (format.kind !== 'parquet') this.notParquet.add(entry);
    if (this.#seen.has(drift)) return;
    this.#seen.add(drift);
    this.#readsByPosition ||= !format.byName;
    this.#outdatedHidesData ||= !conflict && !!lacks && !(format.kind === 'parquet' && format.byName);
    for (const { name, type } of drift.extra)
      this.#extraTypes.set(name, (this.#extraTypes.get(name) ?? new Set<string>()).add(type));
  }

  /** Why some partition would fail or be misread if the table gained this column. */
  objectionTo({ name, type }: Field): string | undefined {
    if (this.#readsByPosition) return 'some partitions are read by position';
    const other = [...(this.#extraTypes.get(name) ?? [])].find((written) => !parquetReadsAs(written, type));
    return other && `some partitions have it as ${other}`;
  }

  findings(): Finding[] {
    const fix = fixCommand(this.#table);
    return [
      ...findingOf('mismatched-partitions', this.#conflicts, {
        problem: ['partition', "with columns that conflict with the table's (HIVE_PARTITION_SCHEMA_MISMATCH)"],
        mend: `${fix} refreshes those whose files fit the table. For the rest, rewrite the files or change the table back.`,
      }),
      ...findingOf('outdated-partitions', this.#outdated, {
        problem: ['partition', "lacking some of the table's columns"],
        mend: `${fix} refreshes those whose files would still be read rightly.`,
        hidesData: this.#outdatedHidesData,
      }),
      ...findingOf('formatless-partitions', this.#formatless, {
        problem: ['partition', 'with no SerDe or input format, which fails queries'],
        mend: `Drop each with ALTER TABLE ... DROP PARTITION (the files stay), then run ${fix}.`,
      }),
      ...findingOf('partition-formats', this.#formats, {
        problem: ['partition', "with another SerDe or SerDe setting than the table's"],
        mend: "Where the files are in the table's format, drop the partition and run backfill. Otherwise rewrite the files first.",
      }),
    ];
  }
}

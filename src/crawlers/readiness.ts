import pLimit from 'p-limit';
import { AwsError } from '../aws/failure.ts';
import { entryFinder } from '../config/settings.ts';
import { diagnose } from '../doctor/diagnose.ts';
import { errorMessage } from '../errors.ts';
import type { Context } from '../run/context.ts';
import type { Finding } from '../run/finding.ts';
import { failed, type TableReport } from '../run/report.ts';
import { tableKind } from '../tables/kind.ts';
import type { Table } from '../tables/table.ts';
import { reasonNotToKeep } from './coverage.ts';

const TABLE_CONCURRENCY = 16;

const describe = ({ problem, mend }: Finding): string => `${problem} Mend: ${mend}`;

/** Says whether tables can do without their crawlers. A table that several crawlers share is examined once. */
export class Readiness {
  readonly #context: Context;
  readonly #entriesFor: ReturnType<typeof entryFinder>;
  readonly #limit = pLimit(TABLE_CONCURRENCY);
  readonly #examined = new Map<Table, Promise<TableReport | undefined>>();

  constructor(context: Context) {
    this.#context = context;
    this.#entriesFor = entryFinder(context.config);
  }

  isConfigured(table: Table): boolean {
    return this.#entriesFor(table.id).length > 0 && !table.settings.skip;
  }

  /** What shows without a call. */
  objection(table: Table): string | undefined {
    if (this.isConfigured(table)) return reasonNotToKeep(table);
    if (table.settings.skip) return 'The config sets skip for it, so sync leaves it out.';
    return reasonNotToKeep(table) ?? 'It is not in the config, so sync leaves it out.';
  }

  /** Undefined if the run stopped first. */
  examine(table: Table): Promise<TableReport | undefined> {
    const report = this.#examined.get(table) ?? this.#limit(() => this.#diagnose(table));
    this.#examined.set(table, report);
    return report;
  }

  async #diagnose(table: Table): Promise<TableReport | undefined> {
    const { stopping, progress } = this.#context;
    if (stopping()) return undefined;
    const report = await diagnose(this.#context, table).then(
      ({ findings }): TableReport => {
        const [worst, ...others] = findings.toSorted((a, b) => Number(b.hidesData) - Number(a.hidesData));
        if (worst?.hidesData) return { ...failed(table.id, describe(worst)), notes: others.map(describe) };
        const unpartitioned =
          tableKind(table) === 'unpartitioned' ? ['It has no partitions, so new files show by themselves.'] : [];
        return { table: table.id, status: 'unchanged', notes: [...unpartitioned, ...findings.map(describe)] };
      },
      (error: unknown) => {
        if (error instanceof AwsError && error.fatal) throw error;
        return failed(table.id, `It could not be checked. ${errorMessage(error)}`);
      },
    );
    progress.finished(report);
    // A look that was cut short proves nothing.
    return stopping() ? undefined : report;
  }
}

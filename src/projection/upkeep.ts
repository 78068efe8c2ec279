import { errorMessage } from '../errors.ts';
import { Listing } from '../inventory/listing.ts';
import type { Layout } from '../layout/layout.ts';
import { readFolder } from '../layout/partition-id.ts';
import type { PeriodRange } from '../layout/period.ts';
import type { FolderListener, PartitionReport } from '../partitions/registration.ts';
import type { Context } from '../run/context.ts';
import { skipped } from '../run/report.ts';
import type { Outcome } from '../run/tables.ts';
import { isProjected, reasonToLeaveAlone, reasonToSkip } from '../tables/kind.ts';
import { type Table, tableLocation } from '../tables/table.ts';
import { plural, shellWord, Tally } from '../text.ts';
import { evaluate, type Projection, projectionInForce, sizeProblem } from './evaluate.ts';
import { checkProjection, findingText } from './findings.ts';
import { editParameters } from './migrate.ts';
import { ObservedValues } from './observed-values.ts';
import { hasRecord, projectionOwner } from './ownership.ts';
import { changesBetween, type Parameters } from './properties.ts';
import { withData } from './survey.ts';
import { foldersOutside, pathsIn } from './watch.ts';
import { widen } from './widen.ts';

interface Options {
  /** The dates to look at if the table lives by projection alone. */
  range: PeriodRange;
  dryRun?: boolean;
}

/** Someone has asked uncrawl to answer for this table's projection. */
const isWatched = (table: Table): boolean => hasRecord(table) || table.settings.projection?.expected === true;

function widenedParameters(table: Table, observed: ObservedValues, now: Date): Parameters | undefined {
  if (projectionOwner(table) !== 'uncrawl' || !projectionInForce(table, now)) return undefined;
  const parameters = widen(table.parameters, observed, now);
  // One folder named after the year 9999 must not make every query enumerate the days until then.
  return sizeProblem(evaluate(table, parameters, now))
    ? widen(table.parameters, observed.withoutDates(), now)
    : parameters;
}

function changeText(name: string, before = '', after = ''): string {
  if (!name.endsWith('.values')) return `${name} to ${after}`;
  const [had, added] = [new Set(before.split(',')), new Tally()];
  for (const value of after.split(',')) if (!had.has(value)) added.add(value);
  return `${name} by ${added}`;
}

/** Follows one table's projection through a run: collects what it does not reach, widens it and says what is left. */
class Upkeep {
  readonly notes: string[] = [];
  changed = false;
  /** A folder with data lies outside the projection. */
  hidesData = false;
  readonly #projection?: Projection;
  readonly #unreached = new Set<string>();
  #layout?: Layout;

  constructor(
    readonly context: Context,
    readonly table: Table,
  ) {
    this.#projection = projectionInForce(table, context.now);
  }

  see(layout: Layout, paths: string[]): void {
    this.#layout = layout;
    const { url } = tableLocation(this.table);
    for (const path of paths) if (this.#projection?.reach(url + path).miss) this.#unreached.add(path);
  }

  /** Returns what is still wrong with the projection. */
  async finish(dryRun: boolean): Promise<string[]> {
    const { context, table } = this;
    const [layout, now] = [this.#layout, context.now];
    if (!layout || !this.#projection) return checkProjection(table, { now }).findings().map(findingText);
    const ground = { layout, listing: new Listing(context.aws, table) };
    const observed = new ObservedValues(layout);
    const recent = this.#unreached.size;
    if (isWatched(table)) this.see(layout, await foldersOutside(context, ground, this.#projection));
    const older = this.#unreached.size - recent;
    for (const place of [...this.#unreached].map((path) => readFolder(layout, path))) if (place) observed.add(place);

    const current = await this.#widen(observed, dryRun);
    if (this.changed && older > 0 && table.settings.projection?.keepPartitions !== false) {
      const backfill = `uncrawl backfill ${shellWord(table.id)}`;
      this.notes.push(`That takes in ${plural(older, 'older folder')}, which other engines see after ${backfill}.`);
    }
    const projection = projectionInForce(current, now);
    const suspects = [...this.#unreached].filter((path) => projection?.reach(ground.listing.location.url + path).miss);
    const hidden = await withData(ground, suspects);
    this.hidesData = hidden.count > 0;
    const check = checkProjection(current, { now, layout });
    // Of a long list only the first are opened, and the rest are presumed to be like them.
    for (const path of hidden.count > hidden.examples.length ? suspects : hidden.examples) check.addFolder(path);
    const findings = check.findings().filter(({ kind, hidesData }) => hidesData || kind === 'projection-expiring');
    return [...findings.map(findingText), ...[(projection && sizeProblem(projection)) ?? []].flat()];
  }

  /** Returns the table as it is afterwards, or in a dry run would be. */
  async #widen(observed: ObservedValues, dryRun: boolean): Promise<Table> {
    const { context, table } = this;
    const edit = (current: Table): Parameters | undefined => widenedParameters(current, observed, context.now);
    const parameters = edit(table) ?? table.parameters;
    const names = Object.keys(changesBetween(table.parameters, parameters));
    if (names.length === 0) return table;
    const { written, current } = dryRun
      ? { written: true, current: { ...table, parameters } }
      : await editParameters(context, table, edit);
    const changes = names.map((name) => changeText(name, table.parameters[name], parameters[name]));
    if (written) this.notes.push(`${dryRun ? 'Would extend' : 'Extended'} ${changes.join('; ')}.`);
    this.changed = written;
    return current;
  }
}

async function reasonToAddNone({ aws }: Context, table: Table): Promise<string | undefined> {
  if (isProjected(table) && table.settings.projection?.keepPartitions === false)
    return 'It uses partition projection, and the config turns keepPartitions off.';
  return hasRecord(table) ? undefined : reasonToLeaveAlone(aws, table);
}

/**
 * Runs `register` unless the table lives by projection alone, then keeps its projection up with the folders found.
 * Only a projection that uncrawl wrote is changed; for any other it says what queries miss.
 */
export async function withProjectionUpkeep<Cursor>(
  context: Context,
  table: Table,
  { range, dryRun = false }: Options,
  register: (onFolders: FolderListener) => Promise<Outcome<PartitionReport, Cursor>>,
): Promise<Outcome<PartitionReport, Cursor>> {
  const unfit = reasonToSkip(table);
  const reason = unfit ?? (await reasonToAddNone(context, table));
  if (reason && (unfit || !isWatched(table))) return { report: skipped(table.id, reason) };
  if (!isProjected(table) && !isWatched(table)) return register(() => {});

  const upkeep = new Upkeep(context, table);
  let outcome: Outcome<PartitionReport, Cursor> = {
    report: { table: table.id, status: 'unchanged', created: 0, notes: [] },
  };
  if (reason) {
    const { layout, paths } = await pathsIn(context, table, range);
    upkeep.see(layout, paths);
  } else {
    outcome = await register((layout, found) =>
      upkeep.see(
        layout,
        found.map(({ folder }) => folder),
      ),
    );
  }
  const problems = await upkeep
    .finish(dryRun)
    .catch((error: unknown) => [`Its projection could not be kept up. ${errorMessage(error)}`]);
  const { report } = outcome;
  report.notes.push(...upkeep.notes);
  if (upkeep.changed && report.status === 'unchanged') report.status = 'changed';
  // A hand-written projection that nobody asked uncrawl to watch fails the table only once it hides data.
  if (!isWatched(table) && !upkeep.hidesData) report.notes.push(...problems);
  else if (problems.length > 0)
    Object.assign(report, { status: 'failed', reason: [report.reason ?? [], problems].flat().join(' ') });
  return outcome;
}

import type { Partition } from '@aws-sdk/client-glue';
import { didYouMean } from '../config/validate.ts';
import type { Layout } from '../layout/layout.ts';
import { readFolder } from '../layout/partition-id.ts';
import { formatPeriod } from '../layout/period.ts';
import type { Finding } from '../run/finding.ts';
import { isProjected } from '../tables/kind.ts';
import { folderIn, type Table, tableLocation } from '../tables/table.ts';
import { plural, shellWord, Tally } from '../text.ts';
import { evaluate, InvalidProjection, type Projection } from './evaluate.ts';
import { hasRecord, projectionOwner } from './ownership.ts';
import { ENABLED, isProjectionName, propertyNames } from './properties.ts';
import { DAY_MS } from './rule.ts';
import { coveredSpan } from './span.ts';

const WARNING_DAYS = 90;

export interface ProjectionCheck {
  addPartition(partition: Partition): void;
  /** A folder with data, relative to the table's location. */
  addFolder(folder: string): void;
  findings(): Finding[];
}

/** How the projection gets mended, which depends on who writes it. */
function fixFor(table: Table): string {
  const command = `uncrawl project ${shellWord(table.id)}`;
  return {
    nobody: `Run ${command} --yes, or deploy what ${command} --emit terraform prints.`,
    uncrawl: `Run ${command} --yes; to go back to catalog partitions, add --undo.`,
    code: `Deploy what ${command} --emit terraform (or cloudformation, or sql) prints now.`,
    hand: `Correct the table's properties; ${command} --emit sql prints proven ones.`,
  }[projectionOwner(table)];
}

function finding(table: Table, kind: string, problem: string, examples: string[], hidesData = true): Finding {
  const tally = new Tally();
  for (const example of examples) tally.add(example);
  return { kind, problem, count: Math.max(1, tally.count), examples: tally.examples, mend: fixFor(table), hidesData };
}

/** The finding for a projection that should be there and is not. */
function driftOf(table: Table): Finding | undefined {
  if (isProjected(table) || !(hasRecord(table) || table.settings.projection?.expected)) return undefined;
  const who = hasRecord(table) ? 'uncrawl set up' : 'the config expects';
  const problem = `Drift: the partition projection that ${who} is missing or switched off, as after a deploy or a crawl.`;
  return finding(table, 'projection-erased', problem, []);
}

function misspelt(table: Table): Finding[] {
  const known = propertyNames(table.keys);
  const names = Object.keys(table.parameters).filter((name) => isProjectionName(name) && !known.includes(name));
  const examples = names.map((name) => {
    const guess = didYouMean(name, known);
    return guess.endsWith('?') ? `${JSON.stringify(name)} (${guess})` : JSON.stringify(name);
  });
  const problem = `Athena ignores ${plural(names.length, 'misspelt projection property', 'misspelt projection properties')}.`;
  // Whatever rows a stray property hides under a working projection, another finding shows.
  return names.length > 0 ? [finding(table, 'projection-misspelt', problem, examples, !isProjected(table))] : [];
}

function expiring(table: Table, projection: Projection, now: Date, layout?: Layout): Finding[] {
  const span = coveredSpan(projection, layout);
  if (!span || span.until > now.getTime() + WARNING_DAYS * DAY_MS) return [];
  const over = span.until <= now.getTime();
  const problem = `The projection of ${span.key.name} ${over ? 'ran' : 'runs'} out after ${formatPeriod(span.until - 1)}; later data gives no rows and no error.`;
  return [finding(table, over ? 'projection-expired' : 'projection-expiring', problem, [], over)];
}

/** The projection in force, and what is wrong with the table's properties. */
function readProperties(table: Table, now: Date, layout?: Layout): { projection?: Projection; found: Finding[] } {
  const drift = driftOf(table);
  const switchedOff = table.parameters[ENABLED]?.toLowerCase() === 'false';
  const found = [...(drift ? [drift] : []), ...(switchedOff ? [] : misspelt(table))];
  if (!isProjected(table)) {
    if (found.length > 0 || switchedOff || projectionOwner(table) === 'nobody') return { found };
    const problem = `The table has projection properties, but ${ENABLED} is not true, so Athena ignores them.`;
    return { found: [finding(table, 'projection-invalid', problem, [])] };
  }
  try {
    const projection = evaluate(table, table.parameters, now);
    return { projection, found: [...found, ...expiring(table, projection, now, layout)] };
  } catch (error) {
    if (!(error instanceof InvalidProjection)) throw error;
    const { problems, unevaluated } = error;
    const invalid = unevaluated
      ? finding(table, 'projection-unchecked', 'The projection could not be checked.', problems, false)
      : finding(table, 'projection-invalid', 'Projection properties are missing or wrong.', problems);
    return { found: [...found, invalid] };
  }
}

/** A finding as text for a report's reason or notes. */
export const findingText = ({ problem, examples, count, mend }: Finding): string => {
  const more = count > examples.length ? ` and ${count - examples.length} more` : '';
  return `${examples.length > 0 ? `${problem.slice(0, -1)}: ${examples.join(', ')}${more}.` : problem} ${mend}`;
};

/**
 * Checks any projection against a table's partitions and folders as they stream by. With a layout, a partition in
 * a folder of that layout counts only when `addFolder` shows it to have data.
 */
export function checkProjection(table: Table, { now, layout }: { now: Date; layout?: Layout }): ProjectionCheck {
  const { projection, found } = readProperties(table, now, layout);
  const unreached = new Map<string, string>();
  const root = projection && tableLocation(table);
  return {
    addPartition({ StorageDescriptor }) {
      if (!projection || !root) return;
      const location = StorageDescriptor?.Location;
      const folder = folderIn(root, location);
      if (layout && folder && readFolder(layout, folder)) return;
      const reach = projection.reach(location);
      if (reach.miss !== undefined && !reach.early) unreached.set(folder || (location ?? 'no location'), reach.miss);
    },
    addFolder(folder) {
      const miss = root && projection?.reach(root.url + folder).miss;
      if (miss) unreached.set(folder, miss);
    },
    findings() {
      if (unreached.size === 0) return found;
      const problem = `The projection does not reach ${plural(unreached.size, 'folder')}, so Athena leaves those rows out.`;
      const examples = [...unreached].map(([folder, miss]) => `${folder} (${miss})`);
      return [...found, finding(table, 'projection-unreachable', problem, examples)];
    },
  };
}

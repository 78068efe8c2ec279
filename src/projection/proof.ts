import type { Key } from '../layout/hive.ts';
import { formatFolder, formatValues, readFolder } from '../layout/partition-id.ts';
import { partitionLabel } from '../partitions/inventory.ts';
import { describeTally } from '../run/note.ts';
import { isProjected } from '../tables/kind.ts';
import type { Table } from '../tables/table.ts';
import { shellWord, Tally } from '../text.ts';
import { type Projection, projectionInForce, type Reach, sizeProblem } from './evaluate.ts';
import { isSameValue } from './observed-values.ts';
import { isAwaitingData, type Survey, withData } from './survey.ts';

export interface Proof {
  /** Why the table must not be projected so. None means that every row stays as it is. */
  refusals: string[];
  /** Folders with data that queries would read for the first time. */
  exposed: Tally;
  /** Paths with data that queries read neither before nor after. */
  invisible: Tally;
}

/** A reason to refuse and what would mend it, unless the tally is empty. */
export const refusal = (tally: Tally, noun: string, what: string, advice: string): string[] =>
  describeTally(tally, noun, what).map((note) => `${note} ${advice}`);

/** Why the projection would not read a folder as a partition with these values does, if so. */
function mismatch(keys: Key[], reach: Reach, values: string[]): string | undefined {
  if (!reach.values) return reach.miss;
  if (reach.inside) return 'the projection would read the whole folder above it';
  const at = keys.findIndex(({ type }, index) => !isSameValue(type, reach.values[index] ?? '', values[index] ?? ''));
  if (at < 0) return undefined;
  return `${keys[at]?.name} would be ${JSON.stringify(reach.values[at])}, not ${JSON.stringify(values[at])}`;
}

function provePartitions(table: Table, survey: Survey, projection: Projection) {
  const registered = new Set<string>();
  const [lost, misread, doubled] = [new Tally(), new Tally(), new Tally()];
  for (const partition of survey.entries) {
    const path = partitionLabel(partition);
    // Once a table is projected, or until a partition gives rows, its own descriptor has no say.
    const moot = isProjected(table) || isAwaitingData(survey, partition) || survey.unreadable.has(path);
    const difference = moot ? undefined : survey.differences.get(partition);
    const why = mismatch(table.keys, projection.reach(partition.location), partition.values);
    const escaped = /%[0-9a-f]{2}/i.test(path) && !partition.values.some((value) => /%[0-9a-f]{2}/i.test(value));
    if (why) lost.add(`${path} (${escaped ? 'a location template does not escape values' : why})`);
    else if (registered.has(path)) doubled.add(path);
    else if (difference) misread.add(`${path} (${difference})`);
    registered.add(path);
  }
  const id = shellWord(table.id);
  const refusals = [
    ...refusal(
      lost,
      'partition',
      'would be lost or show other values',
      `Move the data to folders that spell the values as the rest do, and update the partitions; uncrawl prune ${id} removes those without data. Or keep catalog partitions.`,
    ),
    ...refusal(doubled, 'folder', 'with two partitions would give its rows once', 'Delete one of the two first.'),
    ...refusal(
      misread,
      'partition',
      "would be read differently, as a projection uses the table's descriptor",
      `Rewrite the files in the table's format and update the partitions; if only their columns are out of date, run uncrawl doctor ${id} --fix.`,
    ),
  ];
  return { registered, refusals };
}

/** Evaluates a projection against every catalog partition and every folder. */
export async function prove(table: Table, survey: Survey, projection: Projection, now: Date): Promise<Proof> {
  const { layout, listing } = survey;
  const { registered, refusals } = provePartitions(table, survey, projection);
  const before = projectionInForce(table, now);
  const reachedBy = (some: Projection, folder: string): Reach => some.reach(listing.location.url + folder);
  const isRead = (folder: string): boolean =>
    before ? !reachedBy(before, folder).miss : registered.has(folder) && !survey.unreadable.has(folder);

  const [exposed, invisible, cutOff] = [[] as string[], [] as string[], new Map<string, string>()];
  for (const folder of survey.folders) {
    const place = readFolder(layout, folder);
    if (!place) continue;
    // A folder's partition has been proven; otherwise it is the values that backfill would give it.
    const why = registered.has(folder)
      ? undefined
      : mismatch(table.keys, reachedBy(projection, folder), formatValues(layout, place));
    if (!why && !isRead(folder)) exposed.push(folder);
    if (!why) continue;
    // A second spelling of a registered folder can have no partition either.
    if (!isRead(folder) && reachedBy(projection, folder).miss && registered.has(formatFolder(layout, place)))
      invisible.push(folder);
    else cutOff.set(folder, why);
  }
  for (const path of [...survey.ignored, ...survey.strays]) {
    const reached = !reachedBy(projection, path).miss;
    if (reached && !isRead(path)) exposed.push(path);
    if (!reached && before && isRead(path)) cutOff.set(path, 'the projection in force reads it');
  }
  const unread = [...survey.strays].filter((path) => reachedBy(projection, path).miss);

  const [exposedData, invisibleData, cutOffData] = await Promise.all([
    withData(survey, exposed),
    withData(survey, [...invisible, ...unread]),
    withData(survey, [...cutOff.keys()]),
  ]);
  for (const [at, path] of cutOffData.examples.entries()) cutOffData.examples[at] = `${path} (${cutOff.get(path)})`;
  refusals.push(
    ...refusal(
      cutOffData,
      'folder',
      'with data could not be read rightly, even after a backfill',
      'Move the data to folders spelt as the rest are, or list it under ignore in the config.',
    ),
    ...[sizeProblem(projection) ?? []].flat(),
  );
  return { refusals, exposed: exposedData, invisible: invisibleData };
}

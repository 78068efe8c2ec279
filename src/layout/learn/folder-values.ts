import { readDateText } from '../date-text.ts';
import { type Key, keyNamedBy, splitSegment, unescapePath } from '../hive.ts';
import { UNITS, unitRank } from '../period.ts';
import { dateHint, fitsField } from './date-keys.ts';

/** A partition as evidence: its values, and its folder if that lies inside the table's location. */
export interface Sample {
  values: string[];
  folder?: string;
}

const AWS_LOG_SERVICE =
  /^(CloudTrail(-Digest|-Insight)?|elasticloadbalancing|vpcflowlogs|vpcdnsquerylogs|Config|WAFLogs)$/;
const AWS_LOG_ROOT = /^(AWSLogs|o-[a-z0-9]+)$/;
const VALUE_SHAPES: [name: RegExp, value: RegExp][] = [
  [/account/i, /^\d{12}$/],
  [/region/i, /^[a-z]{2}(-[a-z]+)+-\d$/],
];

export const isAwsLogService = (segment: string): boolean => AWS_LOG_SERVICE.test(segment);

/** A fixed folder of the tree that AWS services deliver their logs to. */
export const isAwsLogFolder = (segment: string): boolean => AWS_LOG_ROOT.test(segment) || isAwsLogService(segment);

const segmentValue = (segment = ''): string => {
  const { name, text } = splitSegment(segment);
  return name === undefined ? text : unescapePath(text);
};

/** For each key, the levels that hold its value. */
type Assignment = (number[] | undefined)[];

/** The first levels among `free` that spell a date together, each with the number of fields known by then. */
function dateRun(segments: string[], free: number[], known: number): { level: number; fields: number }[] {
  const run: { level: number; fields: number }[] = [];
  for (const level of free) {
    const text = segmentValue(segments[level]);
    const previous = run.at(-1);
    if (previous && level !== previous.level + 1) break;
    const fields = known === 0 ? (readDateText(text)?.fields.length ?? 0) : Number(fitsField(text, UNITS[known]));
    known += fields;
    if (fields > 0) run.push({ level, fields: known });
    else if (previous) break;
  }
  return run;
}

type DateRun = ReturnType<typeof dateRun>;

/** The finer keys take the last levels of the run, one each, and the coarsest takes what comes before. */
function assignHinted(keys: Key[], hinted: number[], run: DateRun, assignment: Assignment): void {
  const rank = (index: number): number => {
    const hint = keys[index] && dateHint(keys[index]);
    return !hint || hint === 'date' ? -1 : unitRank(hint);
  };
  const [coarsest = 0, ...finer] = hinted.sort((a, b) => rank(a) - rank(b));
  const finest = keys[finer.at(-1) ?? coarsest];
  const daily = finest?.type === 'date' || /date$/i.test(finest?.name ?? '');
  const wanted = daily ? 3 : rank(finer.at(-1) ?? coarsest) + 1 || 4;
  const levels = run.filter(({ fields }, at) => fields <= wanted || at === 0).map(({ level }) => level);
  if (levels.length <= finer.length) return;
  assignment[coarsest] = levels.slice(0, levels.length - finer.length);
  for (const [at, index] of finer.entries()) assignment[index] = levels.slice(at - finer.length).slice(0, 1);
}

/** Shares a run of date levels among the keys that are still without one. */
function assignDate(keys: Key[], open: number[], segments: string[], free: number[], assignment: Assignment): void {
  const named = assignment.flatMap((levels) =>
    levels ? (readDateText(segmentValue(segments[levels[0] ?? 0])) ?? []) : [],
  );
  const run = dateRun(segments, free, named[0]?.fields.length ?? 0);
  const start = run[0]?.level;
  if (start === undefined) return;
  const hinted = open.filter((index) => keys[index] && dateHint(keys[index]));
  // Where every open key has a date level to itself, names that say little must not share them out otherwise.
  if (hinted.length > 0 && (hinted.length === open.length || run.length !== open.length || free.length > run.length)) {
    assignHinted(keys, hinted, run, assignment);
    return;
  }
  // Nothing is known of the keys: they take a level each, and a single one takes the whole date.
  const leading = free.filter((level) => level < start && !isAwsLogFolder(segments[level] ?? '')).length;
  const rest = open.slice(Math.min(leading, open.length - 1));
  const spans = rest.length === 1 && !/^partition_\d+$/.test(keys[rest[0] ?? 0]?.name ?? '');
  for (const [at, index] of rest.slice(0, run.length).entries()) {
    assignment[index] = spans ? run.map(({ level }) => level) : [run[at]?.level ?? 0];
  }
}

function assignInOrder(indexes: number[], levels: number[], assignment: Assignment): void {
  for (const [at, index] of indexes.slice(0, levels.length).entries()) assignment[index] = levels.slice(at, at + 1);
}

/** Gives the remaining keys a bare level each, if the folders leave no doubt which. */
function assignText(
  keys: Key[],
  segments: string[],
  free: number[],
  assignment: Assignment,
  varies: Set<string>,
): void {
  const open = (): number[] => [...keys.keys()].filter((index) => !assignment[index]);
  const unused = (): number[] => free.filter((level) => !assignment.some((levels) => levels?.includes(level)));
  const anchor = Math.min(...assignment.flatMap((levels) => levels ?? []));
  for (const index of open()) {
    const shape = VALUE_SHAPES.find(([name]) => name.test(keys[index]?.name ?? ''))?.[1];
    const level = unused().find((level) => shape?.test(segmentValue(segments[level])));
    if (level !== undefined) assignment[index] = [level];
  }
  const firstPlaced = assignment.findIndex((levels) => levels?.includes(anchor));
  const leading = open().filter((index) => index < firstPlaced);
  let above = unused().filter((level) => level < anchor);
  if (above.length > leading.length && open().length < unused().length) {
    above = above.filter((level) => !isAwsLogFolder(segments[level] ?? ''));
  }
  if (leading.length > 0 && above.length > leading.length) {
    above = above.filter((level) => varies.has(segments.slice(0, level).join('/')));
  }
  if (leading.length > 0 && above.length !== leading.length) return;
  assignInOrder(leading, above, assignment);
  const trailing = open();
  const below = unused().filter((level) => firstPlaced < 0 || level > anchor);
  const levels = below.length >= trailing.length ? below : unused();
  const plain = levels.filter((level) => !isAwsLogFolder(segments[level] ?? ''));
  assignInOrder(trailing, plain.length >= trailing.length ? plain : levels, assignment);
}

/** Whether a folder that only its position gives to a key can be that key's: `tmp` is no date, `os=mac` no region. */
function couldHold(key: Key, segment: string): boolean {
  const { name, text } = splitSegment(segment);
  if (dateHint(key)) return /^\d/.test(text);
  const [own = '', other = ''] = [key.name, name].map((each) => each?.toLowerCase().replace(/[^a-z\d]/g, ''));
  return own.includes(other) || other.includes(own) || /^partition_\d+$/.test(key.name);
}

/** In `dt=2024/03/05/` the value runs on into bare folders. */
function extendDates(keys: Key[], open: number[], segments: string[], free: number[], assignment: Assignment): void {
  for (const [index, key] of keys.entries()) {
    const [level] = open.includes(index) || dateHint(key) !== 'date' ? [] : (assignment[index] ?? []);
    if (level === undefined) continue;
    const spare = free.filter((at) => at > level && !segments[at]?.includes('=') && !assignment.flat().includes(at));
    const run = dateRun(segments, [level, ...spare], 0);
    if (run.length > 2 && run[0]?.level === level) assignment[index] = run.map(({ level }) => level);
  }
}

function assignLevels(keys: Key[], segments: string[], varies: Set<string>): Assignment {
  const assignment: Assignment = keys.map(() => undefined);
  const free: number[] = [];
  for (const [level, segment] of segments.entries()) {
    const index = keyNamedBy(keys, segment);
    if (index >= 0 && !assignment[index]) assignment[index] = [level];
    else free.push(level);
  }
  const open = [...keys.keys()].filter((index) => !assignment[index]);
  if (open.length > 0) {
    assignDate(keys, open, segments, free, assignment);
    const undated = open.filter((index) => !assignment[index]);
    assignText(keys, segments, free, assignment, varies);
    for (const [index, key] of keys.entries())
      if (undated.includes(index) && !couldHold(key, segments[assignment[index]?.[0] ?? 0] ?? ''))
        assignment[index] = undefined;
  }
  extendDates(keys, open, segments, free, assignment);
  return assignment;
}

/** Whether the path shows a value for every key by name, so that deeper folders can add nothing. */
export const namesEveryKey = (keys: Key[], segments: string[]): boolean =>
  keys.every((key, index) =>
    segments.some(
      (segment) => keyNamedBy(keys, segment) === index && !(dateHint(key) === 'date' && /=\d{4}$/.test(segment)),
    ),
  );

/** Folders seen in S3, as their segments. */
export interface FolderEvidence {
  /** Paths that were followed to their end, which may lie below a partition's level. */
  followed: string[][];
  /** Their siblings, which may end above it. */
  passed: string[][];
}

/** Reads folders as partitions with no catalog to go by. */
export function readFolderValues(keys: Key[], evidence: FolderEvidence): Sample[] {
  const children = new Map<string, Set<string>>();
  for (const segments of [...evidence.followed, ...evidence.passed]) {
    for (const [level, segment] of segments.entries()) {
      const parent = segments.slice(0, level).join('/');
      children.set(parent, (children.get(parent) ?? new Set()).add(segment));
    }
  }
  const varies = new Set([...children].flatMap(([parent, names]) => (names.size > 1 ? [parent] : [])));
  const samples = new Map<string, Sample>();
  for (const segments of evidence.followed) {
    const assignment = assignLevels(keys, segments, varies);
    if (!assignment.every((levels) => levels !== undefined)) continue;
    const values = assignment.map((levels) => levels.map((level) => segmentValue(segments[level])).join('/'));
    const folder = `${segments.slice(0, Math.max(...assignment.flat()) + 1).join('/')}/`;
    samples.set(folder, { values, folder });
  }
  return [...samples.values()];
}

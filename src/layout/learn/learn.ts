import { byFrequency, spread } from '../../collections.ts';
import type { DatePattern } from '../date-pattern.ts';
import { type Key, keyNamedBy } from '../hive.ts';
import { buildLayout, type Layout } from '../layout.ts';
import { identityKey, readFolder, readPath, readValues, splitFolder } from '../partition-id.ts';
import { printTemplate } from '../template.ts';
import { alignSample } from './align.ts';
import { assumedSample } from './assumed.ts';
import { findDateKeys } from './date-keys.ts';
import { type FolderEvidence, isAwsLogService, readFolderValues, type Sample } from './folder-values.ts';
import { observePadding, type PaddingEvidence, type Source, settlePadding } from './padding.ts';

const SAMPLES_ALIGNED = 24;
const FOLDERS_READ = 200;

export interface Evidence {
  /** The table's name, which says whose logs it holds when several services share a prefix. */
  name: string;
  keys: Key[];
  partitions: Sample[];
  folders: FolderEvidence;
  /** A partition as the table's projection would give it. */
  projected?: Sample;
}

export class UnclearLayout extends Error {
  override name = 'UnclearLayout';

  constructor(problem: string, seen: string[], template: string) {
    const examples = [...new Set(seen)].slice(0, 3).join(', ');
    super(
      `The layout is unclear: ${problem} (seen: ${examples}). Set it in the config, starting from layout: ${JSON.stringify(template)}.`,
    );
  }
}

const distinctValues = (keys: Key[], samples: Sample[]): string[][] =>
  keys.map((_, index) => [...new Set(samples.map(({ values }) => values[index] ?? ''))]);

interface Candidate {
  layout: Layout;
  samples: Sample[];
}

/** The layouts that the samples follow, the commonest first, each with its samples. */
function findLayouts(keys: Key[], patterns: (DatePattern | undefined)[], samples: Sample[]): Candidate[] {
  const aligned = spread(samples, SAMPLES_ALIGNED).flatMap((sample) => {
    const parts = splitFolder(sample.folder ?? '').includes('') ? undefined : alignSample(keys, patterns, sample);
    return parts ? [{ sample, parts }] : [];
  });
  return byFrequency(aligned, ({ parts }) => printTemplate({ keys, parts }).toLowerCase()).map((group) => ({
    layout: buildLayout(keys, byFrequency(group, ({ parts }) => printTemplate({ keys, parts }))[0]?.[0]?.parts ?? []),
    samples: group.map(({ sample }) => sample),
  }));
}

function assumedLayout(keys: Key[]): Layout {
  const sample = assumedSample(keys);
  const parts = alignSample(keys, findDateKeys(keys, distinctValues(keys, [sample])), sample);
  return buildLayout(keys, parts ?? []);
}

const SERVICE_BY_TABLE_NAME: [RegExp, string][] = [
  [/digest/, 'CloudTrail-Digest'],
  [/insight/, 'CloudTrail-Insight'],
  [/trail/, 'CloudTrail'],
  [/flow/, 'vpcflowlogs'],
  [/(^|_)[aen]lb|balanc/, 'elasticloadbalancing'],
];

/** Of the services that deliver logs side by side, the ones that this table may be about. */
export function likelyLogServices(tableName: string, names: string[]): string[] {
  const services = names.filter(isAwsLogService);
  const named = SERVICE_BY_TABLE_NAME.find(([pattern]) => pattern.test(tableName))?.[1];
  if (named && services.includes(named)) return [named];
  return services.filter((name) => !name.startsWith('CloudTrail-') || !services.includes('CloudTrail'));
}

function withoutOtherLogs({ name, keys, folders }: Evidence): string[][] {
  const services = [...new Set(folders.followed.flat().filter(isAwsLogService))];
  if (keys.some((key) => /service|source|type/i.test(key.name))) return folders.followed;
  const likely = likelyLogServices(name, services);
  return folders.followed.filter((path) =>
    path.every((segment) => !isAwsLogService(segment) || likely.includes(segment)),
  );
}

function fromFolders(evidence: Evidence, known: (DatePattern | undefined)[] | undefined): Layout | undefined {
  const { keys, folders } = evidence;
  const followed = spread(withoutOtherLogs(evidence), FOLDERS_READ);
  // Folders that name the keys are the table's; whatever lies beside them is reported later, not learnt from.
  const named = followed.filter((path) =>
    keys.every((_, index) => path.some((name) => keyNamedBy(keys, name) === index)),
  );
  const { samples, columns } = readFolderValues(keys, { ...folders, followed: named.length > 0 ? named : followed });
  const patterns = findDateKeys(keys, columns);
  const candidates = findLayouts(keys, patterns, samples).sort(
    (a, b) => a.layout.levels.length - b.layout.levels.length,
  );
  const [best, rival] = candidates;
  if (
    best &&
    rival?.layout.levels.length === best.layout.levels.length &&
    rival.samples.length * 4 >= best.samples.length
  ) {
    const seen = [best, rival].map(({ samples }) => samples[0]?.folder ?? '');
    throw new UnclearLayout('its folders follow more than one pattern', seen, printTemplate(best.layout));
  }
  if (!best || !known) return best?.layout;
  const parts = best.layout.parts.map((part) => {
    const value = typeof part === 'string' ? undefined : known[part.key];
    return typeof part === 'string' || !part.date || !value ? part : { ...part, date: { ...part.date, value } };
  });
  return buildLayout(keys, parts);
}

/** The layout that most partitions follow. The others are taken to have been pointed elsewhere. */
function prevailing(candidates: Candidate[]): Candidate | undefined {
  const total = candidates.reduce((sum, { samples }) => sum + samples.length, 0);
  const [best, rival] = candidates
    .filter(({ samples }) => samples.length * 2 >= total)
    .sort((a, b) => a.layout.levels.length - b.layout.levels.length);
  const [first] = candidates;
  if (!first || (best && best.layout.levels.length !== rival?.layout.levels.length)) return best;
  // Each partition may have a version folder of its own, and the folder above would read every version at once.
  const seen = candidates.map(({ samples }) => samples[0]?.folder ?? '');
  throw new UnclearLayout(
    'its partitions follow several patterns and none prevails',
    seen,
    printTemplate(first.layout),
  );
}

function chooseLayout(evidence: Evidence): Layout {
  const { keys, partitions, projected, folders } = evidence;
  const known = partitions.length > 0 ? findDateKeys(keys, distinctValues(keys, partitions)) : undefined;
  const inside = partitions.filter(({ folder }) => folder);
  const usual = known && prevailing(findLayouts(keys, known, inside));
  const explainsFolders = (layout: Layout): boolean =>
    folders.followed.length === 0 ||
    folders.followed.some((path) => readPath(layout, path.slice(0, layout.levels.length)));
  if (usual && (usual.samples.length > 2 || explainsFolders(usual.layout))) return usual.layout;
  const [projection] = projected
    ? findLayouts(keys, findDateKeys(keys, distinctValues(keys, [projected])), [projected])
    : [];
  if (projection && explainsFolders(projection.layout)) return projection.layout;
  const listed = fromFolders(evidence, known) ?? usual?.layout ?? projection?.layout;
  if (listed) return listed;
  const assumed = assumedLayout(keys);
  const seen = [
    ...folders.followed.map((path) => `${path.join('/')}/`),
    ...partitions.flatMap(({ folder }) => folder ?? []),
  ];
  const unexplained = seen.filter((folder) => {
    const segments = splitFolder(folder);
    return !readFolder(assumed, folder) && !readPath(assumed, segments.slice(0, assumed.levels.length));
  });
  if (unexplained.length === 0) return assumed;
  const problem = `its folders do not show where the values of ${keys.map(({ name }) => name).join(', ')} stand`;
  throw new UnclearLayout(problem, unexplained, printTemplate(assumed));
}

/** A layout that reads most registered folders otherwise than their partitions do would give new ones wrong values. */
function checkAgainst(partitions: Sample[], layout: Layout): void {
  const inside = partitions.filter(({ folder }) => folder);
  const misread = inside.filter(({ values, folder = '' }) => {
    const [registered, read] = [readValues(layout, values), readFolder(layout, folder)];
    return !registered || !read || identityKey(layout, registered) !== identityKey(layout, read);
  });
  if (misread.length < 3 || misread.length * 2 <= inside.length) return;
  const seen = misread.map(({ values, folder }) => `[${values.join(', ')}] at ${folder}`);
  throw new UnclearLayout("most of its partitions' folders do not spell their values", seen, printTemplate(layout));
}

/** What these partitions and folders show of a layout's padding. */
function samplePadding(layout: Layout, { partitions, projected, folders }: Evidence): PaddingEvidence {
  const padding: PaddingEvidence = {};
  const observeFolder = (source: Source, folder = ''): void => {
    const id = readPath(layout, splitFolder(folder).slice(0, layout.levels.length));
    if (id) observePadding(padding, source, layout, id, folder);
  };
  for (const path of [...folders.followed, ...folders.passed]) observeFolder('folder', `${path.join('/')}/`);
  observeFolder('location', projected?.folder);
  for (const { values, folder } of partitions) {
    const id = readValues(layout, values);
    if (id) observePadding(padding, 'values', layout, id, values);
    observeFolder('location', folder);
  }
  return padding;
}

/** Learns a table's layout from its partitions, else its projection, else its folders, else its keys' names. */
export function learnLayout(evidence: Evidence): Layout {
  const chosen = chooseLayout(evidence);
  const { layout } = settlePadding(chosen, samplePadding(chosen, evidence));
  checkAgainst(spread(evidence.partitions, SAMPLES_ALIGNED), layout);
  return layout;
}

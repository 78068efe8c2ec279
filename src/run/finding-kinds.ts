import { projectionOwner } from '../tables/projection-owner.ts';
import type { Table } from '../tables/table.ts';
import { plural, shellWord } from '../text.ts';

/** How one kind of finding is worded, whichever command meets it. */
export interface Wording {
  /** One sentence, without its full stop. */
  problem(count: number, detail: string): string;
  /** What to do where `doctor --fix` cannot. */
  fix?(table: Table, detail: string): string;
  /** False where only some occurrences do, and say so. True by default. */
  hidesData?: boolean;
  /** It is about catalog partitions, which Athena ignores in a projected table. */
  catalogOnly?: boolean;
}

const counted = (noun: string, rest: string) => (count: number) => `${plural(count, noun)} ${rest}`;
const SET_LOCATION = 'ALTER TABLE ... PARTITION (...) SET LOCATION';

const command = (name: string, { id }: Table): string => `uncrawl ${name} ${shellWord(id)}`;

export const fixCommand = (table: Table): string => `${command('doctor', table)} --fix`;

/** How a projection gets fixed depends on who writes it. */
function fixProjection(table: Table): string {
  const project = command('project', table);
  return {
    nobody: `Run ${project} --yes, or deploy what ${project} --emit terraform prints.`,
    uncrawl: `Run ${project} --yes; to go back to catalog partitions, add --undo.`,
    code: `Deploy what ${project} --emit terraform (or cloudformation, or sql) prints now.`,
    hand: `Correct the table's properties; ${project} --emit sql prints proven ones.`,
  }[projectionOwner(table)];
}

export const FINDING_KINDS = {
  'projection-erased': {
    problem: (_, who) =>
      `Drift: the partition projection that ${who} is missing or switched off, as after a deploy or a crawl`,
    fix: fixProjection,
  },
  'projection-misspelt': {
    problem: (count) =>
      `Athena ignores ${plural(count, 'misspelt projection property', 'misspelt projection properties')}`,
    fix: () => 'Correct or remove each where the table is defined, or with ALTER TABLE ... SET TBLPROPERTIES.',
    hidesData: false,
  },
  'projection-invalid': { problem: () => 'Projection properties are missing or wrong', fix: fixProjection },
  'projection-unchecked': {
    problem: () => 'The projection could not be checked',
    fix: fixProjection,
    hidesData: false,
  },
  'projection-expired': {
    problem: (_, span) => `The projection ran out after ${span}; later data gives no rows and no error`,
    fix: fixProjection,
  },
  'projection-expiring': {
    problem: (_, span) => `The projection runs out after ${span}; later data gives no rows and no error`,
    fix: fixProjection,
    hidesData: false,
  },
  'projection-too-large': {
    problem: (_, size) => `The projection comes to ${size}`,
    fix: () =>
      'Use catalog partitions, or give a key another type, such as injected or date, under projection.keys in the config.',
  },
  'projection-unreachable': {
    problem: (count) => `The projection does not reach ${plural(count, 'folder')}, so Athena leaves those rows out`,
    fix: fixProjection,
  },
  'unclear-layout': { problem: () => 'Its folders could not be compared with its partitions', fix: (_, why) => why },
  'unregistered-folders': { problem: counted('folder', 'with data but no partition'), catalogOnly: true },
  'missed-events': {
    problem: (count) => `S3 events are not arriving: ${plural(count, 'folder')} with data waited over an hour for sync`,
    fix: () =>
      "Check that the bucket sends events, with uncrawl enable-events; then stack.eventPrefixes, and the events function's log.",
    hidesData: false,
    catalogOnly: true,
  },
  'unexplained-folders': {
    problem: (count, layout) => `${plural(count, 'path')} with data outside the layout ${layout}`,
    fix: () => 'Move the data, or set layout or ignore in the config.',
  },
  'rival-folders': {
    problem: counted('folder', 'with data whose partition reads another spelling of the folder'),
    fix: () => 'Move the files of the two folders into one.',
    catalogOnly: true,
  },
  'misplaced-partitions': {
    problem: counted('folder', "with data whose partition points at nothing, at older files or at another's folder"),
    fix: () => `Point each partition at its folder with ${SET_LOCATION}, or move the files to where it points.`,
    catalogOnly: true,
  },
  'nested-folders': {
    problem: counted('folder', "with no partition, above or below another partition's folder"),
    fix: () => `Registering would double rows; point the other partition at a folder of its own with ${SET_LOCATION}.`,
    catalogOnly: true,
  },
  'shared-folders': {
    problem: counted('folder', 'read by more than one partition, which doubles rows'),
    fix: () => 'Drop all but one partition of each folder with ALTER TABLE ... DROP PARTITION; the files stay.',
    catalogOnly: true,
  },
  'nested-partitions': {
    problem: counted('partition', "inside another partition's folder, which doubles rows"),
    fix: () => `Point the outer partition at a folder of its own with ${SET_LOCATION}.`,
    catalogOnly: true,
  },
  'garbled-values': {
    problem: counted('partition', "whose value misreads its folder's UTF-8, so that filters on it miss rows"),
    fix: () =>
      'Drop each with ALTER TABLE ... DROP PARTITION; the files stay, and the next sync registers them rightly.',
    catalogOnly: true,
  },
  'unlisted-partitions': {
    problem: counted('partition', 'whose location could not be listed'),
    fix: (_, failure) => `Correct the location or the access to it. ${failure}`,
    catalogOnly: true,
  },
  'partitions-outside-s3': {
    problem: counted('partition', 'with no S3 location'),
    fix: () => `Give each an S3 location with ${SET_LOCATION}, or drop it.`,
    catalogOnly: true,
  },
  'empty-partitions': {
    problem: counted('partition', 'whose folder is gone'),
    fix: (table, undated) =>
      `Restore the data, or run ${command('prune', table)}${undated && '. It keeps those whose date it cannot read; for them, use ALTER TABLE ... DROP PARTITION.'}`,
    hidesData: false,
  },
  'unused-partitions': {
    problem: counted('partition', 'created ahead of data that has not come there'),
    hidesData: false,
  },
  'mismatched-partitions': {
    problem: counted('partition', "with columns that conflict with the table's (HIVE_PARTITION_SCHEMA_MISMATCH)"),
    fix: (table) =>
      `${fixCommand(table)} refreshes those whose files fit the table. For the rest, rewrite the files or change the table back.`,
    catalogOnly: true,
  },
  'outdated-partitions': {
    problem: counted('partition', "lacking some of the table's columns"),
    fix: (table) => `${fixCommand(table)} refreshes those whose files would still be read rightly.`,
    hidesData: false,
    catalogOnly: true,
  },
  'formatless-partitions': {
    problem: counted('partition', 'with no SerDe or input format, which fails queries'),
    catalogOnly: true,
  },
  'partition-formats': {
    problem: counted('partition', "with another SerDe or SerDe setting than the table's"),
    fix: () =>
      "Where the files are in the table's format, drop the partition and run sync. Otherwise rewrite the files first.",
  },
  'new-columns': { problem: counted('column', 'in the newest files but not in the table') },
  'unappendable-columns': {
    problem: counted('column', 'in the newest files but not in the table, and not safe to append unseen'),
    fix: (table) =>
      `Change the table's schema where it is defined, then run ${fixCommand(table)} for its partitions; or list the column under ignoreColumns.`,
  },
  'column-types': {
    problem: counted('column', "with values in the files that the table's type cannot read"),
    fix: () => "Rewrite the files with the table's type, or change the table's if all its files fit the new one.",
  },
  'moved-columns': {
    problem: counted('column', 'moved or renamed in files that are read by position'),
    fix: () =>
      "Rewrite those files in the table's order, or give them a table of their own. If only a name changed, list the new one under ignoreColumns.",
  },
  'header-rows': {
    problem: counted('file', 'with a header that queries return as a row'),
    fix: () => "If all the table's files have one, set its skip.header.line.count to 1. Otherwise write them without.",
  },
  'unreadable-files': {
    problem: counted('file', 'that the table cannot read rightly'),
    fix: (_, advice) => advice || "Rewrite them in the table's format, or move them out of the table.",
  },
} satisfies Record<string, Wording>;

/** What is worth saying and needs no attention: a noun, and words that suit any count of it. */
export const NOTE_KINDS = {
  'pointed-elsewhere': ['folder', 'not read, as the partition was pointed at newer data elsewhere'],
  'other-dataset': ['folder', "not read, as another dataset that has stood beside the table's own from the start"],
  'non-canonical': ['folder', "spelt unlike the layout, given the table's usual values"],
  'never-filled': ['past partition', 'created ahead of the data and empty now'],
  'retired-columns': ['column', 'that only older files have, and the table does not'],
  'read-rightly': ['column', 'with another type in the files, but read rightly'],
  'not-refreshed': ['partition', "not to be refreshed, as the table's columns may not fit the files"],
  'kept-current': ['empty partition', 'kept for today or later'],
  'kept-undated': ['empty partition', 'kept, as the date cannot be read and may lie ahead'],
  'kept-outside-s3': ['partition', 'kept, as the location is not in S3'],
  'kept-refilled': ['partition', 'kept, as objects were there at a second look'],
  'not-restored': ['partition', 'not restored, as another reads the same folder'],
} satisfies Record<string, [noun: string, rest: string]>;

export type FindingKind = keyof typeof FINDING_KINDS;
export type NoteKind = keyof typeof NOTE_KINDS;

import { partitionAge } from '../partitions/age.ts';
import { type Entry, type Inventory, partitionLabel } from '../partitions/inventory.ts';
import { describeTally } from '../run/note.ts';
import { parseLocation, type Table } from '../tables/table.ts';
import { Tally } from '../text.ts';
import { type Diagnosis, findingOf, pruneCommand } from './finding.ts';
import { neverFilledTest } from './gaps.ts';

function checkEmpty(table: Table, inventory: Inventory): Diagnosis {
  const { layout, entries, today, failure = '' } = inventory;
  const [gone, neverFilled, unlisted, foreign] = [new Tally(), new Tally(), new Tally(), new Tally()];
  let undated = '';
  const wasNeverFilled = neverFilledTest(table, inventory);
  for (const entry of entries) {
    if (entry.holds === 'unknown') unlisted.add(partitionLabel(entry));
    if (entry.holds === 'not in s3') foreign.add(partitionLabel(entry));
    if (entry.holds !== 'nothing') continue;
    const age = partitionAge(layout, entry.values, today);
    if (age === 'unclear')
      undated = '. It keeps those whose date it cannot read; for them, use ALTER TABLE ... DROP PARTITION.';
    if (age !== 'current') (wasNeverFilled(entry) ? neverFilled : gone).add(partitionLabel(entry));
  }
  return {
    findings: [
      ...findingOf('empty-partitions', gone, {
        problem: ['partition', 'whose folder is gone'],
        mend: `Restore the data, or run ${pruneCommand(table)}${undated}`,
        hidesData: false,
      }),
      ...findingOf('unlisted-partitions', unlisted, {
        problem: ['partition', 'whose location could not be listed'],
        mend: `Mend the location or the access to it. ${failure}`,
      }),
      ...findingOf('partitions-outside-s3', foreign, {
        problem: ['partition', 'with no S3 location'],
        mend: 'Give each an S3 location with ALTER TABLE ... PARTITION (...) SET LOCATION, or drop it.',
      }),
    ],
    notes: describeTally(neverFilled, 'past partition', 'created ahead of the data and empty now'),
  };
}

/** The same for every way of writing one location. */
function canonical({ folder, location }: Entry, root: string): string | undefined {
  if (folder !== undefined) return root + folder;
  const parsed = parseLocation(location);
  return parsed && `${parsed.bucket}/${parsed.prefix}`;
}

/** Partitions that read the same files. Sorted, a location comes straight before those inside it. */
function checkOverlaps({ entries, listing }: Inventory): Diagnosis['findings'] {
  const root = `${listing.location.bucket}/${listing.location.prefix}`;
  const sorted = entries
    .flatMap((entry) => {
      const path = canonical(entry, root);
      return path ? [{ path, entry }] : [];
    })
    .sort((a, b) => (a.path === b.path ? (a.entry.values < b.entry.values ? -1 : 1) : a.path < b.path ? -1 : 1));
  const [shared, nested] = [new Tally(), new Tally()];
  const named = ({ values }: Entry): string => `[${values.join(', ')}]`;
  let outer: (typeof sorted)[number] | undefined;
  for (const [at, { path, entry }] of sorted.entries()) {
    const previous = sorted[at - 1];
    if (previous?.path === path) {
      if (sorted[at - 2]?.path !== path)
        shared.add(`${partitionLabel(entry)} (${named(previous.entry)} and ${named(entry)})`);
    } else if (!outer || !path.startsWith(outer.path)) outer = { path, entry };
    else if (entry.holds === 'objects') nested.add(`${partitionLabel(entry)} (inside that of ${named(outer.entry)})`);
  }
  return [
    ...findingOf('shared-folders', shared, {
      problem: ['folder', 'read by more than one partition, which doubles rows'],
      mend: 'Drop all but one partition of each folder with ALTER TABLE ... DROP PARTITION; the files stay.',
    }),
    ...findingOf('nested-partitions', nested, {
      problem: ['partition', "inside another partition's folder, which doubles rows"],
      mend: 'Point the outer partition at a folder of its own with ALTER TABLE ... PARTITION (...) SET LOCATION.',
    }),
  ];
}

/** Finds the partitions that read nothing, and those that read what another does. */
export function checkLocations(table: Table, inventory: Inventory): Diagnosis {
  const { findings, notes } = checkEmpty(table, inventory);
  return { findings: [...checkOverlaps(inventory), ...findings], notes };
}

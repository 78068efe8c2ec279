import { identityKey, readValues } from '../layout/partition-id.ts';
import { printTemplate } from '../layout/template.ts';
import type { Inventory } from '../partitions/inventory.ts';
import { findInvisible } from '../partitions/invisible.ts';
import { type Found, Registration } from '../partitions/registration.ts';
import type { Context } from '../run/context.ts';
import { describeTally } from '../run/note.ts';
import type { Table } from '../tables/table.ts';
import { type Diagnosis, findingOf, fixCommand, pruneCommand } from './finding.ts';

export interface FolderDiagnosis extends Diagnosis {
  /** The folders that it is safe to register. */
  missing: Found[];
}

/** Finds the data in S3 that no partition reads, by a dry run of what backfill would do. */
export async function checkFolders(context: Context, table: Table, inventory: Inventory): Promise<FolderDiagnosis> {
  const { layout, listing, entries, folders, strays } = inventory;
  const unclaimed = new Set(folders);
  for (const { folder = '' } of entries) unclaimed.delete(folder);
  if (unclaimed.size + strays.size === 0) return { findings: [], notes: [], missing: [] };

  const registration = new Registration(context, table, layout, listing, true);
  const { registered } = registration;
  for (const { values, location } of entries)
    registered.add({ Values: values, StorageDescriptor: { Location: location } });
  for (const stray of strays) registration.strays.add(stray);
  const found = registration.read([...unclaimed].sort());
  await registration.register(found);
  const standing = (kind: string): Found[] =>
    found.filter(({ folder, place }) => registered.standingOf(folder, place).kind === kind);
  // The dry run has claimed what it would create.
  const missing = standing('registered');

  // Pointing a partition at other data is a choice. Pointing it at nothing, or at another's folder, is a mistake.
  const astray = new Set(
    entries.flatMap(({ values, holds, folder = '' }) => {
      const place = (holds === 'nothing' || folders.has(folder)) && readValues(layout, values);
      return place ? [identityKey(layout, place)] : [];
    }),
  );
  const isAstray = ({ place }: Found): boolean => astray.has(identityKey(layout, place));
  const withData = (these: Found[]) =>
    findInvisible(
      registration,
      these.map(({ folder }) => folder),
    );
  const moved = standing('moved');
  const [invisible, unregistered, misplaced, bypassed] = await Promise.all([
    registration.invisible(),
    withData(missing),
    withData(moved.filter(isAstray)),
    withData(moved.filter((each) => !isAstray(each))),
  ]);
  const findings = [
    ...findingOf('unregistered-folders', unregistered, {
      problem: ['folder', 'with data but no partition'],
      mend: fixCommand(table),
    }),
    ...findingOf('unexplained-folders', invisible.strays, {
      problem: ['path', `with data outside the layout ${printTemplate(layout)}`],
      mend: 'Move the data, or set layout or ignore in the config.',
    }),
    ...findingOf('rival-folders', invisible.rivals, {
      problem: ['folder', 'with data whose partition reads another spelling of the folder'],
      mend: `Merge the two folders. If the registered one is empty, run ${pruneCommand(table)} and then ${fixCommand(table)}.`,
    }),
    ...findingOf('misplaced-partitions', misplaced, {
      problem: ['folder', "with data whose partition points at an empty location or at another's folder"],
      mend: 'Point each partition at its folder with ALTER TABLE ... PARTITION (...) SET LOCATION.',
    }),
    ...findingOf('nested-folders', registration.nested, {
      problem: ['folder', "with no partition, above or below another partition's folder"],
      mend: `Point that partition at a folder of its own, then run ${fixCommand(table)}.`,
    }),
  ];
  return {
    findings,
    notes: describeTally(bypassed, 'folder', 'not read, as the partition was pointed at data elsewhere'),
    missing: unregistered.count > 0 ? missing : [],
  };
}

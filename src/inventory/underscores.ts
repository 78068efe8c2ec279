import type { Layout } from '../layout/layout.ts';
import { readPath, splitFolder } from '../layout/partition-id.ts';
import type { ScanScope } from './locate.ts';

/** A last folder whose name starts with an underscore and has no `key=`. */
const BARE_UNDERSCORE = /(?:^|\/)(_[^/=]*)\/$/;
const WRITERS_OWN =
  /^_+(te?mp|temporary|staging|scratch|magic|logs?|checkpoints?|schemas?|metadata|delta_log|change_data|spark|symlink|impala|task|hive_staging|SUCCESS)(?![a-z])/i;

/** Whether the folder stands where a key's bare value would, and is hidden only by its underscore. */
export function isUnderscoreValue({ layout, listing }: ScanScope, folder: string): boolean {
  const name = BARE_UNDERSCORE.exec(folder)?.[1];
  if (!layout || !name || WRITERS_OWN.test(name) || listing.excludes(folder)) return false;
  return readPath(layout, splitFolder(folder)) !== undefined;
}

/** Whether a file lies in a folder that has the shape of a partition's. */
export function followsLayout(layout: Layout | undefined, key: string): boolean {
  const names = splitFolder(key).slice(0, layout?.levels.length);
  return names.length === layout?.levels.length && readPath(layout, names) !== undefined;
}

import type { Config } from '../src/config/schema.ts';
import { ownFolder, privateBucket, type WritableFolder } from './buckets.ts';
import { allow, type Resources, type Statement, sub, type Value } from './cloudformation.ts';

const OLD_VERSION_DAYS = 30;

/** Where the functions keep what they remember. */
export interface StateFolder extends WritableFolder {
  url: Value;
  resources: Resources;
}

/** The config's state store, or a new bucket. Only replaced versions expire, since it holds prune's undo records. */
export function planState(config: Config): StateFolder {
  const own = ownFolder(config, 'state', config.state);
  if (own && config.state) return { ...own, url: config.state, resources: {} };
  const bucket = privateBucket('StateBucket', {
    VersioningConfiguration: { Status: 'Enabled' },
    LifecycleConfiguration: {
      Rules: [{ Status: 'Enabled', NoncurrentVersionExpiration: { NoncurrentDays: OLD_VERSION_DAYS } }],
    },
  });
  return { ...bucket, url: sub('s3://${StateBucket}/') };
}

/** Without the right to list, S3 denies a missing key rather than saying that it is missing. */
export const allowState = ({ bucket, objects }: StateFolder): Statement[] => [
  ...allow('ListState', ['s3:ListBucket'], [bucket]),
  ...allow('KeepState', ['s3:GetObject', 's3:PutObject'], [objects]),
];

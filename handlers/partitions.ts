import { backfill } from '../src/commands/backfill.ts';
import { costs } from '../src/commands/costs.ts';
import { discover } from '../src/commands/discover.ts';
import { doctor } from '../src/commands/doctor.ts';
import { project } from '../src/commands/project.ts';
import { prune } from '../src/commands/prune.ts';
import { retire } from '../src/commands/retire.ts';
import { sync } from '../src/commands/sync.ts';
import { needsAttention } from '../src/run/report.ts';
import { createHandler } from './lambda.ts';
import { emitCounts } from './metrics.ts';
import { createdIn } from './reply.ts';

export const handler = createHandler({
  commands: [sync, backfill, discover, project, doctor, prune, costs, retire],
  onReport: ({ tables }) =>
    emitCounts({ PartitionsCreated: createdIn(tables), PartitionTablesFailed: tables.filter(needsAttention).length }),
});

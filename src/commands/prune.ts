import { readPartitionPage } from '../aws/glue-partition-reads.ts';
import { flag, text } from '../config/fields.ts';
import { section } from '../config/validate.ts';
import { type PruneReport, pruneTable } from '../prune/prune.ts';
import { readSaved, restoreTable } from '../prune/restore.ts';
import { fileSaver, storeSaver } from '../prune/saved.ts';
import { commonOptions, defineCommand, TABLES_ARGUMENT, tablesOption, yesOption } from '../run/command.ts';
import { forEachTable } from '../run/each-table.ts';
import { skipped } from '../run/report.ts';
import { type StepsCursor, stepsCursor } from '../run/steps.ts';
import { isProjected, skipReason } from '../tables/kind.ts';

export const prune = defineCommand({
  name: 'prune',
  summary: 'Remove the partitions whose folders are gone',
  examples: ["prune 'sales.*'", 'prune sales.orders --yes'],
  argument: TABLES_ARGUMENT,
  options: section({
    tables: tablesOption,
    yes: yesOption,
    force: flag.optional().meta({ description: "allow removing over 30% of a table's partitions" }),
    restore: text('the path or s3:// URL that prune saved to')
      .optional()
      .meta({ description: 'bring back the partitions that an earlier prune saved', value: 'file' }),
    ...commonOptions,
  }),
  async run(context, { tables, resume, timezone, yes, force, restore }) {
    const saved = restore === undefined ? undefined : await readSaved(context.aws, restore);
    const { aws, state, now } = context;
    const save = context.savePruned ?? (state ? storeSaver(aws, state, now) : fileSaver(now));
    const results = await forEachTable<PruneReport, StepsCursor>(context, {
      tables: saved && !tables?.length ? [...saved.keys()] : tables,
      resume,
      overrides: { timezone },
      cursor: stepsCursor,
      async work(table, item) {
        const reason = skipReason(table);
        if (reason) return skipped(table.id, reason);
        if (saved) return restoreTable(item, table, saved.get(table.id.toLowerCase()), yes);
        const hasNone =
          isProjected(table) && (await readPartitionPage(item.aws, table, {}, { pageSize: 1 })).partitions.length === 0;
        if (hasNone) return skipped(table.id, 'It uses partition projection and has no catalog partitions.');
        return pruneTable(item, table, { yes, force, save });
      },
    });
    return { ...(!yes && { dryRun: true }), ...(saved && { restoring: true }), ...results };
  },
});

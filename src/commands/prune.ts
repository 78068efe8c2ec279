import { flag, text } from '../config/fields.ts';
import { section } from '../config/validate.ts';
import { type PruneReport, pruneTable } from '../prune/prune.ts';
import { readSaved, restoreTable } from '../prune/restore.ts';
import { fileSaver } from '../prune/saved.ts';
import { commonOptions, defineCommand, TABLES_ARGUMENT, tablesOption, yesOption } from '../run/command.ts';
import { skipped } from '../run/report.ts';
import { type RestartCursor, restartable, restartCursor } from '../run/restart.ts';
import { runTables } from '../run/tables.ts';
import { reasonToLeaveAlone, skipReason } from '../tables/kind.ts';

export const prune = defineCommand({
  name: 'prune',
  summary: 'Remove the partitions whose folders are gone',
  examples: ["prune 'sales.*'", 'prune sales.orders --yes'],
  argument: TABLES_ARGUMENT,
  options: section({
    tables: tablesOption,
    yes: yesOption,
    force: flag.optional().meta({ description: "allow removing over 30% of a table's partitions" }),
    restore: text('the path of a file that prune saved')
      .optional()
      .meta({ description: 'bring back the partitions that an earlier prune saved', value: 'file' }),
    ...commonOptions,
  }),
  async run(context, { tables, resume, timezone, yes, force, restore }) {
    const saved = restore === undefined ? undefined : await readSaved(restore);
    const save = context.savePruned ?? fileSaver(context.now);
    const results = await runTables<PruneReport, RestartCursor>(context, {
      tables: saved && !tables?.length ? [...saved.keys()] : tables,
      resume,
      overrides: { timezone },
      cursor: restartCursor,
      async work(table, cursor) {
        const reason = saved ? skipReason(table) : await reasonToLeaveAlone(context.aws, table);
        if (reason) return { report: skipped(table.id, reason) };
        return restartable(context, table.id, cursor, (own) =>
          saved
            ? restoreTable(own, table, saved.get(table.id.toLowerCase()), yes)
            : pruneTable(own, table, { yes, force, save }),
        );
      },
    });
    return { ...(!yes && { dryRun: true }), ...(saved && { restoring: true }), ...results };
  },
});

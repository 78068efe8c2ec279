import { section } from '../../src/config/validate.ts';
import { commonOptions, defineCommand, tablesOption } from '../../src/run/command.ts';
import { forEachTable } from '../../src/run/each-table.ts';

/** A command that does `work` on each table. */
export const probe = (work, settings = {}) =>
  defineCommand({
    name: 'probe',
    options: section({ tables: tablesOption, ...commonOptions }),
    run: (context, { tables, resume }) => forEachTable(context, { tables, resume, work, ...settings }),
  });

export const well = ({ id }) => ({ table: id, status: 'unchanged', notes: [] });

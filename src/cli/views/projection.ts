import { project } from '../../commands/project.ts';
import type { ProjectionReport } from '../../projection/plan.ts';
import { plural } from '../../text.ts';
import { type Column, countEntries, grid, plannedStatus, reasonAndNotes, tableColumn } from '../format.ts';
import { type Text, type View, view } from '../view.ts';

type ProjectReport = Awaited<ReturnType<typeof project.execute>>;

const PROJECTED_COLUMNS: Column<ProjectionReport>[] = [
  { title: 'PROJECTED', cell: ({ projected }) => projected },
  { title: 'UNTIL', cell: ({ until, proof }) => until ?? (proof && 'open') },
];

function changeLines({ changes = {} }: ProjectionReport): string[] {
  const width = Math.max(0, ...Object.keys(changes).map((name) => name.length));
  return Object.entries(changes).map(([name, value]) =>
    value === null ? `- ${name}` : `+ ${name.padEnd(width)} = ${value}`,
  );
}

function summary({ tables, dryRun, undo }: ProjectReport): string {
  const changed = tables.filter(({ status }) => status === 'changed').length;
  if (changed === 0) return 'Nothing was changed.';
  if (dryRun) return `Nothing was written: add --yes to change ${plural(changed, 'table')}.`;
  return undo ? `Moved ${plural(changed, 'table')} back.` : `Projected ${plural(changed, 'table')}; --undo goes back.`;
}

function render(report: ProjectReport): Text {
  const { tables, dryRun, undo, emit } = report;
  const columns: Column<ProjectionReport>[] = [
    tableColumn,
    plannedStatus(dryRun),
    { title: 'PARTITIONS', cell: ({ partitions }) => partitions },
    ...(undo
      ? [{ title: dryRun ? 'TO CREATE' : 'CREATED', cell: (row: ProjectionReport) => row.planned ?? row.created }]
      : PROJECTED_COLUMNS),
  ];
  const details = (row: ProjectionReport): string[] => [
    ...(emit ? [] : changeLines(row)),
    ...(row.proof && row.status === 'changed' ? [row.proof] : []),
    ...reasonAndNotes(row),
  ];
  const plan = `${grid(tables, columns, details)}\n\n${countEntries(tables)}.`;
  if (!emit) return `${plan} ${summary(report)}`;
  const code = tables.flatMap(({ code }) => code ?? []).join(emit === 'cloudformation' ? '\n---\n' : '\n\n');
  return { stdout: code, stderr: `\n${plan} Nothing was written.` };
}

export const projectionViews: View[] = [view(project, render)];

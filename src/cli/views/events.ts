import { enableEvents } from '../../commands/enable-events.ts';
import type { Report } from '../../run/report.ts';
import { plural } from '../../text.ts';
import { countEntries, grid, plannedStatus, reasonAndNotes, tableColumn } from '../format.ts';
import { type View, view } from '../view.ts';

function describeOutcome({ tables, dryRun, ok }: Report): string {
  const changed = tables.filter(({ status }) => status === 'changed').length;
  if (changed === 0) return ok ? ' EventBridge delivery is on already.' : '';
  const which = `EventBridge delivery for ${plural(changed, 'bucket')}`;
  return dryRun
    ? ` Add --yes to turn on ${which}. AWS charges for every event of a bucket, in a table or not.`
    : ` Turned on ${which}; allow five minutes. If code defines a bucket's notifications, turn it on there too, or its next deployment undoes this.`;
}

function render(report: Report): string {
  const columns = [{ ...tableColumn, title: 'BUCKET' }, plannedStatus(report.dryRun)];
  const summary = `${countEntries(report.tables, 'bucket')}.${describeOutcome(report)}`;
  return `${grid(report.tables, columns, reasonAndNotes)}\n\n${summary}`;
}

export const eventViews: View[] = [view(enableEvents, render)];

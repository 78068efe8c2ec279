import { readFolder, readValues } from '../layout/partition-id.ts';
import { printTemplate } from '../layout/template.ts';
import { partitionLabel } from '../partitions/inventory.ts';
import { describeTally } from '../run/note.ts';
import type { TableReport } from '../run/report.ts';
import { isProjected } from '../tables/kind.ts';
import { CODE_RECORD, hasRecord, RECORD, recordFor } from '../tables/projection-owner.ts';
import { changesBetween, type Parameters, propertyNames, without } from '../tables/projection-properties.ts';
import type { Table } from '../tables/table.ts';
import { plural } from '../text.ts';
import { derive } from './derive.ts';
import { evaluate, projectionInForce } from './evaluate.ts';
import { ObservedValues } from './observed-values.ts';
import { prove } from './proof.ts';
import { lastCoveredDay, remarksOn } from './remarks.ts';
import type { Survey } from './survey.ts';

export interface ProjectionReport extends TableReport {
  /** The parameters that change, each with its new value, or null if it goes. */
  changes?: Record<string, string | null>;
  /** With `emit`, all the parameters to put in code, and that code. */
  properties?: Parameters;
  code?: string;
  /** The catalog partitions, all of which were evaluated. */
  partitions?: number;
  /** The partitions that the projection stands for, future ones included. */
  projected?: number;
  /** Folders with data that queries did not read before. */
  exposed?: number;
  /** The last day covered, unless the range moves with the clock. */
  until?: string;
  proof?: string;
  layout?: string;
  /** With `undo`, the partitions that Glue confirmed as created, or that would be. */
  created?: number;
  planned?: number;
}

export interface Plan {
  report: ProjectionReport;
  /** All of the table's parameters as they should be; absent if it is refused. */
  parameters?: Parameters;
}

function observeValues(survey: Survey): ObservedValues {
  const { layout } = survey;
  const observed = new ObservedValues(layout);
  for (const partition of survey.entries) {
    const place = readFolder(layout, partitionLabel(partition)) ?? readValues(layout, partition.values);
    if (place) observed.add(place, partition.values);
  }
  for (const folder of survey.folders) {
    const place = readFolder(layout, folder);
    if (place) observed.add(place);
  }
  return observed;
}

/** Derives a table's projection and proves it. `asCode` plans it for a deploy to write, in place of uncrawl. */
export async function planProjection(table: Table, survey: Survey, now: Date, asCode: boolean): Promise<Plan> {
  const { layout, entries: partitions, folders } = survey;
  if (partitions.length + folders.size === 0 && !table.settings.layout) {
    throw new Error('It has no partitions or folders to show its layout. Wait for data, or set layout in the config.');
  }
  const observed = observeValues(survey);
  const attempt = async (kept: Parameters) => {
    const properties = derive(table, observed, kept, now);
    const projection = evaluate(table, properties, now);
    return { properties, projection, ...(await prove(table, survey, projection, now)) };
  };
  // A projection of uncrawl's that still works is only widened. One that was damaged is derived afresh.
  const widened = hasRecord(table) && projectionInForce(table, now) ? await attempt(table.parameters) : undefined;
  const { properties, projection, refusals, exposed, invisible } =
    widened?.refusals.length === 0 ? widened : await attempt({});

  const facts = {
    table: table.id,
    partitions: partitions.length,
    projected: projection.size,
    layout: printTemplate(layout),
  };
  if (refusals.length > 0) return { report: { ...facts, status: 'failed', reason: refusals.join(' '), notes: [] } };

  const recorded = { ...properties, [RECORD]: asCode ? CODE_RECORD : recordFor(table) };
  const parameters = { ...without(table.parameters, propertyNames(table.keys)), ...recorded };
  const changes = changesBetween(table.parameters, parameters);
  const changed = Object.keys(changes).length > 0;
  const keeper = asCode ? 'a new --emit and deploy (sync fails the table when one is due)' : 'uncrawl sync';
  const kept = isProjected(table) ? 'values and location' : 'values, location, format and columns';
  const report: ProjectionReport = {
    ...facts,
    status: changed ? 'changed' : 'unchanged',
    ...(changed && { changes }),
    ...(asCode && { properties: recorded }),
    exposed: exposed.count,
    until: lastCoveredDay(projection, layout),
    proof: `Evaluated against ${plural(partitions.length, 'catalog partition')} and ${plural(folders.size, 'folder')}: every partition keeps its ${kept}.`,
    notes: [
      ...describeTally(exposed, 'folder', 'with data that queries did not read will now be read'),
      ...describeTally(invisible, 'path', 'with data outside the layout will stay unread'),
      ...(changed ? remarksOn(survey, observed, projection, keeper, now) : []),
    ],
  };
  return { report, parameters };
}

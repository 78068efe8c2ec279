import { partitionLabel } from '../partitions/inventory.ts';
import { Registration } from '../partitions/registration.ts';
import type { Context } from '../run/context.ts';
import { describeTally } from '../run/note.ts';
import { projectionOwner, RECORD, replacedParameters } from '../tables/projection-owner.ts';
import { changesBetween, type Parameters, propertyNames, without } from '../tables/projection-properties.ts';
import type { Table } from '../tables/table.ts';
import { shellWord, Tally } from '../text.ts';
import { projectionInForce } from './evaluate.ts';
import { editParameters, leftAlone, readsAlike } from './migrate.ts';
import type { ProjectionReport } from './plan.ts';
import { refusal } from './proof.ts';
import { type Survey, surveyTable, withData } from './survey.ts';

const restored = (table: Table): Parameters => ({
  ...without(table.parameters, [...propertyNames(table.keys), RECORD]),
  ...replacedParameters(table),
});

/** Why some rows that the projection gives would go or change without it, although every folder was offered. */
async function losses(table: Table, survey: Survey, registration: Registration, now: Date): Promise<string[]> {
  const projection = projectionInForce(table, now);
  const isReached = (path: string): boolean =>
    projection?.reach(survey.listing.location.url + path).values !== undefined;
  const unregistered = [
    ...registration
      .read([...survey.folders])
      .filter(({ folder, place }) => registration.registered.standingOf(folder, place).kind !== 'registered')
      .map(({ folder }) => folder),
    ...[...survey.strays].filter((path) => !registration.registered.reads(path)),
  ];
  const [seen, changed] = [new Set<string>(), new Tally()];
  for (const partition of survey.entries) {
    const path = partitionLabel(partition);
    const difference = seen.has(path) ? 'it has two partitions' : survey.differences.get(partition);
    if (difference && partition.holds !== 'nothing' && isReached(path)) changed.add(`${path} (${difference})`);
    seen.add(path);
  }
  const doctor = `uncrawl doctor ${shellWord(table.id)}`;
  return [
    ...refusal(
      await withData(survey, unregistered.filter(isReached)),
      'folder',
      'with data would be lost, as no partition can be added',
      `A partition with those values points elsewhere, or overlaps; ${doctor} shows which.`,
    ),
    ...refusal(
      changed,
      'folder',
      'would be read differently',
      `Update those partitions first; ${doctor} --fix updates columns.`,
    ),
  ];
}

/** Registers whatever arrived while the table was projected, and only then takes the projection away. */
export async function undoProjection(
  context: Context,
  table: Table,
  apply: boolean,
): Promise<{ report: ProjectionReport; finished: boolean }> {
  const owner = projectionOwner(table);
  const idle: ProjectionReport = { table: table.id, status: 'unchanged', notes: ['It is not projected.'] };
  if (owner === 'nobody' || owner === 'hand') return { report: leftAlone(table, context.now) ?? idle, finished: true };

  const survey = await surveyTable(context, table);
  const registration = new Registration(context, table, survey.layout, survey.listing, !apply);
  const { registered, writer } = registration;
  for (const { values, location } of survey.entries)
    registered.add({ Values: values, StorageDescriptor: { Location: location } });
  await registration.register(registration.read([...survey.folders]));
  await writer.finish();

  const report: ProjectionReport = {
    table: table.id,
    status: (apply ? writer.created : writer.planned.count) > 0 ? 'changed' : 'unchanged',
    partitions: survey.entries.length,
    created: writer.created,
    ...(!apply && { planned: writer.planned.count }),
    notes: [],
  };
  const problems = [
    ...refusal(writer.failed, 'folder', 'could not be registered', writer.failure ?? ''),
    ...(await losses(table, survey, registration, context.now)),
  ];
  if (problems.length > 0)
    return {
      report: { ...report, status: 'failed', reason: `The projection stays. ${problems.join(' ')}` },
      finished: true,
    };
  if (writer.unsent.length > 0) return { report, finished: false };
  report.notes.push(...describeTally(writer.planned, 'folder', apply ? 'registered first' : 'to register first'));
  return { report: await withoutProjection(context, table, report, apply), finished: true };
}

async function withoutProjection(
  context: Context,
  table: Table,
  report: ProjectionReport,
  apply: boolean,
): Promise<ProjectionReport> {
  const notes = [
    ...report.notes,
    ...(table.settings.projection?.expected
      ? ['Remove projection.expected from the config, or sync reports drift.']
      : []),
  ];
  if (projectionOwner(table) === 'code') {
    const next = apply ? 'Every folder has its partition now' : 'After --yes every folder has its partition';
    return { ...report, notes: [...notes, `${next}: remove the properties from the code, and deploy.`] };
  }
  const undone = {
    ...report,
    status: 'changed' as const,
    changes: changesBetween(table.parameters, restored(table)),
    notes,
  };
  if (!apply) return undone;
  const { written } = await editParameters(context, table, (current) => {
    if (projectionOwner(current) === 'nobody') return undefined;
    if (projectionOwner(current) === 'uncrawl' && readsAlike(current, table)) return restored(current);
    throw new Error('It changed while its partitions were registered, so the projection stays. Run this again.');
  });
  return written ? undone : { ...report, notes };
}

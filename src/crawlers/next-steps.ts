import { plural, shellWord } from '../text.ts';
import type { CrawlerReport } from './summary.ts';

/** Such as 2024-03-05 14:00 Africa/Johannesburg. */
export const formatMinute = (timeZone: string, instant: string): string =>
  `${new Date(instant).toLocaleString('sv-SE', { timeZone, dateStyle: 'short', timeStyle: 'short' })} ${timeZone}`;

type Starter = NonNullable<CrawlerReport['startedBy']>[number];

function listStarters({ schedule, triggers, outside }: CrawlerReport): Starter[] {
  const starts: Record<Starter, unknown> = {
    schedule: schedule === 'running',
    trigger: triggers?.length,
    outside,
    unknown: !triggers,
  };
  return (Object.keys(starts) as Starter[]).filter((starter) => starts[starter]);
}

function describeStep(starter: Starter, report: CrawlerReport, timezone: string): string[] {
  const { crawler, triggers = [], outside, blockers = [] } = report;
  const when = blockers.length > 0 ? 'After that, ' : 'Its tables are ready, so ';
  switch (starter) {
    case 'schedule':
      return blockers.some(({ kind }) => kind === 'unsupported')
        ? []
        : [`${when}run: uncrawl retire ${shellWord(crawler)} --yes`];
    case 'trigger':
      return triggers.map(
        (name) => `${when}take it out of the actions of trigger ${name}, or delete the trigger if it has no others.`,
      );
    case 'outside':
      if (!outside) return [];
      return [
        `${when}remove the call that starts it from outside Glue: ${plural(outside.count, 'crawl')}, the last at ${formatMinute(timezone, outside.last)}. CloudTrail's StartCrawler events name the caller. If no more come, it counts as off from ${formatMinute(timezone, outside.quietBy)}.`,
      ];
    case 'unknown':
      return ['Allow glue:GetTriggers and run this again, to see whether a trigger starts it.'];
  }
}

/** Adds what still starts a crawler, and what to do about each. */
export function addNextSteps(report: CrawlerReport, timezone: string): CrawlerReport {
  const startedBy = listStarters(report);
  const fixes = startedBy.length > 0 ? (report.blockers ?? []).map(({ fix }) => fix) : [];
  const steps = startedBy.flatMap((starter) => describeStep(starter, report, timezone));
  return { ...report, startedBy, nextSteps: [...new Set([...fixes, ...steps])] };
}

/** It would run even after this plan is applied. */
export const goesOnRunning = ({ startedBy = [], status }: CrawlerReport): boolean =>
  startedBy.some((starter) => starter !== 'schedule' || status !== 'changed');

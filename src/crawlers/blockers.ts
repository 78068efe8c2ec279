import type { CrawlerTargets } from '@aws-sdk/client-glue';
import type { NamedCrawler } from '../aws/glue-crawlers.ts';
import { shellWord, thousands } from '../text.ts';

const MAX_BLOCKERS_SHOWN = 3;

/** One reason why `retire` will not stop a crawler. */
export interface Blocker {
  table?: string;
  problem: string;
  examples?: string[];
  fix: string;
  /** `unsupported`: uncrawl does not do this part of the crawler's work. `unchecked`: something could not be read. */
  kind: 'fixable' | 'unsupported' | 'unchecked';
}

export const describeProblem = ({ table, problem }: Blocker): string => (table ? `${table}: ${problem}` : problem);

export const reportBlockers = (blockers: Blocker[]): { blockers?: Blocker[]; blockerCount?: number } =>
  blockers.length > 0 ? { blockers: blockers.slice(0, MAX_BLOCKERS_SHOWN), blockerCount: blockers.length } : {};

/** The first few with their fixes, and how many more there are. */
export function describeBlockers(blockers: Blocker[]): string | undefined {
  const shown = blockers.slice(0, MAX_BLOCKERS_SHOWN).map((each) => `${describeProblem(each)} Fix: ${each.fix}`);
  const more = blockers.length - shown.length;
  return [...shown, ...(more > 0 ? [`And ${thousands(more)} more.`] : [])].join(' ') || undefined;
}

export const blockUnchecked = (problem: string, table?: string): Blocker => ({
  kind: 'unchecked',
  table,
  problem,
  fix: 'Run this again once it can be read.',
});

export function suggestDiscover({ DatabaseName = '' }: NamedCrawler, url: string, exclusions: string[]): string {
  const excluding = exclusions.length > 0 ? ['--exclude', ...exclusions] : [];
  return ['uncrawl', 'discover', url, '--database', DatabaseName, ...excluding].map(shellWord).join(' ');
}

const ON_DEMAND = 'Start the crawler from the migrations that change the source, instead of by the clock.';

/** What can do a crawler's work on the targets that uncrawl leaves alone. */
const REPLACEMENTS: Partial<Record<keyof CrawlerTargets, string>> = {
  DeltaTargets:
    "Athena reads new Delta commits by itself from a table with 'table_type' = 'DELTA', so replace any manifest table with one.",
  IcebergTargets: 'Have the writer commit through the Glue catalog, which keeps the table current.',
  HudiTargets: "Turn on Hudi's sync to the Glue catalog in the writer.",
};

export function blockOtherTargets({ Name, Targets }: NamedCrawler): Blocker[] {
  const { S3Targets = [], CatalogTargets = [], ...others } = Targets ?? {};
  const afterwards =
    S3Targets.length + CatalogTargets.length > 0
      ? 'Then take these targets out of this crawler.'
      : `Then stop whatever starts it; for a schedule, run: aws glue stop-crawler-schedule --crawler-name ${shellWord(Name)}`;
  return Object.entries(others)
    .filter(([, targets]) => targets?.length)
    .map(([field]) => ({
      kind: 'unsupported',
      problem: `It has ${field.replace(/Targets$/, '').replace('Jdbc', 'JDBC')} targets, which uncrawl does not keep.`,
      fix: `${REPLACEMENTS[field as keyof CrawlerTargets] ?? ON_DEMAND} ${afterwards}`,
    }));
}

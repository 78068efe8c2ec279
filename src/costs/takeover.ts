import { configuredPatterns } from '../config/settings.ts';
import { type Blocker, describeBlockers, reportBlockers } from '../crawlers/blockers.ts';
import type { Coverage } from '../crawlers/coverage.ts';
import { readConfigured } from '../crawlers/objections.ts';
import { examineCrawlers } from '../crawlers/readiness.ts';
import type { Context } from '../run/context.ts';

const UNFINISHED: Blocker = {
  kind: 'unchecked',
  problem: 'The run stopped before its tables were checked.',
  fix: 'Name it to retire, which can carry on.',
};

export interface Takeover {
  /** `yes`: `retire` has nothing against it. `likely`: there is no config, so its data was not looked at. */
  takeOver: 'yes' | 'likely' | 'not yet' | 'no' | 'unknown';
  /** True for `yes` and `likely`, and null for `unknown`. */
  canTakeOver: boolean | null;
  whyNot?: string;
}

function judge(blockers: Blocker[], ifNone: 'yes' | 'likely'): Takeover {
  if (blockers.length === 0) return { takeOver: ifNone, canTakeOver: true };
  const has = (kind: Blocker['kind']): boolean => blockers.some((blocker) => blocker.kind === kind);
  const why = { whyNot: describeBlockers(blockers), ...reportBlockers(blockers) };
  if (has('unsupported')) return { takeOver: 'no', canTakeOver: false, ...why };
  return has('fixable')
    ? { takeOver: 'not yet', canTakeOver: false, ...why }
    : { takeOver: 'unknown', canTakeOver: null, ...why };
}

/** Puts each crawler through the checks of `retire`. Without a config, only through those that read no data. */
export async function judgeTakeovers(context: Context, coverages: Coverage[]) {
  if (configuredPatterns(context.config).length === 0) {
    const { listObjections } = readConfigured({ tables: [{ match: '*.*' }] });
    return coverages.map((coverage) => ({ coverage, takeover: judge(listObjections(coverage), 'likely') }));
  }
  const { listObjections } = readConfigured(context.config);
  const { waitFor, running } = examineCrawlers(
    context,
    coverages.filter((coverage) => listObjections(coverage).length === 0),
  );
  await running;
  return Promise.all(
    coverages.map(async (coverage) => {
      const found = (await waitFor(coverage)).flatMap((verdict) => verdict?.blockers ?? UNFINISHED);
      return { coverage, takeover: judge([...listObjections(coverage), ...new Set(found)], 'yes') };
    }),
  );
}

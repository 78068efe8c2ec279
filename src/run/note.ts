import { plural, type Tally } from '../text.ts';

/** A note for a report, unless the tally is empty. `rest` must suit any count. */
export const describeTally = (tally: Tally, noun: string, rest: string): string[] =>
  tally.count > 0 ? [`${plural(tally.count, noun)} ${rest}: ${tally}.`] : [];

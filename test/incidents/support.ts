import { describeRun, draftAlerts } from '../../src/run/alert.ts';
import { NOW } from '../support/harness.ts';

export const outcomeFor = (report, time = NOW) =>
  describeRun(
    { command: 'sync', ok: true, done: true, ...report },
    { input: {}, time, patterns: ['db.*'], mustFinish: true },
  );

/** The message of a scheduled run that remembers nothing. */
export const alertFor = (report) => draftAlerts(outcomeFor(report), [], () => undefined)[0].alert;

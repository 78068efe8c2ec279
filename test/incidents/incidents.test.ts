import { expect, it } from 'vitest';
import { MESSAGE_BYTES } from '../../src/aws/sns.ts';
import { draftAlerts } from '../../src/run/alert.ts';
import { encodeCheckpoint } from '../../src/run/checkpoint.ts';
import { describeFinding } from '../../src/run/findings.ts';
import { recordNews } from '../../src/run/incidents.ts';
import { NOW } from '../support/harness.ts';
import { outcomeFor } from './support.ts';

const entry = (status, rest = {}) => ({ table: 'db.t', status, notes: [], ...rest });
const WELL = entry('unchanged');
const DENIED = entry('failed', { reason: 'Denied.' });

function finding(kinds, { count = 1, hidesData = true, error = '', ...rest } = {}) {
  const findings = kinds.map((kind) => ({ kind, problem: 'Bad.', count, examples: [], mend: 'Fix it', hidesData }));
  return entry('failed', { findings, reason: findings.map(describeFinding).join(' ') + error, ...rest });
}
const stopped = (...names) => entry('stale', { stoppedSeries: names.map((name) => ({ name, status: 'stale' })) });
const resume = encodeCheckpoint({ unfinished: [['db.t', null]], unstarted: [] });
const UNFINISHED = { tables: [entry('changed')], done: false, execution: 'x', next: { resume } };

/** Plays one report a day, and gives each day's alert. */
function play(days) {
  let known = [];
  return days.map((day, at) => {
    const outcome = outcomeFor(day.tables ? day : { tables: [day] }, new Date(NOW.getTime() + at * 86_400_000));
    const drafts = draftAlerts(outcome, known, () => undefined);
    known = recordNews(
      known,
      drafts.map(({ news }) => news),
      outcome.time,
    );
    return drafts[0]?.alert;
  });
}

it.each([
  ['reminds every three days', Array(7).fill(DENIED), ['1 failed', '', '', '1 still open', '', '', '1 still open']],
  [
    'says once that it is worse',
    ['stale', 'critical', 'stale', 'critical'].map((status) => entry(status)),
    ['1 stale', '1 critical', '', ''],
  ],
  ['opens again after a recovery', [DENIED, WELL, DENIED], ['1 failed', '1 recovered', '1 failed']],
  ['passes over a growing count', [finding(['a']), finding(['a'], { count: 9 })], ['1 failed', '']],
  [
    'sees a finding start to hide data',
    [finding(['a'], { hidesData: false }), finding(['a'])],
    ['1 failed', '1 failed'],
  ],
  [
    'tells kinds apart',
    [finding(['a']), finding(['a', 'b']), finding(['b'])],
    ['1 failed', '1 failed, 1 still open', '1 recovered, 1 still open'],
  ],
  [
    'sees an error beside a finding',
    [finding(['a']), finding(['a'], { error: ' Denied.' })],
    ['1 failed', '1 failed, 1 still open'],
  ],
  [
    'tells series apart',
    [stopped('k=a'), stopped('k=a'), stopped('k=a', 'k=b')],
    ['1 stale', '', '1 stale, 1 still open'],
  ],
  ['takes no skipped table for well', [DENIED, entry('skipped'), DENIED], ['1 failed', '', '']],
  ['takes no unfinished table for well', [DENIED, UNFINISHED, WELL], ['1 failed', '', '1 recovered']],
  ['takes no failed check for well', [entry('stale'), DENIED], ['1 stale', '1 failed, 1 still open']],
  ["leaves other tables' incidents", [DENIED, { ...WELL, table: 'db.other' }, DENIED], ['1 failed', '', '']],
  [
    'needs as full a check to close',
    [finding(['a']), { ...WELL, unchecked: ['Not listed.'] }, WELL],
    ['1 failed', '', '1 recovered'],
  ],
  [
    'closes under the same gap',
    [finding(['a'], { unchecked: ['From 03-01.'] }), { ...WELL, unchecked: ['From 03-02.'] }],
    ['1 failed', '1 recovered'],
  ],
  ['closes a pattern that works again', [{ ...DENIED, table: 'db.*' }, WELL], ['1 failed', '1 recovered']],
  ['always says that it did not finish', Array(2).fill({ tables: [], done: false }), Array(2).fill('did not finish')],
])('%s', (_, days, headlines) => {
  expect(play(days).map((alert) => alert?.subject.replace('uncrawl sync: ', '') ?? '')).toEqual(headlines);
});

it('leads with what is new, then what recovered, then what is open', () => {
  const tables = (...statuses) => ({ tables: statuses.map((status, at) => entry(status, { table: `db.t${at}` })) });
  expect(play([tables('critical', 'empty', 'fresh'), tables('critical', 'fresh', 'stale')])[1].message).toBe(
    [
      'uncrawl sync looked at 3 tables: 1 stale, 1 recovered, 1 still open.',
      'STALE  db.t2',
      'Recovered:\n  db.t1: empty, first seen 2024-03-05 12:00:00 UTC',
      'Still open:\n  db.t0: critical, first seen 2024-03-05 12:00:00 UTC',
    ].join('\n\n'),
  );
});

it("stays within SNS's limit with every list full", () => {
  const tables = (isWell) =>
    Array.from({ length: 9000 }, (_, at) => ({
      ...(isWell(at % 3) ? WELL : DENIED),
      table: `db.${'é'.repeat(50)}${at}`,
    }));
  const last = { tables: tables((part) => part === 1), done: false, next: { tables: 'x'.repeat(65_000) } };
  const { subject, message } = play([{ tables: tables((part) => part === 0) }, last])[1];
  expect(subject).toBe('uncrawl sync: 3,000 failed, 3,000 recovered, 3,000 still open, did not finish');
  expect(Buffer.byteLength(message)).toBeLessThan(MESSAGE_BYTES);
});

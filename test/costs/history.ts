import { NOW } from '../support/harness.ts';

export const HOUR = 3_600_000;
export const DAY = 24 * HOUR;
export const ago = (milliseconds) => new Date(NOW.getTime() - milliseconds);

export const spark = (NumberOfWorkers, WorkerType = 'G.1X') => ({
  Command: { Name: 'glueetl' },
  GlueVersion: '4.0',
  WorkerType,
  NumberOfWorkers,
});

export const jobRun = (ExecutionTime, more = {}) => ({
  StartedOn: ago(HOUR),
  JobRunState: 'SUCCEEDED',
  ExecutionTime,
  ...more,
});

/** `count` runs, the newest an hour ago. */
export const runsEvery = (interval, count, runSeconds) =>
  Array.from({ length: count }, (_, at) => jobRun(runSeconds(at), { StartedOn: ago(HOUR + at * interval) }));

export const crawl = (minutes, DPUHour, started = 2 * HOUR) => ({
  State: 'COMPLETED',
  StartTime: ago(started),
  EndTime: ago(started - minutes * 60_000),
  DPUHour,
});

export type Status =
  | 'changed'
  | 'unchanged'
  | 'skipped'
  | 'failed'
  | 'fresh'
  | 'stale'
  | 'critical'
  | 'empty'
  | 'incremental'
  | 'bootstrap';

export interface TableReport {
  table: string;
  status: Status;
  /** Why it was skipped, failed or needs attention. */
  reason?: string;
  /** What was passed over, and why. */
  notes: string[];
  /** What its status does not vouch for, a short sentence each. Tables with the same gap have the same sentence. */
  unchecked?: string[];
}

export interface Report<Entry extends TableReport = TableReport> {
  command: string;
  /** Nothing failed or needs attention. */
  ok: boolean;
  /** False if the run stopped at a deadline; `next` then carries on. */
  done: boolean;
  /** Nothing was written: `changed` means that something would be. */
  dryRun?: boolean;
  tables: Entry[];
  next?: Record<string, unknown>;
}

/** The statuses that need attention, worst first. */
export const NEEDS_ATTENTION: readonly Status[] = ['critical', 'failed', 'stale', 'empty'];

/** What `costs` and `retire` report beside tables. */
interface Beside {
  crawlers?: (Omit<TableReport, 'table'> & { crawler: string })[];
  jobs?: (Omit<TableReport, 'table'> & { job: string })[];
  problems?: string[];
}

/** Everything that a report gives a status, in the shape of a table's entry. */
export const listEntries = ({
  command,
  tables,
  crawlers = [],
  jobs = [],
  problems = [],
}: Report & Beside): TableReport[] => [
  ...problems.map((problem) => failed(command, problem)),
  ...crawlers.map(({ crawler, ...entry }) => ({ ...entry, table: `crawler ${crawler}` })),
  ...jobs.map(({ job, ...entry }) => ({ ...entry, table: `job ${job}` })),
  ...tables,
];

export const needsAttention = ({ status }: Pick<TableReport, 'status'>): boolean => NEEDS_ATTENTION.includes(status);

export const skipped = (table: string, reason: string): TableReport => ({
  table,
  status: 'skipped',
  reason,
  notes: [],
});

export const failed = (table: string, reason: string): TableReport => ({ table, status: 'failed', reason, notes: [] });

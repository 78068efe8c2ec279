import { Withdrawn } from '../aws/aws.ts';
import { errorMessage } from '../errors.ts';
import type { TableReport } from '../run/report.ts';
import { skipReason, tableKind } from '../tables/kind.ts';
import { watermarkByColumn } from './by-column.ts';
import { watermarkByCommits } from './by-commits.ts';
import { watermarkByFiles } from './by-files.ts';
import type { Check, Watermark } from './check.ts';
import { verdictOn } from './verdict.ts';

export interface WatermarkReport extends TableReport {
  /** An ISO instant in UTC. For a date it is the start of that day in the table's zone. */
  watermark: string | null;
  /** The column's own value, at full precision. */
  value: string | null;
  column?: string;
  scannedBytes: number;
}

export interface FreshnessReport extends WatermarkReport {
  /** What the watermark is the time of. */
  source?: 'column' | 'files' | 'commits';
  ageSeconds?: number;
}

/** Gives a table that was never checked the fields that every other one has. */
export const completed = <Entry extends TableReport>({ table, status, ...entry }: Entry) => ({
  table,
  status,
  watermark: null as string | null,
  value: null as string | null,
  scannedBytes: 0,
  ...entry,
});

type Judgement = Pick<FreshnessReport, 'status' | 'reason' | 'ageSeconds'>;

/** Finds the mark and judges it. A failure is reported with what it scanned; only `Withdrawn` is thrown. */
async function reportOn(
  check: Check,
  find: () => Promise<Watermark | undefined>,
  judge: (mark: Watermark | undefined) => Judgement,
): Promise<FreshnessReport> {
  const { table, usage, notes } = check;
  let [mark, judgement]: [Watermark?, Judgement?] = [];
  try {
    mark = await find();
    judgement = judge(mark);
  } catch (error) {
    if (error instanceof Withdrawn) throw error;
    judgement = { status: 'failed', reason: errorMessage(error) };
  }
  return {
    table: table.id,
    ...judgement,
    watermark: mark ? new Date(mark.instant).toISOString() : null,
    value: mark?.value ?? null,
    column: table.settings.freshness?.column,
    scannedBytes: usage.scannedBytes,
    notes,
  };
}

export const readWatermark = (check: Check, column: string): Promise<WatermarkReport> =>
  reportOn(
    check,
    () => watermarkByColumn(check, column, true),
    (mark) => ({ status: mark ? 'incremental' : 'bootstrap' }),
  );

export async function checkFreshness(check: Check): Promise<FreshnessReport> {
  const { table, notes } = check;
  const column = table.settings.freshness?.column;
  const kind = tableKind(table);
  const by = async (source: FreshnessReport['source'], subject: string, find: () => Promise<Watermark | undefined>) => {
    const empty = {
      status: 'empty',
      reason: source === 'files' ? 'It has no data files.' : 'It has no rows.',
    } as const;
    return { ...(await reportOn(check, find, (mark) => (mark ? verdictOn(check, mark, subject) : empty))), source };
  };
  if (column) return by('column', `newest ${column}`, () => watermarkByColumn(check, column, false));
  if (kind === 'iceberg') return by('commits', 'last commit that changed data', () => watermarkByCommits(check));
  if (kind === 'view' || kind === 'link' || !table.definition.StorageDescriptor?.Location?.startsWith('s3')) {
    const reason = `${skipReason(table)} Give it a freshness column to have it checked.`;
    return completed({ table: table.id, status: 'skipped', reason, notes });
  }
  notes.push(BY_FILE_TIME);
  return by('files', 'newest data file', () => watermarkByFiles(check));
}

export const BY_FILE_TIME = 'No column is set, so this goes by the time of the newest data file in S3.';

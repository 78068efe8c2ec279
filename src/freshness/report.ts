import { Stopped } from '../aws/aws.ts';
import { errorMessage } from '../errors.ts';
import type { Finding } from '../run/finding.ts';
import { describeFinding, listFindings } from '../run/findings.ts';
import type { TableReport } from '../run/report.ts';
import { skipReason, tableKind } from '../tables/kind.ts';
import { parseLocation } from '../tables/table.ts';
import { watermarkByColumn } from './by-column.ts';
import { watermarkByCommits } from './by-commits.ts';
import { watermarkByFiles } from './by-files.ts';
import type { Check, Watermark } from './check.ts';
import { describeLanding, verdictOn } from './verdict.ts';

export interface WatermarkReport extends TableReport {
  /** An ISO instant in UTC. For a date it is the start of that day in the table's zone. */
  watermark: string | null;
  /** The column's own value, at full precision. */
  value: string | null;
  column?: string;
  scannedBytes: number;
  /** What hides or doubles its data, as far as the check saw. */
  findings?: Finding[];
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

/** Finds the mark and judges it. A failure is reported with what it scanned; only `Stopped` is thrown. */
async function reportOn(
  check: Check,
  find: () => Promise<Watermark | undefined>,
  judge: (mark: Watermark | undefined) => Judgement,
): Promise<FreshnessReport> {
  const { table, usage, notes } = check;
  let mark: Watermark | undefined;
  let judgement: Judgement;
  try {
    mark = await find();
    judgement = judge(mark);
  } catch (error) {
    if (error instanceof Stopped) throw error;
    judgement = { status: 'failed', reason: errorMessage(error) };
  }
  return {
    table: table.id,
    ...judgement,
    watermark: mark ? new Date(mark.instant).toISOString() : null,
    value: mark?.value ?? null,
    column: table.settings.freshness?.column,
    scannedBytes: usage.scannedBytes,
    findings: listFindings(table, check.files?.tallies ?? {}).filter(({ hidesData }) => hidesData),
    notes,
  };
}

/** Sentences about the data that queries miss or double. Hidden data that is newer than the watermark comes first. */
function describeHidden(check: Check, { findings = [], watermark, status }: WatermarkReport): string[] {
  const hidden = check.files?.newestHidden;
  const sentences = findings.map(describeFinding);
  if (findings.length === 0 || !hidden || hidden.modified <= Date.parse(watermark ?? '')) return sentences;
  const cause = status === 'stale' || status === 'critical' || status === 'empty' ? 'Newer data is hidden. ' : '';
  return [`${cause}${describeLanding(check, hidden)}, where no query reads them.`, ...sentences];
}

/** A load can use the watermark of what is visible, so hidden data is only noted. */
export async function readWatermark(check: Check, column: string): Promise<WatermarkReport> {
  const report = await reportOn(
    check,
    () => watermarkByColumn(check, column, true),
    (mark) => ({ status: mark ? 'incremental' : 'bootstrap' }),
  );
  return { ...report, notes: [...report.notes, ...describeHidden(check, report)] };
}

/** A table with hidden or doubled data is not well, however new the rest is. */
function withHiddenData(check: Check, report: FreshnessReport): FreshnessReport {
  const hidden = describeHidden(check, report);
  if (hidden.length === 0) return report;
  const { status, reason = 'It has fresh data, but queries miss or double some rows.' } = report;
  return { ...report, status: status === 'fresh' ? 'failed' : status, reason: [reason, ...hidden].join(' ') };
}

export async function checkFreshness(check: Check): Promise<FreshnessReport> {
  const { table, notes } = check;
  const column = table.settings.freshness?.column;
  const kind = tableKind(table);
  const by = async (source: FreshnessReport['source'], subject: string, find: () => Promise<Watermark | undefined>) => {
    const empty = {
      status: 'empty',
      reason: source === 'files' ? 'It has no data files that queries read.' : 'It has no rows.',
    } as const;
    const report = await reportOn(check, find, (mark) => (mark ? verdictOn(check, mark, subject) : empty));
    return { ...withHiddenData(check, report), source };
  };
  if (column) return by('column', `newest ${column}`, () => watermarkByColumn(check, column, false));
  if (kind === 'iceberg') return by('commits', 'last commit that changed data', () => watermarkByCommits(check));
  if (kind === 'view' || kind === 'link' || !parseLocation(table.definition.StorageDescriptor?.Location)) {
    const reason = `${skipReason(table)} Give it a freshness column to have it checked.`;
    return completed({ table: table.id, status: 'skipped', reason, notes });
  }
  notes.push(BY_FILE_TIME);
  return by('files', 'newest data file', () => watermarkByFiles(check));
}

export const BY_FILE_TIME = 'No column is set, so this goes by the time of the newest data file in S3.';

import type { Row } from './harness.ts';

const CALL_LABELS = { glue: 'Glue', s3: 'S3', athena: 'Athena', throttled: 'throttled' };

const formatCalls = ({ calls }: Row): string =>
  Object.entries(calls ?? {})
    .filter(([, count]) => count > 0)
    .map(([kind, count]) => `${count.toLocaleString('en')} ${CALL_LABELS[kind as keyof typeof CALL_LABELS]}`)
    .join(', ');

const COLUMNS: { title: string; numeric?: boolean; format(row: Row): string | undefined }[] = [
  { title: 'Workload', format: (row) => row.workload },
  { title: 'Run by', format: (row) => row.subject },
  { title: 'Seconds', numeric: true, format: (row) => row.seconds?.toFixed(2) },
  { title: 'CPU', numeric: true, format: (row) => row.cpuSeconds?.toFixed(1) },
  { title: 'Calls', format: formatCalls },
  { title: 'Peak RSS, MB', numeric: true, format: (row) => row.peakMegabytes?.toFixed(0) },
  { title: 'Result', format: (row) => (row.met === false ? `MISSED: ${row.result}` : row.result) },
];

export function formatResults(rows: Row[]): string {
  const columns = COLUMNS.map(({ title, numeric, format }) => {
    const cells = [title, ...rows.map((row) => format(row) ?? '')];
    const width = Math.max(...cells.map((cell) => cell.length));
    const padded = cells.map((cell) => (numeric ? cell.padStart(width) : cell.padEnd(width)));
    padded.splice(1, 0, (numeric ? ':' : '').padStart(width, '-'));
    return padded;
  });
  const formatLine = (line: number): string => `| ${columns.map((cells) => cells[line]).join(' | ')} |`;
  return Array.from({ length: rows.length + 2 }, (_, line) => formatLine(line)).join('\n');
}

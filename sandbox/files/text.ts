import { type Cell, type FileTable, rowObjects } from './table.ts';

export interface CsvOptions {
  delimiter?: string;
  header?: boolean;
  /** Quotes every field, not only those that need it. */
  quoteAll?: boolean;
  newline?: string;
}

export function csvFile({ columns, rows }: FileTable, options: CsvOptions = {}): Buffer {
  const { delimiter = ',', header = true, quoteAll = false, newline = '\n' } = options;
  const field = (cell: Cell): string => {
    const text = String(cell ?? '');
    return quoteAll || text.includes(delimiter) || /["\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
  };
  const lines = header ? [columns.map(({ name }) => name), ...rows] : rows;
  return Buffer.from(lines.map((row) => row.map(field).join(delimiter) + newline).join(''));
}

/** Like `JSON.stringify`, which refuses a bigint. */
function toJson(cell: Cell): string {
  if (Array.isArray(cell)) return `[${cell.map(toJson)}]`;
  if (cell === null || typeof cell !== 'object') return typeof cell === 'bigint' ? String(cell) : JSON.stringify(cell);
  return `{${Object.entries(cell).map(([key, value]) => `${JSON.stringify(key)}:${toJson(value)}`)}}`;
}

export const jsonFile = (table: FileTable): Buffer =>
  Buffer.from(
    rowObjects(table)
      .map((row) => `${toJson(row)}\n`)
      .join(''),
  );

import { parquetTableFile } from './files/parquet.ts';
import type { Cell as FileCell } from './files/table.ts';

const TYPES = {
  string: 'string',
  boolean: 'boolean',
  int32: 'int',
  int64: 'bigint',
  double: 'double',
  date: 'date',
  timestamp: 'timestamp',
} as const;

type Cell = string | number | bigint | boolean | Date | null;

export interface ParquetColumn {
  name: string;
  type: keyof typeof TYPES;
  /** Dates and timestamps are Date objects, ISO text or epoch milliseconds. */
  data: Cell[];
}

/** A Parquet file of nullable columns, given column by column. */
export const parquetFile = (columns: ParquetColumn[]): Uint8Array =>
  parquetTableFile({
    columns: columns.map(({ name, type }) => ({ name, type: TYPES[type] })),
    rows: (columns[0]?.data ?? []).map((_, row) =>
      columns.map(({ type, data }) => toFileCell(type, data[row] ?? null)),
    ),
  });

function toFileCell(type: ParquetColumn['type'], cell: Cell): FileCell {
  if (cell === null || (type !== 'date' && type !== 'timestamp')) return cell as FileCell;
  const time = new Date(typeof cell === 'string' ? cell : Number(cell)).toISOString();
  return time.slice(0, type === 'date' ? 10 : -1);
}

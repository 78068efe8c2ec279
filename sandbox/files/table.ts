export type PlainType = 'string' | 'boolean' | 'int' | 'bigint' | 'float' | 'double' | 'date' | 'timestamp';
/** A map's keys are strings. */
export type ColumnType = PlainType | { array: ColumnType } | { map: ColumnType } | { struct: FileColumn[] };

export interface FileColumn {
  name: string;
  type: ColumnType;
}

/** A date is `2024-03-05` and a timestamp `2024-03-05 12:00:00.000`. Structs and maps are objects. */
export type Cell = string | number | bigint | boolean | null | Cell[] | { [key: string]: Cell };
export type Members = Record<string, Cell>;

/** What a test file holds. Every column may be null. */
export interface FileTable {
  columns: FileColumn[];
  rows: Cell[][];
}

export const epochDays = (date: Cell): number => Date.parse(String(date)) / 86_400_000;
export const epochMilliseconds = (timestamp: Cell): number => Date.parse(`${String(timestamp).replace(' ', 'T')}Z`);

export const rowObjects = ({ columns, rows }: FileTable): Members[] =>
  rows.map((row) => Object.fromEntries(columns.map(({ name }, at) => [name, row[at] ?? null])));

/** A cell with each plain value inside it converted. */
export function convertCell(
  type: ColumnType,
  cell: Cell | undefined,
  convert: (type: PlainType, cell: Cell) => unknown,
): unknown {
  if (cell === null || cell === undefined) return null;
  if (typeof type === 'string') return convert(type, cell);
  if ('array' in type) return (cell as Cell[]).map((item) => convertCell(type.array, item, convert));
  const fields = 'struct' in type ? type.struct : Object.keys(cell).map((name) => ({ name, type: type.map }));
  return Object.fromEntries(
    fields.map((field) => [field.name, convertCell(field.type, (cell as Members)[field.name], convert)]),
  );
}

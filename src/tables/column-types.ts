const INTEGERS = ['tinyint', 'smallint', 'int', 'bigint'];
const SYNONYMS: Record<string, string> = { integer: 'int', long: 'bigint', decimal: 'decimal(10,0)' };

/** Stands for a Parquet type that Hive has no name for. It conflicts with nothing, and is never written. */
export const UNKNOWN_TYPE = '?';

/** One spelling for each Hive type. */
export const normalType = (type = ''): string =>
  type
    .toLowerCase()
    .replace(/[\s`]/g, '')
    .replace(/\b(integer|long|decimal)(?=[,>]|$)/g, (name) => SYNONYMS[name] ?? name);

/** Splits at the commas that lie inside no brackets. */
function splitParts(text: string): string[] {
  const parts: string[] = [];
  let depth = 0;
  let start = 0;
  for (const { 0: mark, index } of `${text},`.matchAll(/[<(,)>]/g)) {
    if (mark !== ',') depth += '<('.includes(mark) ? 1 : -1;
    else if (depth === 0) {
      parts.push(text.slice(start, index));
      start = index + 1;
    }
  }
  return parts;
}

/** The parts of a struct by name, or of an array or a map by position. */
function nestedIn(type: string): { kind: string; parts: Map<string, string> } | undefined {
  const [, kind, inner = ''] = /^(struct|array|map)<(.*)>$/.exec(type) ?? [];
  if (!kind) return undefined;
  const parts = splitParts(inner).map((part, at): [string, string] => {
    const colon = kind === 'struct' ? part.indexOf(':') : -1;
    return [colon < 0 ? String(at) : part.slice(0, colon), part.slice(colon + 1)];
  });
  return { kind, parts: new Map(parts) };
}

/** Whether values written as one plain type are read rightly as another. */
type Conversion = (written: string, read: string) => boolean;

/** Applies a conversion all the way down. Struct fields go by name, and one that either side lacks is no conflict. */
const throughout = (converts: Conversion): Conversion =>
  function fits(written, read): boolean {
    const [from, to] = [nestedIn(written), nestedIn(read)];
    if (!from || !to) return converts(written, read);
    return (
      from.kind === to.kind &&
      [...from.parts].every(([name, type]) => !to.parts.has(name) || fits(type, to.parts.get(name) ?? ''))
    );
  };

const isText = (type: string): boolean => /^(string|varchar|char)\b/.test(type);
const parseDecimal = (type: string): number[] | undefined =>
  /^decimal\((\d+),(\d+)\)$/.exec(type)?.slice(1).map(Number);

export function widens(written: string, read: string): boolean {
  if (written === read || (written === 'float' && read === 'double')) return true;
  if (INTEGERS.includes(written)) return INTEGERS.indexOf(read) > INTEGERS.indexOf(written);
  const [[digits = Infinity, scale] = [], [room = 0, sameScale] = []] = [parseDecimal(written), parseDecimal(read)];
  return (isText(written) && read === 'string') || (digits <= room && scale === sameScale);
}

/** In a text file a whole number is also a decimal one, and every plain value is also text. */
export const widensInText: Conversion = (written, read) =>
  widens(written, read) ||
  (INTEGERS.includes(written) && read === 'double') ||
  (read === 'string' && written !== 'binary' && !nestedIn(written));

export const widensByName = throughout(widens);
export const widensInTextByName = throughout(widensInText);

/** Parquet stores small integers as INT32 and text as bytes, and writers may leave out the annotation. */
export const parquetReadsAs = throughout(
  (written, read) =>
    written === UNKNOWN_TYPE ||
    widens(written, read) ||
    (written === 'int' && INTEGERS.includes(read)) ||
    [written, read].every((type) => isText(type) || type === 'binary'),
);

/** The paths of the struct fields that were written but are not read. */
export function unreadFields(path: string, written: string, read: string): string[] {
  const [from, to] = [nestedIn(written), nestedIn(read)];
  if (!from || !to) return [];
  return [...from.parts].flatMap(([name, type]) => {
    const [inner, known] = [from.kind === 'struct' ? `${path}.${name}` : path, to.parts.get(name)];
    return known === undefined ? [inner] : unreadFields(inner, type, known);
  });
}

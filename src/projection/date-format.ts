import { escapeRegExp } from '../text.ts';

// A hand-written projection may go down to milliseconds, which a layout's periods never do.
const LETTERS = 'yMdHmsS';
const FIELD = /^(yyyy|uuuu|yy|MM?|dd?|HH?|mm?|ss?|SSS)$/;
const SLIPS: Record<string, string> = {
  Y: 'the year of the week, which is wrong around New Year; write yyyy',
  DD: 'the day of the year; write dd',
  h: 'the hour on a 12-hour clock; write HH',
};

/** The projection may be right, but uncrawl cannot tell. */
export class Unevaluated extends Error {
  override name = 'Unevaluated';
}

/** A `projection.<key>.format`, in UTC. */
export interface DateFormat {
  /** The finest field: 0 for years, 1 for months, 2 for days and so on. */
  precision: number;
  hasYear: boolean;
  /** A regular expression, without groups, for its values in either padding. */
  source: string;
  print(time: number): string;
  /** Undefined unless `print` would spell the time just so. */
  read(text: string): number | undefined;
}

type Piece = string | { rank: number; width: number };

function parsePiece([token, quoted, letter]: RegExpMatchArray): Piece {
  if (token === "'") throw new Error('it has a quote without its partner');
  if (!letter) return (quoted ?? token).replaceAll("''", "'");
  if (FIELD.test(token)) return { rank: LETTERS.indexOf(letter.replace('u', 'y')), width: token.length };
  const slip = SLIPS[token] ?? SLIPS[letter];
  throw slip ? new Error(`${token} is ${slip}`) : new Unevaluated(`uncrawl does not evaluate ${token}`);
}

export function dateFormat(pattern: string): DateFormat {
  const pieces = [...pattern.matchAll(/'((?:[^']|'')+)'|([A-Za-z])\2*|[^A-Za-z']+|''?/g)].map(parsePiece);
  const fields = pieces.filter((piece) => typeof piece !== 'string');
  if (fields.length === 0) throw new Error('it has no date field');
  const sourceWith = (digits: (width: number) => string): string =>
    pieces.map((piece) => (typeof piece === 'string' ? escapeRegExp(piece) : digits(piece.width))).join('');
  const matcher = new RegExp(`^${sourceWith((width) => `(\\d{${width},${Math.max(width, 2)}})`)}$`);

  function print(time: number): string {
    const numbers = (new Date(time).toJSON() ?? '').match(/\d+/g) ?? [];
    const digits = ({ rank, width }: (typeof fields)[number]): string =>
      width === 1 ? String(Number(numbers[rank])) : (numbers[rank] ?? '').slice(-width);
    return pieces.map((piece) => (typeof piece === 'string' ? piece : digits(piece))).join('');
  }

  function read(text: string): number | undefined {
    const match = matcher.exec(text);
    if (!match) return undefined;
    const date: [number, number, number, ...number[]] = [1970, 1, 1, 0, 0, 0, 0];
    for (const [at, { rank, width }] of fields.entries())
      date[rank] = Number(match[at + 1]) + (rank === 0 && width === 2 ? 2000 : 0);
    const [year, month, ...rest] = date;
    const time = Date.UTC(year, month - 1, ...rest);
    return print(time) === text ? time : undefined;
  }

  const source = sourceWith((width) => (width > 2 ? `\\d{${width}}` : '\\d\\d?'));
  const ranks = fields.map(({ rank }) => rank);
  return { precision: Math.max(...ranks), hasYear: ranks.includes(0), source, print, read };
}

import { escapeRegExp } from '../text.ts';
import { type DateFields, type Unit, unitRank } from './period.ts';

export interface DateField {
  unit: Unit;
  padded: boolean;
}

/** How a date is spelt: the part of Java's DateTimeFormatter that partitions use. */
export type DatePattern = (string | DateField)[];

const LETTERS: Record<string, DateField> = {
  yyyy: { unit: 'year', padded: true },
  MM: { unit: 'month', padded: true },
  M: { unit: 'month', padded: false },
  dd: { unit: 'day', padded: true },
  d: { unit: 'day', padded: false },
  HH: { unit: 'hour', padded: true },
  H: { unit: 'hour', padded: false },
};

export const fieldsIn = (pattern: DatePattern): DateField[] => pattern.filter((piece) => typeof piece !== 'string');

export function parseDatePattern(text: string): DatePattern {
  const pattern = [...text.matchAll(/'((?:[^']|'')+)'|([A-Za-z])\2*|[^A-Za-z']+|''?/g)].map(
    ([token, quoted, letter]) => {
      const field = Object.hasOwn(LETTERS, token) ? LETTERS[token] : undefined;
      if ((letter && !field) || token === "'") {
        throw new Error(
          `"${token}" in "${text}" is none of yyyy, MM, M, dd, d, HH and H; put other letters in 'quotes'`,
        );
      }
      return field ?? (quoted ?? token).replaceAll("''", "'");
    },
  );
  if (fieldsIn(pattern).length === 0) throw new Error(`"${text}" has none of yyyy, MM, dd and HH`);
  return pattern;
}

export const printDatePattern = (pattern: DatePattern): string =>
  pattern
    .map((piece) => {
      if (typeof piece === 'string') return /[A-Za-z'{}|]/.test(piece) ? `'${piece.replaceAll("'", "''")}'` : piece;
      return piece.unit === 'year'
        ? 'yyyy'
        : { month: 'M', day: 'd', hour: 'H' }[piece.unit].repeat(piece.padded ? 2 : 1);
    })
    .join('');

export function formatField({ unit, padded }: DateField, date: DateFields): string {
  const field = date[unitRank(unit)] ?? 0;
  return padded && field < 10 ? `0${field}` : `${field}`;
}

export function formatDate(pattern: DatePattern, date: DateFields): string {
  let text = '';
  for (const piece of pattern) text += typeof piece === 'string' ? piece : formatField(piece, date);
  return text;
}

/** Captures a field in either padding, unless digits touch it and only its width says where it ends. */
export function fieldSource(field: DateField, before: unknown, after: unknown): string {
  if (field.unit === 'year') return '(\\d{4})';
  const touched = typeof before === 'object' || typeof after === 'object' || /^\d/.test(String(after));
  return touched && field.padded ? '(\\d\\d)' : '(\\d\\d?)';
}

export function datePatternRegExp(pattern: DatePattern): RegExp {
  const sources = pattern.map((piece, at) =>
    typeof piece === 'string' ? escapeRegExp(piece) : fieldSource(piece, pattern[at - 1], pattern[at + 1]),
  );
  return new RegExp(`^${sources.join('')}$`);
}

export const withPadding = (pattern: DatePattern, padded: (field: DateField) => boolean): DatePattern =>
  pattern.map((piece) =>
    typeof piece === 'string' || piece.unit === 'year' ? piece : { ...piece, padded: padded(piece) },
  );

const INTEGER = /^(0|-?[1-9]\d*)$/;
// An exponent counts only as programs write it, since 12E3 is more often a code than a number.
const NUMBER = /^-?(0|[1-9]\d*|(?=\.\d))(?:\.(\d+)(?:[eE][+-]?\d+)?|[eE][+-]\d+)?$/;
const DATE = /^\d{4}-\d\d-\d\d$/;
const TIMESTAMP = /^(\d{4}-\d\d-\d\d) ([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d{1,9})?$/;
const ISO_TIMESTAMP = /^(\d{4}-\d\d-\d\d)[ T]\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:?\d\d)?$/;
const MAX_NUMBER_LENGTH = 100;

const isNumber = (text: string): boolean => text.length <= MAX_NUMBER_LENGTH && NUMBER.test(text);

/** A whole number that fits, whether or not it is written with `.0`. */
const fitsBits = (bits: number) => {
  const safeLength = String(2 ** (bits - 1)).length - 1;
  return (text: string): boolean => {
    const whole = text.includes('.') ? text.replace(/\.0+$/, '') : text;
    if (whole.length > 20 || !INTEGER.test(whole)) return false;
    return whole.length <= safeLength || BigInt.asIntN(bits, BigInt(whole)) === BigInt(whole);
  };
};

const significantDigits = (text: string): string => text.replace(/[eE].*|[-.]/g, '').replace(/^0+|0+$/g, '');

/** Whether the nearest floating-point number has the digits that were written. */
const keepsDigits = (round: (value: number) => number, safeLength: number) => (text: string) => {
  if (!isNumber(text)) return /^(NaN|-?Infinity)$/.test(text);
  if (text.length <= safeLength && !/e/i.test(text)) return true;
  const digits = significantDigits(text);
  const value = round(Number(text));
  // A long whole number is an identifier, and its neighbours would not survive even if it did.
  if (INTEGER.test(text) && !Number.isSafeInteger(value)) return false;
  return [String(value), value.toPrecision(digits.length || 1)].some((shown) => significantDigits(shown) === digits);
};

function isDate(text = ''): boolean {
  const day = DATE.test(text) && !text.startsWith('0000') ? new Date(text).getUTCDate() : undefined;
  return day === Number(text.slice(8));
}

/** The forms that a value written as text may have. */
const FORMS = {
  boolean: (text) => /^(true|false)$/i.test(text),
  tinyint: fitsBits(8),
  smallint: fitsBits(16),
  int: fitsBits(32),
  bigint: fitsBits(64),
  noFraction: (text) => !text.includes('.'),
  float: keepsDigits(Math.fround, 6),
  double: keepsDigits(Number, 15),
  decimal: (text) => isNumber(text) && !/e/i.test(text),
  date: isDate,
  timestamp: (text) => isDate(TIMESTAMP.exec(text)?.[1]),
  milliseconds: (text) => !/\.\d{3}0*[1-9]/.test(text),
  isoOrEpoch: (text) => /^\d+(\.\d+)?$/.test(text) || isDate(ISO_TIMESTAMP.exec(text)?.[1]),
} satisfies Record<string, (text: string) => boolean>;

export type Form = keyof typeof FORMS;
const FORM_NAMES = Object.keys(FORMS) as Form[];

/** What the values of one column of a text file were like, without the values themselves. */
export interface Values {
  /** The longest plain value, if there was any. */
  longest?: string;
  /** For each form, the first value that did not have it. */
  unlike: Partial<Record<Form, string>>;
  /** The same, of the values that an engine would not make sense of either. */
  unread: Partial<Record<Form, string>>;
  /** The most digits before and after the point. */
  digits: number;
  scale: number;
  /** A delimited field was empty. */
  blank?: boolean;
  /** A JSON value was a string. */
  text?: boolean;
  /** The items of JSON arrays. */
  items?: Values;
  /** The members of JSON objects, by key as written. */
  fields?: Map<string, Values>;
  objects: number;
  members: number;
}

/** The key under which an object's members are pooled once it has too many keys to be a struct. */
export const OTHER_KEYS = '(too many keys)';

export const noValues = (): Values => ({ unlike: {}, unread: {}, digits: 0, scale: 0, objects: 0, members: 0 });

/** A slice of a string keeps the whole sample in memory, and a copy does not. */
export const detach = (text: string): string => Buffer.from(text, 'utf16le').toString('utf16le');
const MAX_EXAMPLE_LENGTH = 80;

/** The words for no value, which an engine rightly reads as NULL in any column but a string. */
export const MISSING = /^(|\\N|null|none|nan|n\/?a|-)$/i;

/** A number as an engine takes it: without a plus sign or padding. */
const trimNumber = (text: string): string => text.replace(/^\+?(-?)0*(?=\d)/, '$1');

/** A table's owner chose its types, so a value need only be read with its meaning, not as it was written. */
function isReadAs(form: Form, text: string): boolean {
  if (form === 'double' && /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i.test(text.slice(0, MAX_NUMBER_LENGTH))) return true;
  return MISSING.test(text) || FORMS[form](trimNumber(text));
}

export function addValue(values: Values, text: string): void {
  if (text.length > (values.longest?.length ?? -1)) values.longest = detach(text);
  for (const form of FORM_NAMES) {
    if (values.unread[form] !== undefined || FORMS[form](text)) continue;
    values.unlike[form] ??= detach(text.slice(0, MAX_EXAMPLE_LENGTH));
    if (!isReadAs(form, text)) values.unread[form] = detach(text.slice(0, MAX_EXAMPLE_LENGTH));
  }
  if (values.unread.decimal !== undefined) return;
  const [, whole = '', fraction = ''] = NUMBER.exec(text) ?? NUMBER.exec(trimNumber(text)) ?? [];
  values.digits = Math.max(values.digits, whole === '0' ? 0 : whole.length);
  values.scale = Math.max(values.scale, fraction.replace(/0+$/, '').length);
}

/** Adds what `more` saw to `values`, which comes to share nothing with it. */
function addValues(values: Values, more: Values): Values {
  if ((more.longest?.length ?? -1) > (values.longest?.length ?? -1)) values.longest = more.longest;
  values.unlike = { ...more.unlike, ...values.unlike };
  values.unread = { ...more.unread, ...values.unread };
  values.digits = Math.max(values.digits, more.digits);
  values.scale = Math.max(values.scale, more.scale);
  values.blank ||= more.blank;
  values.text ||= more.text;
  values.objects += more.objects;
  values.members += more.members;
  if (more.items) values.items = addValues(values.items ?? noValues(), more.items);
  if (more.fields) values.fields ??= new Map();
  for (const [key, field] of more.fields ?? [])
    values.fields?.set(key, addValues(values.fields.get(key) ?? noValues(), field));
  return values;
}

export const poolValues = (all: Iterable<Values>): Values => [...all].reduce(addValues, noValues());

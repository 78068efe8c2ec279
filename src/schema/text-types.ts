import { INTEGER_DIGITS } from './compare.ts';
import { quoted } from './formats/unreadable.ts';
import { type Form, poolValues, type Values } from './formats/values.ts';
import { type HiveType, MAX_PRECISION, primitive, type StructField } from './hive-type.ts';
import { chooseType, type TextSerde } from './infer-types.ts';

/** How an existing table reads text. */
export interface TextReading {
  serde: TextSerde;
  /** The column or field that a JSON key is read into. */
  nameFor(key: string): string;
  /** The table lists the formats of its timestamps. */
  ownTimestamps: boolean;
  /** Discovery chose its types, so nobody has agreed to lose a code's leading zeros. */
  guessed: boolean;
}

/** A value stands in for a type where none that follows from the table's would read it. */
const unreadable = (value = ''): HiveType => primitive(quoted(value));

function decimalFor(values: Values, digits: number, scale: number): string | undefined {
  const needed = Math.max(scale, values.scale);
  const precision = Math.max(digits, values.digits) + needed;
  return values.unread.decimal === undefined && precision <= MAX_PRECISION
    ? `decimal(${precision},${needed})`
    : undefined;
}

/** A double would round the old values of a bigint, so that becomes a decimal. */
function widenInteger(values: Values, type: string, digits: number): string | undefined {
  const wider = ([type, 'int', 'bigint'] as Form[]).filter((each) => (INTEGER_DIGITS[each] ?? 0) >= digits);
  const whole = wider.find((each) => values.unread[each] === undefined);
  if (whole) return whole;
  return type !== 'bigint' && values.unread.double === undefined ? 'double' : decimalFor(values, digits, 0);
}

/** The form that a type's values must have, if the SerDe is known to need one. */
function formFor(type: string, { serde, ownTimestamps }: TextReading): Form | undefined {
  if (type === 'float' || type === 'double') return 'double';
  if (type === 'boolean') return type;
  if (serde === 'opencsv' || (type === 'timestamp' && ownTimestamps)) return undefined;
  if (type === 'timestamp') return serde === 'json' ? 'isoOrEpoch' : type;
  return type === 'date' && serde === 'lazy' ? type : undefined;
}

const numberOrUnreadable = (values: Values, type?: string): HiveType =>
  type ? primitive(type) : unreadable(values.unread.decimal ?? values.longest);

const findLostZeros = ({ unlike: { bigint = '' } }: Values, { guessed }: TextReading): HiveType | undefined =>
  guessed && /^0\d/.test(bigint) ? unreadable(bigint) : undefined;

function plainTypeNeeded(values: Values, type: string, reading: TextReading): HiveType {
  if (type !== 'string' && (values.items || values.fields)) return chooseType(values, reading.serde);
  const [, kind, size = '', scale = ''] = /^(\w+)(?:\((\d+)(?:,(\d+))?\))?$/.exec(type) ?? [];
  if (kind === 'varchar' || kind === 'char')
    return primitive([...(values.longest ?? '')].length > Number(size) ? 'string' : type);
  const digits = INTEGER_DIGITS[type];
  if (digits) return findLostZeros(values, reading) ?? numberOrUnreadable(values, widenInteger(values, type, digits));
  if (kind === 'decimal')
    return numberOrUnreadable(values, decimalFor(values, Number(size) - Number(scale), Number(scale)));
  const form = formFor(type, reading);
  return form && values.unread[form] !== undefined ? unreadable(values.unread[form]) : primitive(type);
}

const hasValues = (values: Values): boolean =>
  values.longest !== undefined ||
  [values.items, ...(values.fields?.values() ?? [])].some((inner) => inner && hasValues(inner));

/** The fields that JSON members need. A key that has only ever been null hides nothing. */
export function fieldsNeeded(
  members: Iterable<readonly [string, Values]>,
  read: StructField[],
  reading: TextReading,
): StructField[] {
  const types = new Map(read.map(({ name, type }) => [name, type]));
  return [...members].flatMap(([key, values]) => {
    const name = reading.nameFor(key);
    const type = types.get(name);
    if (!hasValues(values)) return [];
    return { name, type: type ? typeNeeded(values, type, reading) : chooseType(values, reading.serde) };
  });
}

/** The type that these values need, as close to the table's as it can be: the table's own if that reads them. */
export function typeNeeded(values: Values, read: HiveType, reading: TextReading): HiveType {
  const { items, fields, longest } = values;
  if (read.kind === 'primitive') return plainTypeNeeded(values, read.name, reading);
  // Delimited text has its own marks inside a field.
  if (reading.serde !== 'json') return read;
  if (read.kind === 'array') {
    // The SerDe reads a lone value as an array of one.
    const elements = poolValues([{ ...values, items: undefined }, ...(items ? [items] : [])]);
    return { kind: 'array', element: typeNeeded(elements, read.element, reading) };
  }
  if (longest || (items && hasValues(items))) return unreadable(longest ?? '[…]');
  if (read.kind === 'struct') return { kind: 'struct', fields: fieldsNeeded(fields ?? [], read.fields, reading) };
  return { ...read, value: typeNeeded(poolValues(fields?.values() ?? []), read.value, reading) };
}

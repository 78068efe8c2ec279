import { groupBy } from '../collections.ts';
import { type Form, OTHER_KEYS, poolValues, type Values } from './formats/values.ts';
import { type HiveType, parseType, UNKNOWN } from './hive-type.ts';

/** LazySimpleSerDe, OpenCSVSerde, or OpenX's JsonSerDe. */
export type TextSerde = 'lazy' | 'opencsv' | 'json';

const MAX_STRUCT_FIELDS = 200;
const MIN_SPARSE_KEYS = 20;
/** A number, a date, a UUID or a hash, or a short word numbered like `user_1234`. */
const KEY_IS_DATA = /^(-?\d[\d.:TZ/ -]*|[\da-f-]{16,}|[a-z]{1,10}[_-]?\d{4,})$/i;

/** The forms that a value must have to be chosen a type, narrowest first. An integer is always a bigint, to leave room. */
const CHOICES: [type: string, forms: Form[]][] = [
  ['boolean', ['boolean']],
  ['bigint', ['bigint', 'noFraction']],
  ['double', ['double']],
  ['date', ['date']],
  ['timestamp', ['timestamp', 'milliseconds']],
];

/** On Athena, OpenCSVSerde fails on an empty number, and takes dates and times only as epochs. */
const serdeAllows = (values: Values, type: string, serde: TextSerde): boolean =>
  serde !== 'opencsv' || !(values.blank || type === 'date' || type === 'timestamp');

/** JSON keys match fields in any letter case. */
const foldKeys = (fields: Values['fields'] = new Map()): Map<string, Values> =>
  new Map(
    [...groupBy(fields, ([key]) => key.toLowerCase())].map(([key, all]) => [
      key,
      all.length === 1 && all[0] ? all[0][1] : poolValues(all.map(([, values]) => values)),
    ]),
  );

const describeShape = ({ fields, items, longest, text }: Values): string[] =>
  fields ? ['object'] : items ? ['array'] : longest === undefined ? [] : [text ? 'text' : 'number'];

/** An object whose keys are data, which a struct would follow for ever and never catch up with. */
function isMapLike({ fields = new Map(), objects, members }: Values): boolean {
  if (fields.size > MAX_STRUCT_FIELDS || fields.has(OTHER_KEYS)) return true;
  if ([...fields.keys()].every((key) => KEY_IS_DATA.test(key))) return true;
  const sparse = fields.size >= MIN_SPARSE_KEYS && members / objects < fields.size / 8;
  return sparse && new Set([...fields.values()].flatMap(describeShape)).size <= 1;
}

function choosePlainType(values: Values, serde: TextSerde): HiveType {
  const suits = ([type, forms]: (typeof CHOICES)[0]): boolean =>
    forms.every((form) => values.unlike[form] === undefined) && serdeAllows(values, type, serde);
  // A JSON string stays one, whatever it spells.
  return parseType((!values.text && CHOICES.find(suits)?.[0]) || 'string');
}

/** The fields of JSON objects. Unless `exactKeys`, keys that differ only in case are one field, named in lower case. */
export const chooseFields = (fields: Values['fields'] = new Map(), exactKeys = false) =>
  [...(exactKeys ? fields : foldKeys(fields))].map(([name, values]) => ({
    name,
    type: chooseType(values, 'json', exactKeys),
  }));

/** The narrowest type that returns every sampled value as written. It is unknown where no value was seen. */
export function chooseType(values: Values, serde: TextSerde, exactKeys = false): HiveType {
  const { longest, items, fields } = values;
  // In JSON a string takes any value, and nested ones as their text.
  if ([longest, items, fields].filter((seen) => seen !== undefined).length > 1) return parseType('string');
  if (items) return { kind: 'array', element: chooseType(items, serde, exactKeys) };
  if (longest !== undefined) return choosePlainType(values, serde);
  if (!fields?.size) return UNKNOWN;
  if (!isMapLike(values)) return { kind: 'struct', fields: chooseFields(fields, exactKeys) };
  return { kind: 'map', key: parseType('string'), value: chooseType(poolValues(fields.values()), serde, exactKeys) };
}

import type { Key } from '../layout/hive.ts';

export const ENABLED = 'projection.enabled';
export const TEMPLATE = 'storage.location.template';
const KEY_PROPERTIES = ['type', 'values', 'range', 'digits', 'format', 'interval', 'interval.unit'] as const;

export type Parameters = Record<string, string>;

/** One key's `projection.<key>.*` parameters, by the end of their names. */
export type KeyProperties = Partial<Record<(typeof KEY_PROPERTIES)[number], string>>;

export const propertyName = ({ name }: Key, property: string): string => `projection.${name}.${property}`;

/** Every parameter that an engine reads to project a table with these keys. */
export const propertyNames = (keys: Key[]): string[] => [
  ENABLED,
  ...keys.flatMap((key) => KEY_PROPERTIES.map((property) => propertyName(key, property))),
  TEMPLATE,
];

const defined = (entries: (string | undefined)[][]): Parameters =>
  Object.fromEntries(entries.filter(([, value]) => value !== undefined));

export const propertiesOfKey = (key: Key, parameters: Parameters): KeyProperties =>
  defined(KEY_PROPERTIES.map((property) => [property, parameters[propertyName(key, property)]]));

export const parametersOfKey = (key: Key, properties: KeyProperties): Parameters =>
  defined(KEY_PROPERTIES.map((property) => [propertyName(key, property), properties[property]]));

export const without = (parameters: Parameters, names: string[]): Parameters =>
  Object.fromEntries(Object.entries(parameters).filter(([name]) => !names.includes(name)));

/** The parameters that differ, each with its new value, or null if it goes. */
export const changesBetween = (before: Parameters, after: Parameters): Record<string, string | null> =>
  Object.fromEntries(
    Object.keys({ ...after, ...before })
      .filter((name) => before[name] !== after[name])
      .map((name) => [name, after[name] ?? null]),
  );

export const isProjectionName = (name: string): boolean => /^\s*(projections?[._]|storage[._]location)/i.test(name);

import type { Column } from '@aws-sdk/client-glue';
import { ServiceError } from '../protocol.ts';
import { invalidInput } from './validation.ts';

type Predicate = (values: string[]) => boolean;
type Value = string | number | bigint;

const TOKEN = /'(?:[^']|'')*'|-?\d+(?:\.\d+)?|\w+|<>|<=|>=|\S/g;
const KEYWORDS = new Set(
  `all and as between by case column create delete desc distinct drop else end exists for from full group having in
   index inner insert into is join key left like limit not null offset on open or order outer primary replace right
   select set table then top union update using values when where with`.split(/\s+/),
);
const INTEGER_TYPES = /^(tinyint|smallint|int|integer|bigint|long)$/;
const TEXT_TYPES = /^(string|date|timestamp|(var)?char\(\d+\))$/;
const COMPARISONS: Record<string, (a: Value, b: Value) => boolean> = {
  '=': (a, b) => a === b,
  '<>': (a, b) => a !== b,
  '<': (a, b) => a < b,
  '>': (a, b) => a > b,
  '<=': (a, b) => a <= b,
  '>=': (a, b) => a >= b,
};

/** Compiles a GetPartitions filter. What AWS is not known to accept, such as quoted key names, is refused. */
export function compileExpression(expression: string, keys: Column[]): Predicate {
  const tokens = expression.match(TOKEN) ?? [];
  if (tokens.length === 0) return () => true;
  const numericKeys = new Map<number, (values: string[]) => Value>();
  let position = 0;

  const unsupported = (why: string) => invalidInput(`Unsupported expression (${why}): ${expression}`);
  const next = () => tokens[position++] ?? '';

  function accept(word: string): boolean {
    const found = tokens[position]?.toUpperCase() === word;
    if (found) position++;
    return found;
  }

  function expect(word: string): void {
    if (!accept(word)) throw unsupported(`${word} expected`);
  }

  function separatedBy<Item>(separator: string, parse: () => Item): Item[] {
    const items = [parse()];
    while (accept(separator)) items.push(parse());
    return items;
  }

  function disjunction(): Predicate {
    const branches = separatedBy('OR', () => separatedBy('AND', factor));
    return (values) => branches.some((terms) => terms.every((term) => term(values)));
  }

  function factor(): Predicate {
    if (accept('NOT')) return negate(factor());
    if (!accept('(')) return condition();
    const inner = disjunction();
    expect(')');
    return inner;
  }

  function literal(): string {
    const token = next();
    if (/^'.*'$/s.test(token)) return token.slice(1, -1).replaceAll("''", "'");
    if (/^-?\d/.test(token)) return token;
    throw unsupported('a literal expected');
  }

  function condition(): Predicate {
    const name = next().toLowerCase();
    if (KEYWORDS.has(name) || !/^[a-z_]\w*$/.test(name)) throw unsupported(`unexpected ${name || 'end'}`);
    const index = keys.findIndex((key) => key.Name?.toLowerCase() === name);
    if (index < 0) throw invalidInput(`Unknown column '${name}'`);
    const type = keys[index]?.Type?.toLowerCase() ?? 'string';
    const convert = converterFor(type);
    const read = (values: string[]): Value => {
      const value = convert(values[index] ?? '');
      if (value !== undefined) return value;
      throw new ServiceError(
        'InvalidStateException',
        `The value '${values[index]}' of ${name} is not of type ${type}.`,
      );
    };
    const operand = (): Value => {
      const value = convert(literal());
      if (value === undefined) throw unsupported(`${name} needs a literal of type ${type}`);
      return value;
    };
    if (!TEXT_TYPES.test(type)) numericKeys.set(index, read);
    return comparison(read, operand);
  }

  function comparison(read: (values: string[]) => Value, operand: () => Value): Predicate {
    if (accept('IS')) {
      const isNotNull = accept('NOT');
      expect('NULL');
      return () => isNotNull;
    }
    if (accept('NOT')) return negate(wordOperator(read, operand));
    const compare = /^[<>=]/.test(tokens[position] ?? '') ? COMPARISONS[next()] : undefined;
    if (!compare) return wordOperator(read, operand);
    const bound = operand();
    return (values) => compare(read(values), bound);
  }

  function wordOperator(read: (values: string[]) => Value, operand: () => Value): Predicate {
    if (accept('IN')) {
      expect('(');
      const members = new Set(separatedBy(',', operand));
      expect(')');
      return (values) => members.has(read(values));
    }
    if (accept('BETWEEN')) {
      const low = operand();
      expect('AND');
      const high = operand();
      return (values) => read(values) >= low && read(values) <= high;
    }
    if (!accept('LIKE')) throw unsupported('an operator expected');
    const escaped = literal().replace(/[$()*+.?[\\\]^{|}]/g, '\\$&');
    const pattern = new RegExp(`^${escaped.replace(/%+/g, '.*').replaceAll('_', '.')}$`, 's');
    return (values) => pattern.test(String(read(values)));
  }

  const predicate = disjunction();
  if (position < tokens.length) throw unsupported(`unexpected ${tokens[position]}`);
  const checks = [...numericKeys.values()];
  return (values) => {
    // A bad value fails the call even where another term would have ruled its partition out.
    for (const check of checks) check(values);
    return predicate(values);
  };
}

function negate(predicate: Predicate): Predicate {
  return (values) => !predicate(values);
}

function converterFor(type: string): (text: string) => Value | undefined {
  if (TEXT_TYPES.test(type)) return (text) => text;
  if (type.startsWith('decimal')) return (text) => (/^-?\d+(\.\d+)?$/.test(text) ? Number(text) : undefined);
  if (!INTEGER_TYPES.test(type)) throw invalidInput(`A partition key of type ${type} cannot be filtered on.`);
  return (text) => {
    if (!/^-?\d+$/.test(text)) return undefined;
    const number = Number(text);
    return Number.isSafeInteger(number) ? number : BigInt(text);
  };
}

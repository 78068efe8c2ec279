import { closest, distance } from 'fastest-levenshtein';
import * as z from 'zod';
import { UsageError } from '../errors.ts';
import { printable } from '../text.ts';
import { expected } from './fields.ts';

const MAX_PROBLEMS_SHOWN = 10;

export function didYouMean(given: string, choices: string[]): string {
  const squashed = given.toLowerCase().replace(/[-_ ]/g, '');
  const likely = choices.find((choice) => choice.toLowerCase() === squashed) ?? closest(given, choices);
  const near = likely.toLowerCase() === squashed || distance(given, likely) <= Math.max(2, given.length / 3);
  return near ? `did you mean "${likely}"?` : `expected one of ${choices.join(', ')}`;
}

/** Named settings, among which an unknown name is an error that suggests the likely one. */
export const section = <Shape extends z.ZodRawShape>(shape: Shape) =>
  z.strictObject(shape, {
    error: (issue) =>
      issue.code === 'unrecognized_keys'
        ? `unknown key; ${didYouMean(issue.keys[0] ?? '', Object.keys(shape))}`
        : expected(`keys and values (${Object.keys(shape).join(', ')})`).error(issue),
  });

export type Path = (string | number)[];

export const pathText = (path: Path): string =>
  path.map((step, at) => (typeof step === 'number' ? `[${step}]` : at > 0 ? `.${step}` : step)).join('');

/** The input as the schema reads it, or a `UsageError` with a line per problem, each led by `label`. */
export function validate<Schema extends z.ZodType>(
  schema: Schema,
  input: unknown,
  label: (path: Path) => string = pathText,
): z.output<Schema> {
  const result = schema.safeParse(input);
  if (result.success) return result.data;
  const problems = result.error.issues.slice(0, MAX_PROBLEMS_SHOWN).map((issue) => {
    const path = [...issue.path, ...(issue.code === 'unrecognized_keys' ? issue.keys.slice(0, 1) : [])];
    const where = label(path.filter((step) => typeof step !== 'symbol'));
    return printable(where ? `${where}: ${issue.message}` : issue.message);
  });
  throw new UsageError(problems.join('\n'));
}

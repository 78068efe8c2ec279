import * as z from 'zod';
import { expected, flag, instant } from '../src/config/fields.ts';
import type { Config } from '../src/config/schema.ts';
import { configuredPatterns } from '../src/config/settings.ts';
import { didYouMean, validate } from '../src/config/validate.ts';
import { UsageError } from '../src/errors.ts';
import { type Command, tablesOption } from '../src/run/command.ts';
import { printable } from '../src/text.ts';

export interface Invocation {
  command: Command;
  input: Record<string, unknown>;
  scheduled: boolean;
  /** The name that one of the stack's schedules gives itself, which its missed-run alarm watches. */
  schedule?: string;
  /** False when the caller, such as the state machine, sends the one alert itself. */
  alert: boolean;
}

const isBlank = (value: unknown): boolean => value === null || (typeof value === 'string' && value.trim() === '');

const anyEvent = z.looseObject({}, expected('a JSON object, such as {"command": "sync"}'));
// A schedule for another command than the function's usual one names it in `detail`.
const scheduledEvent = z.object({
  time: instant,
  // An empty detail may come as text.
  detail: z.preprocess((detail) => (detail === '{}' || isBlank(detail) ? {} : detail), anyEvent).optional(),
  schedule: z.string().nullish(),
});
const manualEvent = z.looseObject({ alert: flag.optional() });

/** Left out, these would widen a run to the whole config, or turn a restore into a prune. */
const NEVER_BLANK = ['tables', 'locations', 'crawlers', 'restore'];

const only = (fields: object, keep: (name: string, value: unknown) => boolean): Record<string, unknown> =>
  Object.fromEntries(Object.entries(fields).filter(([name, value]) => keep(name, value)));

/** Reads a scheduled or a manual event. The first of `commands` is what a schedule runs. */
export function readEvent(event: unknown, commands: Command[]): Invocation {
  const fields = validate(anyEvent, event);
  const scheduled = fields['detail-type'] === 'Scheduled Event' || fields.source === 'aws.events';
  const envelope = scheduled ? validate(scheduledEvent, fields) : undefined;
  const known = new Set(['command', 'alert', ...commands.flatMap(({ options }) => Object.keys(options.shape))]);
  // An option that was put beside `detail` counts too: to pass over `dryRun` or `tables` would do harm.
  const given = envelope
    ? { ...only(fields, (name) => known.has(name)), ...envelope.detail, time: envelope.time.toISOString() }
    : fields;
  const call = only(given, (name, value) => !isBlank(value) || !known.has(name) || NEVER_BLANK.includes(name));
  const { command: name = envelope && commands[0]?.name, alert = true, ...input } = validate(manualEvent, call);
  const names = commands.map(({ name }) => name);
  const command = commands.find((command) => command.name === String(name).trim().toLowerCase());
  if (command) return { command, input, scheduled, schedule: envelope?.schedule ?? undefined, alert };
  const problem =
    typeof name === 'string'
      ? `"${name}" is unknown here; ${didYouMean(name, names)}`
      : expected(`one of ${names.join(', ')}`).error({ input: name });
  throw new UsageError(printable(`command: ${problem}`));
}

/** The table patterns that an event's command looks up. */
export const listPatterns = (input: Invocation['input'], config: Config): string[] =>
  tablesOption.safeParse(input.tables).data ?? configuredPatterns(config);

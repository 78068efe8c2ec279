import { readDateText } from '../layout/date-text.ts';
import { type Key, NULL_VALUE } from '../layout/hive.ts';
import type { Layout } from '../layout/layout.ts';
import { dateHint } from '../layout/learn/date-keys.ts';
import { partitionPeriod, readValues } from '../layout/partition-id.ts';
import { type Period, periodOfFields, step, UNITS } from '../layout/period.ts';

/** A `current` partition belongs to today or later, so its data may be yet to come. An `unclear` one might. */
export type Age = 'past' | 'current' | 'unclear';

/** Where the day or month that a value starts with ends, as in `2026-03-05 10:15`. */
function endOfLeadingDate(value: string): Period | undefined {
  const { fields = [] } = readDateText(value) ?? readDateText(value.slice(0, 10)) ?? {};
  const unit = fields.length > 1 ? UNITS[fields.length - 1] : undefined;
  return unit && step(periodOfFields(fields), unit, 1);
}

function textAge(key: Key, value: string, today: Period): Age {
  const hinted = dateHint(key) !== undefined || /week|quarter/i.test(key.name);
  // Digits alone may be an id.
  const end = hinted || /\D/.test(value) ? endOfLeadingDate(value) : undefined;
  if (end === undefined) return hinted ? 'unclear' : 'past';
  return end > today ? 'current' : 'past';
}

/** All of today counts as current, since sync creates every hour of it. A table without dates has only a past. */
export function partitionAge(layout: Layout, values: string[], today: Period): Age {
  const id = readValues(layout, values);
  if (!id) return 'unclear';
  const period = partitionPeriod(layout, id);
  if (layout.unit && period !== undefined && step(period, layout.unit, 1) > today) return 'current';
  // The layout takes one date. Any other is text to it.
  const others = layout.keys.flatMap((key, at) =>
    key.date || values[at] === NULL_VALUE ? [] : textAge(key, values[at] ?? '', today),
  );
  if (others.includes('current')) return 'current';
  return !layout.unit && others.includes('unclear') ? 'unclear' : 'past';
}

import { readDateText } from '../layout/date-text.ts';
import { NULL_VALUE } from '../layout/hive.ts';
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

/** All of today counts as current, since sync creates every hour of it. A table without dates has only a past. */
export function partitionAge(layout: Layout, values: string[], today: Period): Age {
  const place = readValues(layout, values);
  if (!place) return 'unclear';
  const period = partitionPeriod(layout, place);
  if (layout.unit && period !== undefined && step(period, layout.unit, 1) > today) return 'current';
  // The layout takes one date, of hours or longer. Any other is text to it.
  let age: Age = 'past';
  for (const [at, key] of layout.keys.entries()) {
    const value = values[at] ?? '';
    if (key.date || value === NULL_VALUE) continue;
    const hinted = dateHint(key) !== undefined || /week|quarter/i.test(key.name);
    // Digits alone may be an id.
    const end = hinted || /\D/.test(value) ? endOfLeadingDate(value) : undefined;
    if (end !== undefined && end > today) return 'current';
    if (end === undefined && hinted && !layout.unit) age = 'unclear';
  }
  return age;
}

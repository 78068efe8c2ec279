import { appendFileSync, writeFileSync } from 'node:fs';
import { text } from '../config/fields.ts';
import { section } from '../config/validate.ts';
import { errorMessage, UsageError } from '../errors.ts';
import { type Calendar, readCalendar } from '../page/calendar.ts';
import { renderPage } from '../page/render.ts';
import { defineCommand } from '../run/command.ts';
import { doctor, runDoctor } from './doctor.ts';

function refuseUnwritable(file: string): void {
  try {
    appendFileSync(file, '');
  } catch (error) {
    throw new UsageError(`html: ${errorMessage(error)}`, { cause: error });
  }
}

/** Doctor where there is a disk to write to. The handlers run it without the page, and so bundle none of that. */
export const doctorWithPage = defineCommand({
  ...doctor,
  examples: [...doctor.examples, 'doctor --html doctor.html'],
  options: section({
    ...doctor.options.shape,
    html: text('the path of a file')
      .optional()
      .meta({ description: "also write the findings and each table's calendar as one page", value: 'file' }),
  }),
  async run(context, { html, ...options }) {
    if (html === undefined) return runDoctor(context, options);
    refuseUnwritable(html);
    const calendars = new Map<string, Calendar | undefined>();
    const result = await runDoctor(context, options, async ({ id }, inventory) => {
      calendars.set(id, inventory && (await readCalendar(inventory, context.now)));
    });
    writeFileSync(html, renderPage({ tables: result.tables, done: !result.checkpoint }, calendars, context.now));
    return result;
  },
});

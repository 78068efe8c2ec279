import { init } from '../../commands/init.ts';
import { plural, printable } from '../../text.ts';
import { styled, wrapped } from '../format.ts';
import { view } from '../view.ts';

export const initView = view(init, ({ file, tables, crawlerCount = 0, notes, problems, nextSteps }) =>
  [
    file ? `Wrote ${printable(file)}: ${plural(tables.length, 'table')}, from ${plural(crawlerCount, 'crawler')}.` : [],
    problems.map((problem) => styled('red', wrapped(printable(problem), ''))),
    notes.map((note) => wrapped(printable(note), '  ')),
    file ? ['', 'Next:', ...nextSteps.map((step) => `  ${printable(step)}`)] : [],
  ]
    .flat()
    .join('\n'),
);

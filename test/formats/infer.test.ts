import { expect, it } from 'vitest';
import { READABLE, UNREADABLE } from './cases.ts';
import { infer, spell } from './support.ts';

it.each(READABLE)('gives a table for %s', async (_, files, columns) => {
  const table = await infer(files, ['dt']);
  expect(table.problem).toBeUndefined();
  expect(spell(table).join(' ')).toBe(columns);
});

it.each(UNREADABLE)('reports %s, with the way out', async (_, files, problem) => {
  expect(await infer(files, ['dt'])).toEqual({
    problem: expect.stringMatching(problem),
    fix: expect.stringMatching(/\w/),
  });
});

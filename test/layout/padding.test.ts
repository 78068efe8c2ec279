import { expect, it } from 'vitest';
import { observePadding, settlePadding } from '../../src/layout/learn/padding.ts';
import { readFolder } from '../../src/layout/partition-id.ts';
import { layoutFromTemplate, printTemplate } from '../../src/layout/template.ts';

const YMD = '{y:yyyy}/{m:MM}/{d:dd}';
const DATE_AND_HOUR = '{dt:yyyy-MM-dd}/{h:HH}';

// biome-ignore format: one case a line
it.each([
  ['nothing below ten', YMD, ['2023/11/12/'], YMD, ['month', 'day']],
  ['a day, which answers for the month', YMD, ['2023/11/2/'], '{y:yyyy}/{m:M}/{d:d}', []],
  ['a writer that pads only months', YMD, ['2023/03/2/', '2023/03/12/'], '{y:yyyy}/{m:MM}/{d:d}', []],
  ['a writer that stopped padding, seen in months', YMD, ['2023/03/09/', '2023/3/10/'], '{y:yyyy}/{m:M}/{d:d}', []],
  ['a writer that stopped padding, seen in days', YMD, ['2023/09/09/', '2023/11/2/'], '{y:yyyy}/{m:M}/{d:d}', []],
  ['both spellings of one day', YMD, ['2023/3/2/', '2023/03/02/'], YMD, []],
  ['an ISO date with nothing below ten', '{dt:yyyy-MM-dd}', ['2023-11-12/'], '{dt:yyyy-MM-dd}', []],
  ['an ISO date, which says nothing of the hour', DATE_AND_HOUR, ['2023-03-02/14/'], DATE_AND_HOUR, ['hour']],
  ['an unpadded hour beside an ISO date', DATE_AND_HOUR, ['2023-11-12/4/'], '{dt:yyyy-MM-dd}/{h:H}', []],
])('settles %s', (_, template, folders, expected, unshown) => {
  const keys = [...template.matchAll(/\{(\w+):/g)].map(([, name]) => ({ name, type: 'string' }));
  const layout = layoutFromTemplate(keys, template);
  for (const order of [folders, folders.toReversed()]) {
    const evidence = {};
    for (const folder of order) observePadding(evidence, 'folder', layout, readFolder(layout, folder), folder);
    const settled = settlePadding(layout, evidence);
    expect([printTemplate(settled.layout), settled.unshown]).toEqual([expected, unshown]);
  }
});

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { doctorWithPage } from '../../src/commands/doctor-page.ts';
import { renderPage } from '../../src/page/render.ts';
import { NOW, scratchFolder, useLake } from '../support/harness.ts';

const { table, run } = await useLake();

/** The calendar by month, a hex digit a day: 1 visible, 2 hidden, 4 doubled, 8 unknown. */
async function readMonths(options = {}) {
  const html = join(scratchFolder(), 'page.html');
  await run(doctorWithPage, { tables: 'db.t', html, ...options });
  const [, months] = /data-months="(.*?)"/.exec(readFileSync(html, 'utf8')) ?? [];
  return (
    months &&
    Object.fromEntries(JSON.parse(months.replaceAll('&#34;', '"')).map(([month, days]) => [month, days.trimEnd()]))
  );
}

const folder = (day) => `dt=2024-03-0${day}/`;

it('tells visible, hidden, doubled and empty days apart, and shows them as they are after a fix', async () => {
  const t = table(
    ['dt'],
    [1, 2, 3, 5].map((day) => `${folder(day)}a`),
  );
  for (const day of [1, 3, 4, 5]) t.register([`2024-03-0${day}`], folder(day));
  t.register(['2024-3-3'], folder(3));
  expect(await readMonths()).toEqual({ '2024-03': '12401' });
  expect((await readMonths({ fix: true, yes: true }))['2024-03'].slice(0, 2)).toBe('11');
});

it('shows a day of which one series is hidden as both', async () => {
  const t = table(['region', 'dt'], [`region=eu/${folder(4)}a`, `region=us/${folder(4)}a`]);
  t.register(['eu', '2024-03-04'], `region=eu/${folder(4)}`);
  expect(await readMonths()).toEqual({ '2024-03': '   30' });
});

it('follows partitions that point elsewhere, and takes no failed listing for an empty day', async () => {
  const t = table(['dt'], [`${folder(1)}a`]);
  t.register(['2024-03-01'], folder(1));
  t.write(`${folder(2)}a`, 'old\n', { modified: new Date('2024-03-02') });
  t.write('s3://lake/copy/a', 'new\n', { modified: new Date('2024-03-03') });
  t.register(['2024-03-02'], 's3://lake/copy/');
  t.register(['2024-03-03'], 's3://gone/3/');
  expect(await readMonths()).toEqual({ '2024-03': '11800' });
});

it("goes by a projected table's projection", async () => {
  const parameters = {
    'projection.enabled': 'true',
    'projection.dt.type': 'date',
    'projection.dt.format': 'yyyy-MM-dd',
    'projection.dt.range': '2024-03-02,2024-03-03',
  };
  table(
    ['dt'],
    [1, 2, 3, 4].map((day) => `${folder(day)}a`),
    { parameters },
  );
  expect(await readMonths()).toEqual({ '2024-03': '21120' });
});

it('has no calendar for a table without dates', async () => {
  table(['tenant'], ['tenant=a/x']);
  expect(await readMonths()).toBeUndefined();
});

it('refuses a path that it cannot write before it fixes anything', async () => {
  const t = table(['dt'], [`${folder(1)}a`]);
  for (const html of [join(scratchFolder(), 'none/page.html'), scratchFolder()])
    await expect(run(doctorWithPage, { tables: 'db.t', fix: true, yes: true, html })).rejects.toThrow(/^html: /);
  expect(t.partitions()).toEqual({});
});

it('does not pass a table that the run left unfinished', () => {
  const tables = [{ table: 'db.t', status: 'unchanged', notes: [], findings: [] }];
  expect(renderPage({ tables, done: false }, new Map(), NOW)).toContain('Could not be checked');
});

it("stays out of the handlers' bundles", () => {
  const hasPage = (file) => readFileSync(`dist/${file}.mjs`, 'utf8').includes('<!doctype html>');
  expect(['cli', 'handlers/partitions', 'handlers/freshness'].map(hasPage)).toEqual([true, false, false]);
});

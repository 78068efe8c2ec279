import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, expect, test } from 'vitest';
import { addSampleTables } from '../../sandbox/samples-tables.ts';
import { renderPage } from '../../src/page/render.ts';
import { NOW, scratchFolder, useLake } from '../support/harness.ts';
import { launchChromium } from './chromium.ts';

const { sandbox, table, cli } = await useLake();
const browser = await launchChromium();
afterAll(() => browser.close());
const file = join(scratchFolder(), 'doctor.html');

/** Opens the file, and keeps whatever goes wrong or is loaded besides. */
async function open(width = 1200) {
  const page = await browser.newPage({
    viewport: { width, height: 900 },
    permissions: ['clipboard-read', 'clipboard-write'],
  });
  const surprises = [];
  const { href } = pathToFileURL(file);
  page.on('pageerror', (error) => surprises.push(error.message));
  page.on('console', (message) => surprises.push(message.text()));
  page.on('request', (request) => request.url() === href || surprises.push(request.url()));
  await page.goto(href);
  return { page, surprises, names: () => page.locator('details:not([hidden]) summary b').allTextContents() };
}

const overflows = (page) => page.evaluate('document.documentElement.scrollWidth > innerWidth');

test.each([1200, 360])('shows the sample lake worst first, %i pixels wide', async (width) => {
  await addSampleTables(sandbox, new Date());
  expect((await cli(['doctor', '*.*', '--html', file])).status).toBe(1);
  const { page, surprises, names } = await open(width);
  expect((await names()).slice(0, 2)).toEqual(['sales.refunds', 'logs.cloudtrail']);
  const refunds = page.locator('details').first();
  expect(await refunds.locator('i.hidden').count()).toBe(76);
  expect(await refunds.locator('i.visible').count()).toBe(14);
  expect(new Set(await page.locator('.legend i').allTextContents()).size).toBe(5);
  expect(await overflows(page)).toBe(false);
  if (process.env.SCREENSHOTS)
    await page.screenshot({ path: join(process.env.SCREENSHOTS, `${width}.png`), fullPage: true });

  await refunds.getByRole('button').click();
  await refunds.getByText('Copied').waitFor();
  expect(await page.evaluate('navigator.clipboard.readText()')).toBe('uncrawl doctor sales.refunds --fix');
  await page.getByLabel('Filter').fill('LOGS. hidden');
  expect(await names()).toEqual(['logs.cloudtrail']);
  await page.getByLabel('Filter').fill('');
  await page.getByLabel('Only those').check();
  expect(await names()).toContain('logs.alb');
  expect(await names()).not.toContain('sales.orders');
  expect(surprises).toEqual([]);
});

test('shows names and paths as text', async () => {
  const name = `db.<u>"a'&amp;</u></script>`;
  const path = `dt=<u>${'x'.repeat(200)}/`;
  table(['dt'], [`${path}a`], { name, location: 's3://lake/odd/' });
  await cli(['doctor', 'db.*', '--html', file]);
  const { page, surprises, names } = await open(360);
  expect(await names()).toEqual([name]);
  expect(await page.locator('li').allTextContents()).toEqual([path]);
  expect(await page.locator('code').textContent()).toBe(`uncrawl doctor 'db.<u>"a'\\''&amp;</u></script>' --fix`);
  expect(await page.locator('u').count()).toBe(0);
  expect(await overflows(page)).toBe(false);
  expect(surprises).toEqual([]);
});

test('filters 3,000 tables, and draws only the calendars that are opened', async () => {
  const tables = Array.from({ length: 3000 }, (_, at) => ({
    table: `db.t${at}`,
    status: 'unchanged',
    notes: [],
    findings: [],
  }));
  const calendar = Array.from({ length: 36 }, (_, at) => [`${2000 + at}-01`, '1'.repeat(31)]);
  writeFileSync(file, renderPage({ tables, done: false }, new Map(tables.map((each) => [each.table, calendar])), NOW));
  const { page, surprises, names } = await open();
  expect(await page.locator('p.alarm').textContent()).toMatch(/stopped before the end/);
  expect(await page.locator('.month').count()).toBe(0);
  await page.getByLabel('Filter').fill('t2999');
  expect(await names()).toEqual(['db.t2999']);
  await page.locator('details:not([hidden]) summary').click();
  await expect.poll(() => page.locator('.month').count()).toBe(36);
  expect(surprises).toEqual([]);
});

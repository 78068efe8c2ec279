import { expect, it } from 'vitest';
import { parseRule } from '../../src/projection/rule.ts';
import { daysFrom, fill, NOW, YMD } from '../support/harness.ts';
import { useProjectLake } from './project-lake.ts';
import { configWith } from './support.ts';

const { table, apply, updates } = await useProjectLake();
const WEEK = daysFrom('2024-02-27', 7);
const uuid = (number) => `${String(number).padStart(8, 'a')}-7c1e-4b0a-9d55-3f2a6c8e1b47`;
const daily = (values, days = WEEK) => days.flatMap((day, at) => values(at).map((value) => [...day, value]));

it.each([
  ['run ids', [...YMD, 'k'], daily((at) => [uuid(at), uuid(at + 10)])],
  ["one day's run ids", [...YMD, 'k'], daily(() => [uuid(1), uuid(2)], WEEK.slice(-1))],
  ['batch numbers', [...YMD, 'k:int'], daily((at) => [`${100 + at}`])],
  ['load dates', [...YMD, 'k'], daily(() => ['04-03-2024'])],
  ['runs with no date', ['run_id'], [['a'], ['b']]],
])('refuses a list of %s', async (_, keys, rows) => {
  fill(table(keys), rows, { register: true });
  expect((await apply()).reason).toMatch(/keeps gaining new values of .* injected/);
  expect(updates()).toBe(0);
});

it('projects run ids as its refusal advises', async () => {
  const t = fill(
    table([...YMD, 'k']),
    daily((at) => [uuid(at)]),
  );
  await apply({ config: configWith('projection: { keys: { k: injected } }') });
  expect(t.definition().Parameters['projection.k.type']).toBe('injected');
});

it('lists tenants that recur, whatever their ids look like', async () => {
  const rows = daily((at) => [uuid(1), uuid(2), ...(at === 3 ? [uuid(3)] : [])]);
  fill(table([...YMD, 'tenant']), rows);
  expect(await apply()).toMatchObject({ status: 'changed' });
});

it('refuses a projection that would outgrow a scan within a year', async () => {
  const rows = Array.from({ length: 150 }, (_, at) => [`t${at}`, '2024-03-04-07']);
  fill(table(['tenant', 'dt']), rows);
  expect((await apply()).reason).toMatch(/^Within a year .* 1,000,000/);
});

it.each([
  [['year', 'quarter'], ['2024', '1'], { 'projection.quarter.values': '1,2,3,4' }],
  [['dt', 'hour', 'minute'], ['2024-03-04', '07', '15'], { 'projection.minute.values': '00,15,30,45' }],
])('gives %s the values that are yet to come round', async (keys, values, properties) => {
  const t = fill(table(keys), [values]);
  await apply();
  expect(t.definition().Parameters).toMatchObject(properties);
});

const dateRule = (range, type = 'date') =>
  parseRule({ name: 'dt', type: 'string' }, { type, range, format: 'yyyy-MM-dd' }, NOW);

it('allows spaces around a type and around NOW', () => {
  expect(dateRule('2024-03-01, NOW + 1 DAY ', ' date ').size).toBe(6);
});

it.each([
  ['2024-03-01, 2024-12-31', { name: 'Error', message: expect.stringContaining('for part of the date') }],
  ['2024-03-01 ,NOW', { name: 'Error', message: expect.stringContaining('for part of the date') }],
  ['2024-03-01,now', { name: 'Unevaluated' }],
])('does not trust the range %j', (range, error) => {
  expect(() => dateRule(range)).toThrow(expect.objectContaining(error));
});

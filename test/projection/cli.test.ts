import { describe, expect, it } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { parseConfig } from '../../src/config/load.ts';
import { codeFor } from '../../src/projection/emit.ts';
import { useLake } from '../support/harness.ts';
import { configWith, regional, stock } from './support.ts';

const { sandbox, table, cli } = await useLake();

describe('emitted code', () => {
  const properties = { 'projection.k.values': `o'b,"q",%{x},a\\b`, template: 's3://b/${k}/' };

  it('escapes for Terraform', () => {
    expect(codeFor('terraform', 'db.t x', properties).split('\n').slice(1)).toEqual([
      'locals {',
      '  projection_db__t_x = {',
      `    "projection.k.values" = "o'b,\\"q\\",%%{x},a\\\\b"`,
      '    "template"            = "s3://b/$${k}/"',
      '  }',
      '}',
    ]);
  });

  it('escapes for CloudFormation, whatever the name holds', () => {
    const [document] = parseAllDocuments(codeFor('cloudformation', 'db.t\nEvil: 1', properties));
    expect(document.toJS()).toEqual({ Parameters: { ...properties, template: { 'Fn::Sub': 's3://b/${!k}/' } } });
  });

  it('escapes for SQL', () => {
    expect(codeFor('sql', 'db.a`b', { k: "o'b", template: 's3://b/${k}/' })).toBe(
      "ALTER TABLE `db`.`a``b` SET TBLPROPERTIES (\n  'k' = \"o'b\",\n  'template' = 's3://b/${k}/'\n);",
    );
  });

  it.each(['a\u001b[2J', 'a\\b'])('refuses to put %j in SQL', (k) => {
    expect(() => codeFor('sql', 'db.t', { k })).toThrow('another --emit format');
  });
});

describe('the CLI', () => {
  it('prints only code on stdout, and none for a table that it refuses', async () => {
    for (const name of ['db.a', 'db.b']) stock(table(['region', 'dt'], [], { name }), regional(['eu']));
    stock(table(['d:date']), { '2024-03-05': '2024/03/05/' });
    const { status, stdout, stderr } = await cli(['project', 'db.*', '--emit', 'cloudformation']);
    expect(parseAllDocuments(stdout).map((document) => document.toJS())).toMatchObject(
      Array(2).fill({ Parameters: { 'projection.region.values': 'eu', 'uncrawl.projected': 'v=1&owner=code' } }),
    );
    expect([status, sandbox.count('glue', 'UpdateTable')]).toEqual([1, 0]);
    expect(stderr).toContain('Make d a string key');
  });

  it('shows the plan, with the properties and the proof', async () => {
    stock(table(['region', 'dt']), regional(['eu']));
    const { status, stdout } = await cli(['project', 'db.t']);
    expect(status).toBe(0);
    for (const text of [
      /db\.t +planned +3 /,
      /\+ projection\.region\.values += eu/,
      /3 catalog partitions/,
      /New values of region .* sync/,
      /add --yes/,
    ])
      expect(stdout).toMatch(text);
  });

  it.each([
    ['--emit', 'sql', '--yes'],
    ['--emit', 'sql', '--undo'],
    ['--emit', 'pulumi'],
  ])('rejects %s %s %s', async (...flags) => {
    expect(await cli(['project', 'db.t', ...flags])).toMatchObject({ status: 2, stdout: '' });
    expect(sandbox.calls).toEqual([]);
  });
});

it.each([
  ['keepPartition: false', 'did you mean "keepPartitions"'],
  ['keys: { k: inject }', 'one of enum, integer, date, injected'],
  ['keys: { k: { type: enum, range: "1,2" } }', 'does not go with type enum'],
  ['keys: { k: { type: enum, values: "a, b" } }', 'write several as a list'],
  ['keys: { k: { type: integer, range: 1-9 } }', 'the first and the last value'],
])('rejects the config %s', (settings, message) => {
  expect(() => parseConfig(configWith(`projection: { ${settings} }`))).toThrow(message);
});

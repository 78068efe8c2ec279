import { splitPattern } from '../config/fields.ts';
import type { Parameters } from '../tables/projection-properties.ts';
import { printable } from '../text.ts';

export const CODE_FORMATS = ['terraform', 'cloudformation', 'sql'] as const;

type Entries = [name: string, value: string][];

/** A double-quoted string as both HCL and YAML read it. */
const quoted = (text: string): string => `"${printable(text.replace(/["\\]/g, '\\$&'))}"`;

function terraform(id: string, entries: Entries): string[] {
  const literal = (text: string): string => quoted(text).replace(/([$%])\{/g, '$1$1{');
  const width = Math.max(...entries.map(([name]) => literal(name).length));
  const local = `projection_${id.replace('.', '__').replace(/[^\w-]/g, '_')}`;
  return [
    `# ${printable(id)}: in its aws_glue_catalog_table, merge local.${local} into parameters.`,
    'locals {',
    `  ${local} = {`,
    ...entries.map(([name, value]) => `    ${literal(name).padEnd(width)} = ${literal(value)}`),
    '  }',
    '}',
  ];
}

function cloudformation(id: string, entries: Entries): string[] {
  // Inside Fn::Sub the bucket can be swapped for a reference without the keys' placeholders becoming ones.
  const scalar = (value: string): string =>
    value.includes('${') ? `\n    Fn::Sub: ${quoted(value.replaceAll('${', '${!'))}` : ` ${quoted(value)}`;
  return [
    `# ${printable(id)}: add these to TableInput.Parameters of its AWS::Glue::Table.`,
    'Parameters:',
    ...entries.map(([name, value]) => `  ${quoted(name)}:${scalar(value)}`),
  ];
}

function sql(id: string, entries: Entries): string[] {
  const literal = (text: string): string => `'${text.replaceAll("'", "''")}'`;
  const identifiers = Object.values(splitPattern(id)).map((name) => `\`${name.replaceAll('`', '``')}\``);
  // Athena's DDL and its queries disagree about what a backslash means.
  if ([id, ...entries.flat()].some((text) => printable(text).includes('\\')))
    throw new Error('Its properties hold a backslash or a control character; use another --emit format than sql.');
  return [
    `ALTER TABLE ${identifiers.join('.')} SET TBLPROPERTIES (`,
    entries.map(([name, value]) => `  ${literal(name)} = ${literal(value)}`).join(',\n'),
    ');',
  ];
}

/** One table's properties as code. */
export const codeFor = (format: (typeof CODE_FORMATS)[number], id: string, properties: Parameters): string =>
  ({ terraform, cloudformation, sql })[format](id, Object.entries(properties)).join('\n');

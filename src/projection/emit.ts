import { ddlName, ddlString, hclString, yamlString } from '../code-text.ts';
import { splitPattern } from '../config/fields.ts';
import type { Parameters } from '../tables/projection-properties.ts';
import { printable } from '../text.ts';

export const CODE_FORMATS = ['terraform', 'cloudformation', 'sql'] as const;

type Entries = [name: string, value: string][];

function terraform(id: string, entries: Entries): string[] {
  const width = Math.max(...entries.map(([name]) => hclString(name).length));
  const local = `projection_${id.replace('.', '__').replace(/[^\w-]/g, '_')}`;
  return [
    `# ${printable(id)}: in its aws_glue_catalog_table, merge local.${local} into parameters.`,
    'locals {',
    `  ${local} = {`,
    ...entries.map(([name, value]) => `    ${hclString(name).padEnd(width)} = ${hclString(value)}`),
    '  }',
    '}',
  ];
}

function cloudformation(id: string, entries: Entries): string[] {
  // Inside Fn::Sub the bucket can be swapped for a reference without the keys' placeholders becoming ones.
  const scalar = (value: string): string =>
    value.includes('${') ? `\n    Fn::Sub: ${yamlString(value.replaceAll('${', '${!'))}` : ` ${yamlString(value)}`;
  return [
    `# ${printable(id)}: add these to TableInput.Parameters of its AWS::Glue::Table.`,
    'Parameters:',
    ...entries.map(([name, value]) => `  ${yamlString(name)}:${scalar(value)}`),
  ];
}

function sql(id: string, entries: Entries): string[] {
  const identifiers = Object.values(splitPattern(id)).map(ddlName);
  // Athena's DDL and its queries disagree about what a backslash means.
  if ([id, ...entries.flat()].some((text) => printable(text).includes('\\')))
    throw new Error('Its properties hold a backslash or a control character; use another --emit format than sql.');
  return [
    `ALTER TABLE ${identifiers.join('.')} SET TBLPROPERTIES (`,
    entries.map(([name, value]) => `  ${ddlString(name)} = ${ddlString(value)}`).join(',\n'),
    ');',
  ];
}

/** One table's properties as code. */
export const codeFor = (format: (typeof CODE_FORMATS)[number], id: string, properties: Parameters): string =>
  ({ terraform, cloudformation, sql })[format](id, Object.entries(properties)).join('\n');

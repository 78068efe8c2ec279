import { printable } from './text.ts';

const DDL_ESCAPES: Record<string, string> = { '\\': '\\\\', '"': '\\"', '\t': '\\t', '\n': '\\n', '\r': '\\r' };

const escapeForDdl = (character: string): string =>
  DDL_ESCAPES[character] ?? `\\${character.charCodeAt(0).toString(8).padStart(3, '0')}`;

/** A string in Athena's DDL, which is Hive's: a backslash escapes, and `''` is two strings rather than a quote. */
export function ddlString(text: string): string {
  const escaped = text.replace(/\\|[^ -~\u0080-\uffff]/g, escapeForDdl);
  return printable(text.includes("'") ? `"${escaped.replace(/"/g, escapeForDdl)}"` : `'${escaped}'`);
}

/** A database, table or column in Athena's DDL. */
export const ddlName = (name: string): string => `\`${name.replaceAll('`', '``')}\``;

export const yamlString = (text: string): string => `"${printable(text.replace(/["\\]/g, '\\$&'))}"`;

/** A string in Terraform, where nothing is interpolated. */
export const hclString = (text: string): string => yamlString(text).replace(/([$%])\{/g, '$1$1{');

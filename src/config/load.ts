import { existsSync, readFileSync, statSync } from 'node:fs';
import { type Document, isMap, isNode, isScalar, LineCounter, parseDocument, visit } from 'yaml';
import { errorMessage, UsageError } from '../errors.ts';
import { printable } from '../text.ts';
import { type Config, configSchema } from './schema.ts';
import { type Path, pathText, validate } from './validate.ts';

const DEFAULT_FILE = 'uncrawl.yml';
const MAX_CONFIG_BYTES = 2 * 1024 * 1024;

const YAML_HINTS: [RegExp, string][] = [
  [/alias/i, 'put a pattern that starts with * in quotes'],
  [/Implicit keys/i, 'look for a line without its colon, or a non-breaking space after one'],
  [/Unexpected (scalar|flow)/i, 'put a layout that starts with { in quotes'],
];

/** Where a setting stands in the text: at its key, or at the nearest thing above it that exists. */
function findOffset(document: Document, path: Path): number {
  const parent = document.getIn(path.slice(0, -1), true);
  const key = isMap(parent) && parent.items.find(({ key }) => isScalar(key) && String(key.value) === path.at(-1))?.key;
  const node = key || document.getIn(path, true);
  return isNode(node) ? (node.range?.[0] ?? 0) : path.length > 0 ? findOffset(document, path.slice(0, -1)) : 0;
}

export function parseConfig(text: string, source = DEFAULT_FILE): Config {
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, merge: true, prettyErrors: false });
  const at = (offset: number): string => `${source}, line ${lineCounter.linePos(offset).line}`;
  const refuse = (offset: number, problem: string): never => {
    const hint = YAML_HINTS.find(([pattern]) => pattern.test(problem))?.[1];
    throw new UsageError(printable(`${at(offset)}: ${problem}${hint ? `; ${hint}` : ''}`));
  };
  for (const { pos, message } of document.errors) refuse(pos[0], message);
  visit(document, {
    Alias: (_, alias) => void (alias.resolve(document) ?? refuse(alias.range?.[0] ?? 0, 'Unknown alias')),
    // A key with nothing under it, as when its lines are commented out, sets nothing.
    Pair: (_, { value }) => (isScalar(value) && value.value === null ? visit.REMOVE : undefined),
    Scalar(_, scalar) {
      // An account id keeps its leading zeros, and a folder named 2024.10 its last digit.
      if (typeof scalar.value === 'number' && String(scalar.value) !== scalar.source) scalar.value = scalar.source;
    },
  });
  let data: unknown;
  try {
    data = document.toJS() ?? {};
  } catch (error) {
    refuse(0, errorMessage(error));
  }
  return validate(configSchema, data, (path) =>
    [at(findOffset(document, path)), pathText(path)].filter(Boolean).join(': '),
  );
}

/** Reads the named file, else `UNCRAWL_CONFIG`, else uncrawl.yml if there is one. */
export function loadConfig(file = process.env.UNCRAWL_CONFIG || undefined): Config {
  if (file === undefined) return existsSync(DEFAULT_FILE) ? loadConfig(DEFAULT_FILE) : {};
  if (file === '') throw new UsageError('--config: is empty; expected the path of a file');
  let text: string;
  try {
    if (statSync(file).size > MAX_CONFIG_BYTES) throw new Error('it is larger than the limit of 2 MiB');
    text = new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(file));
  } catch (error) {
    throw new UsageError(printable(`The config ${file} cannot be read: ${errorMessage(error)}`), { cause: error });
  }
  return parseConfig(text, file);
}

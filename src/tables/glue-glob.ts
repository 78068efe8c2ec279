// Glue's globs, matched by following every reading of a pattern at once, so the time is linear in a path's length.

/** `**`, an escaped character, a set in brackets, or any one character. */
const TOKEN = /\*\*+|\\.|\[!?[^\]]+\]|./gsu;
const MAX_CACHED_STATES = 2000;

/** A place in a pattern. With `takes` it leads on after one such character, and without, at once. */
interface Node {
  takes?: (character: string) => boolean;
  next: Node[];
  /** It is a `**` that the pattern can end with. */
  takesRest?: boolean;
}

const END: Node = { takes: () => false, next: [] };
const isInName = (character: string): boolean => character !== '/';
const codePoint = (character: string): number => character.codePointAt(0) ?? 0;

function compileSet(token: string): Node['takes'] {
  const negated = token[1] === '!';
  const ranges = [...token.slice(negated ? 2 : 1, -1).matchAll(/(.)(?:-(.))?/gsu)].map(([, low = '', high = low]) => ({
    low: codePoint(low),
    high: codePoint(high),
  }));
  return (character) =>
    isInName(character) &&
    ranges.some(({ low, high }) => codePoint(character) >= low && codePoint(character) <= high) !== negated;
}

/** The nodes that wait for a character, of those reached from these without one. */
function settle(nodes: Node[]): Node[] {
  const reached = new Set(nodes);
  for (const node of reached) if (!node.takes) for (const next of node.next) reached.add(next);
  return [...reached].filter(({ takes }) => takes);
}

function prepend(rest: Node, token: string): Node {
  if (token.startsWith('*')) {
    const loop: Node = { next: [rest] };
    const crosses = token !== '*';
    const takesRest = crosses && settle([rest]).includes(END);
    loop.next.push({ takes: crosses ? () => true : isInName, next: [loop], takesRest });
    return loop;
  }
  if (token === '?') return { takes: isInName, next: [rest] };
  if (/^\[./s.test(token)) return { takes: compileSet(token), next: [rest] };
  const literal = token.replace(/^\\(?=.)/s, '');
  return { takes: (character) => character === literal, next: [rest] };
}

function prependGroup(rest: Node, tokens: string[]): Node {
  const choices: string[][] = [[]];
  for (const token of tokens)
    if (token === ',') choices.push([]);
    else choices.at(-1)?.push(token);
  return { next: choices.map((choice) => choice.reduceRight(prepend, rest)) };
}

/** A bracket or a brace without its partner stands for itself. */
function compilePattern(pattern: string): Node {
  const tokens: string[] = pattern.match(TOKEN) ?? [];
  let node = END;
  for (let token = tokens.pop(); token !== undefined; token = tokens.pop()) {
    const open = token === '}' ? tokens.lastIndexOf('{') : -1;
    node = open < 0 ? prepend(node, token) : prependGroup(node, tokens.splice(open).slice(1));
  }
  return node;
}

/** Every place that some text can have led to, and where each further character is known to lead. */
interface State {
  nodes: Node[];
  after: Map<string, State>;
}

export const escapeGlob = (text: string): string => text.replace(/[\\*?[\]{}]/g, '\\$&');

/** Whether one of the patterns matches a file's path, or for a path that ends in a slash, all that may lie under it. */
export function compileGlobs(patterns: string[]): (path: string) => boolean {
  const numbers = new Map<Node, number>();
  const states = new Map<string, State>();
  const start: State = { nodes: settle(patterns.map(compilePattern)), after: new Map() };
  function advance(state: State, character: string): State {
    const nodes = settle(state.nodes.flatMap(({ takes, next }) => (takes?.(character) ? next : [])));
    for (const node of nodes) if (!numbers.has(node)) numbers.set(node, numbers.size);
    const key = String(nodes.map((node) => numbers.get(node)).sort());
    const next = states.get(key) ?? { nodes, after: new Map() };
    if (states.size < MAX_CACHED_STATES) state.after.set(character, states.set(key, next).get(key) as State);
    return next;
  }
  return (path) => {
    let state = start;
    for (const character of path) state = state.after.get(character) ?? advance(state, character);
    return path.endsWith('/') ? state.nodes.some(({ takesRest }) => takesRest) : state.nodes.includes(END);
  };
}

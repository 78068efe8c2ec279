import fc from 'fast-check';
import { FileBytes } from '../../src/schema/formats/file-bytes.ts';
import { sampleBytes } from '../../src/schema/formats/read.ts';
import { inferTable } from '../../src/schema/infer.ts';

/** Samples a file held in memory. `reads` is the length of each request. */
export async function sample(key, body, options = {}) {
  const bytes = Buffer.from(body);
  const reads = [];
  const file = new FileBytes({ key, size: bytes.length }, async (start, end) => {
    reads.push(end - start);
    return bytes.subarray(start, end);
  });
  return { ...(await sampleBytes(file, options)), reads };
}

/** The table for files given as `{ key: body }`, oldest first. */
export async function infer(files, partitionKeys = []) {
  const samples = await Promise.all(Object.entries(files).map(([key, body]) => sample(key, body)));
  return inferTable(samples, partitionKeys);
}

export const spell = ({ columns }) => columns?.map(({ Name, Type }) => `${Name}:${Type}`);

const instant = fc.date({ min: new Date(0), max: new Date('2100-01-01'), noInvalidDate: true });
const AWKWARD = [
  'a,b',
  'say "hi"',
  '"',
  'C:\\dir\\',
  "it's",
  ' padded ',
  'a;b|c',
  'é漢😀',
  '007',
  '1e3',
  'NULL',
  '{"a":1}',
];
const CELLS = {
  string: fc.oneof(fc.stringMatching(/^[a-z]{1,8}$/), fc.constantFrom(...AWKWARD)),
  code: fc.stringMatching(/^0\d{1,5}$/),
  boolean: fc.boolean(),
  int: fc.integer(),
  bigint: fc.integer({ min: -(2 ** 52), max: 2 ** 52 }),
  double: fc.oneof(
    fc.integer({ min: -999, max: 999 }).map((cents) => cents / 100),
    fc.double({ min: -1e15, max: 1e15, noNaN: true }).map((value) => value + 0),
  ),
  date: instant.map((time) => time.toISOString().slice(0, 10)),
  timestamp: instant.map((time) => time.toISOString().replace('T', ' ').slice(0, -1)),
};
const NAMES = ['id', 'Name', 'unitPrice', 'city', 'total_2', 'ZIP', 'note', 'first'];
const nullable = (cells) => fc.option(cells, { freq: 6 });

/** A random type with the cells that suit it. */
function typed(depth) {
  const plain = fc
    .constantFrom(...Object.keys(CELLS))
    .map((name) => ({ type: name === 'code' ? 'string' : name, cells: CELLS[name] }));
  if (depth === 0) return plain;
  const inner = typed(depth - 1);
  return fc.oneof(
    { weight: 4, arbitrary: plain },
    inner.map(({ type, cells }) => ({ type: { array: type }, cells: fc.array(nullable(cells), { maxLength: 3 }) })),
    inner.map(({ type, cells }) => ({
      type: { map: type },
      cells: fc.dictionary(fc.stringMatching(/^[1-9]\d{0,2}$/), cells, { maxKeys: 3, noNullPrototype: true }),
    })),
    fields(depth - 1, 1).map((all) => ({
      type: { struct: all.map(({ name, type }) => ({ name, type })) },
      cells: fc.record(Object.fromEntries(all.map(({ name, cells }) => [name, nullable(cells)])), {
        noNullPrototype: true,
      }),
    })),
  );
}

const fields = (depth, minLength) =>
  fc
    .shuffledSubarray(NAMES, { minLength, maxLength: 6 })
    .chain((names) => fc.tuple(...names.map((name) => typed(depth).map((field) => ({ name, ...field })))));

/** Tables for the writers in sandbox/files, nested at most `depth` deep. */
export const randomTables = (depth) =>
  fields(depth, 2).chain((all) =>
    fc
      .array(fc.tuple(...all.map(({ cells }) => nullable(cells))), { minLength: 6, maxLength: 20 })
      .map((rows) => ({ columns: all.map(({ name, type }) => ({ name, type })), rows })),
  );

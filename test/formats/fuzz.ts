// Run as a child process under a heap limit: node --max-old-space-size=256 --import tsx test/formats/fuzz.ts MUTATIONS
import fc from 'fast-check';
import { COMPRESSORS } from '../../sandbox/files/compress.ts';
import { WRITERS } from '../../sandbox/files/index.ts';
import { inferTable } from '../../src/schema/infer.ts';
import { HOSTILE } from './hostile.ts';
import { randomTables, sample } from './support.ts';

const [mutations = 1000, seed = 1] = process.argv.slice(2).map(Number);
const totals = { tables: 0, problems: 0, wrong: [], slowest: { key: '', milliseconds: 0 } };

async function read(key, bytes) {
  const start = performance.now();
  const sampled = await sample(key, bytes);
  const { problem } = inferTable([sampled], ['dt']);
  const milliseconds = Math.round(performance.now() - start);
  if (milliseconds > totals.slowest.milliseconds) totals.slowest = { key, milliseconds };
  if (sampled.reads.reduce((sum, length) => sum + length, 0) > 8.1 * 2 ** 20)
    totals.wrong.push(`${key} was read too far`);
  totals[problem ? 'problems' : 'tables']++;
  return problem;
}

for (const [key, expected, make] of HOSTILE) {
  const problem = await read(key, make());
  if (expected ? !expected.test(problem) : problem) totals.wrong.push(`${key}: ${problem}`);
}

const originals = Object.entries(WRITERS).flatMap(([format, write]) =>
  fc.sample(randomTables(format === 'csv' ? 0 : 2), { seed, numRuns: 6 }).flatMap((table, at) => {
    const [extension, compress] = Object.entries(COMPRESSORS)[at];
    const packed = ['csv', 'json'].includes(format) ? [[`a.${format}${extension}`, compress(write(table))]] : [];
    return [[`a.${format}`, write(table)], ...packed];
  }),
);

const EXTREMES = ['ffffffff', 'ffffff7f', '00000000', 'ffffffffffffffffff01', '22', '0a', '7b', '5c'];
const EDITS = [
  (bytes, at) => bytes.subarray(0, at),
  (bytes, at) => bytes.subarray(at),
  (bytes, at, value) => Buffer.from(bytes).fill(value, at, Math.min(at + 1, bytes.length)),
  (bytes, at, value) => Buffer.concat([bytes.subarray(0, at), bytes.subarray(at + 1 + (value % 8))]),
  (bytes, at, value) => Buffer.concat([bytes.subarray(0, at + value), bytes.subarray(at)]),
  (bytes, at, value) => {
    const extreme = Buffer.from(EXTREMES[value % EXTREMES.length], 'hex');
    return Buffer.concat([bytes.subarray(0, at), extreme, bytes.subarray(at + extreme.length)]);
  },
];
const edits = fc.array(fc.tuple(fc.constantFrom(...EDITS), fc.nat(), fc.nat(255)), { minLength: 1, maxLength: 3 });
const mutated = fc.asyncProperty(fc.constantFrom(...originals), edits, async ([key, original], chosen) => {
  await read(
    key,
    chosen.reduce((bytes, [edit, at, value]) => edit(bytes, at % (bytes.length || 1), value), original),
  );
});
await fc.assert(mutated, { seed, numRuns: mutations, unbiased: true });

console.log(JSON.stringify({ ...totals, megabytes: Math.round(process.resourceUsage().maxRSS / 1024) }));

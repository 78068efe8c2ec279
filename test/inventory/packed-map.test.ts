import fc from 'fast-check';
import { expect, it } from 'vitest';
import { PackedMap } from '../../src/inventory/packed-map.ts';

it('holds what a Map would, however it grows', () => {
  const keys = fc.array(fc.oneof(fc.string({ unit: 'grapheme', maxLength: 300 }), fc.constantFrom('', 'a', 'a/')), {
    maxLength: 600,
    size: 'max',
  });
  const property = fc.property(keys, (keys) => {
    const [packed, plain] = [new PackedMap(['count']), new Map()];
    for (const key of keys) {
      expect(packed.find(key) > 0).toBe(plain.has(key));
      const row = packed.add(key);
      packed.set(row, 'count', packed.get(row, 'count') + 1);
      plain.set(key, (plain.get(key) ?? 0) + 1);
    }
    const rows = Array.from({ length: packed.size }, (_, at) => [packed.key(at + 1), packed.get(at + 1, 'count')]);
    expect(rows).toEqual([...plain]);
  });
  fc.assert(property, { seed: 1, numRuns: 20 });
});

it('tells apart keys whose hashes are equal', () => {
  const packed = new PackedMap([]);
  // Among this many, several pairs share all 32 bits.
  for (let at = 0; at < 300_000; at++) packed.add(`${Math.imul(at, 2654435761) >>> 0}/`);
  expect(packed.size).toBe(300_000);
});

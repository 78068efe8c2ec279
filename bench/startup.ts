import { statSync } from 'node:fs';
import { thousands } from '../src/text.ts';
import { type Benchmark, ensure, measureNode, type Row, withSandbox } from './harness.ts';

const MAX_HANDLER_BYTES = 1_000_000;
const RUNS = 5;

/** The median time that a fresh process takes to import a handler, which is most of a cold start. */
const importing = (name: string): Promise<Row> =>
  withSandbox(async (sandbox) => {
    const bundle = new URL(`../dist/handlers/${name}.mjs`, import.meta.url);
    const script = `const start = performance.now();
      const { handler } = await import(${JSON.stringify(bundle)});
      if (typeof handler === 'function') console.log(performance.now() - start);`;
    const times: number[] = [];
    for (let run = 0; run < RUNS; run++)
      times.push(Number((await measureNode(sandbox, ['--input-type=module', '--eval', script])).stdout));
    ensure(
      times.every((time) => time > 0),
      `${name} to export a handler`,
    );
    const { size } = statSync(bundle);
    return {
      workload: 'startup',
      subject: `importing the ${name} handler`,
      seconds: (times.sort((a, b) => a - b)[Math.floor(RUNS / 2)] ?? 0) / 1000,
      result: `${thousands(size)} bytes (target under ${thousands(MAX_HANDLER_BYTES)})`,
      met: size < MAX_HANDLER_BYTES,
    };
  });

export const startupBenchmarks: Benchmark[] = [
  { name: 'startup', run: async () => [await importing('partitions'), await importing('freshness')] },
];

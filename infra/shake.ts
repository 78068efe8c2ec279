import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { dirname, join, resolve } from 'node:path';
import type { Plugin } from 'esbuild';

const STRING_CONSTANT = /^const (_\w+) = ("[^"\\]*");$/gm;
const JSON_SCHEMA_HOOK = /^\s*inst\._zod\.processJSONSchema = .*;$/gm;
const COMPUTED_KEY = /(?<=[{,] )\[(_\w+)\](?=: )/g;

/** Turns `{ [_e]: 1 }` into `{ "error": 1 }`, where the source has `const _e = "error";`. */
function inlineComputedKeys(source: string): string {
  const constants = new Map(Array.from(source.matchAll(STRING_CONSTANT), ([, name, text]) => [name, text]));
  return source.replace(COMPUTED_KEY, (key, name) => constants.get(name) ?? key);
}

/** Without its class an error still has its code for a name, which is all that uncrawl reads. */
const dropErrorClasses = (source: string): string => source.replace(/^n0_registry\.registerError\(.*$/gm, '');

/** Lets esbuild drop the parts of libraries that nothing calls. What is left runs as it did. */
export const shakeLibraries: Plugin = {
  name: 'shake-libraries',
  setup(build) {
    // A computed key could have a side effect, so esbuild would keep the shapes of every operation of each service.
    build.onLoad({ filter: /@aws-sdk.+schemas_0\.js$/ }, async ({ path }) => ({
      contents: dropErrorClasses(inlineComputedKeys(await readFile(path, 'utf8'))),
    }));
    build.onLoad({ filter: /zod.v4.classic.schemas\.js$/ }, async ({ path }) => ({
      contents: (await readFile(path, 'utf8')).replace(JSON_SCHEMA_HOOK, ''),
    }));
    // For Node, yaml exports only CommonJS, which does not shake. These are its ES modules.
    const yaml = dirname(createRequire(import.meta.url).resolve('yaml/package.json'));
    build.onResolve({ filter: /^yaml$/ }, () => ({ path: join(yaml, 'browser/index.js'), sideEffects: false }));
    build.onResolve(
      { filter: /\/to-json-schema\.js$|^@smithy\/core\/event-streams$|^(pac|socks)-proxy-agent$/ },
      () => ({
        path: resolve('infra/unused-parts.ts'),
      }),
    );
  },
};

export const useLambdaProxyAgent: Plugin = {
  name: 'use-lambda-proxy-agent',
  setup(build) {
    build.onResolve({ filter: /^\.\/proxy-agent\.ts$/ }, () => ({ path: resolve('infra/lambda-proxy-agent.ts') }));
  },
};

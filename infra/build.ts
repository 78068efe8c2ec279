import { rmSync } from 'node:fs';
import { type BuildOptions, build } from 'esbuild';
import { writeDeclarations, writeLicences } from './package-files.ts';
import { shakeLibraries, useLambdaProxyAgent } from './shake.ts';

const bundle = {
  bundle: true,
  platform: 'node',
  target: 'node20',
  format: 'esm',
  minify: true,
  legalComments: 'none',
  metafile: true,
  outExtension: { '.js': '.mjs' },
  // The SDK's ES modules shake down to the commands in use; its CommonJS build does not.
  mainFields: ['module', 'main'],
  plugins: [shakeLibraries],
  logLevel: 'warning',
} satisfies BuildOptions;
const requireShim =
  "import{createRequire as uncrawlCreateRequire}from'node:module';const require=uncrawlCreateRequire(import.meta.url);";

rmSync('dist/cli', { recursive: true, force: true });
const results = await Promise.all([
  build({
    ...bundle,
    entryPoints: { cli: 'src/cli/main.ts' },
    outdir: 'dist',
    // What only some commands need is loaded when they run.
    splitting: true,
    chunkNames: 'cli/[name]-[hash]',
    banner: { js: `#!/usr/bin/env node\n${requireShim}` },
  }),
  build({ ...bundle, entryPoints: ['src/index.ts'], outdir: 'dist', banner: { js: requireShim } }),
  build({
    ...bundle,
    entryPoints: ['handlers/partitions.ts', 'handlers/freshness.ts', 'handlers/events.ts'],
    outdir: 'dist/handlers',
    plugins: [shakeLibraries, useLambdaProxyAgent],
    alias: { '@aws-sdk/credential-provider-node': './infra/lambda-credentials.ts' },
    banner: { js: requireShim },
  }),
]);
// Testing and deploying need only the bundles.
if (process.argv.includes('--package')) {
  writeLicences(results.flatMap(({ metafile }) => Object.keys(metafile.inputs)));
  writeDeclarations();
}

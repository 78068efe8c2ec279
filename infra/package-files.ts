import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

/** The bundles copy other people's code, whose licences must travel with it. */
export function writeLicences(bundledFiles: string[]): void {
  const folders = new Set(bundledFiles.flatMap((file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []));
  const namesByText = new Map<string, Set<string>>();
  for (const folder of [...folders].sort()) {
    const { name, license } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
    const file = readdirSync(folder).find((file) => /^licen[cs]e/i.test(file));
    const text = file ? readFileSync(join(folder, file), 'utf8').trim() : `Licence: ${license}`;
    namesByText.set(text, (namesByText.get(text) ?? new Set()).add(name));
  }
  const sections = [...namesByText].map(([text, names]) => `=== ${[...names].join(', ')}\n\n${text}\n`);
  writeFileSync('dist/THIRD-PARTY-LICENSES.txt', sections.join('\n'));
}

/** The library's types. Checking them is `npm run typecheck`'s job. */
export function writeDeclarations(): void {
  rmSync('dist/types', { recursive: true, force: true });
  const tsc = join(dirname(createRequire(import.meta.url).resolve('typescript/package.json')), 'bin/tsc');
  execFileSync(process.execPath, [tsc, '-p', 'infra/tsconfig.types.json'], { stdio: 'inherit' });
}

import { CommanderError } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { errorMessage, UsageError } from '../errors.ts';
import { printable } from '../text.ts';
import { wrapped } from './format.ts';
import { createProgram } from './program.ts';
import { VIEWS } from './views.ts';

// The bundled SDK runs on Node 20; its warning is about later releases.
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';
// A reader such as `head` may close the pipe early.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
});

try {
  await createProgram(VIEWS, manifest.version).parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : 2;
  else {
    const lines = error instanceof UsageError ? error.message.split('\n') : [errorMessage(error)];
    process.stderr.write(
      lines.map((line) => `${wrapped(`uncrawl: ${printable(line)}`, '', process.stderr)}\n`).join(''),
    );
    process.exitCode = error instanceof UsageError ? 2 : 1;
  }
}

import { stack } from '../../commands/stack.ts';
import { printable } from '../../text.ts';
import { grid, wrapped } from '../format.ts';
import { type Text, type View, view } from '../view.ts';

interface StackReport {
  name: string;
  files?: string[];
  commands?: string[];
  warnings?: string[];
  checks?: { check: string; ok: boolean; details: string[] }[];
}

const indent = (line: string): string => `  ${printable(line)}`;

function render({ name, files = [], commands = [], warnings = [], checks }: StackReport): Text {
  if (checks) {
    return grid(
      checks,
      [
        { title: name.toUpperCase(), cell: ({ check }) => check },
        { title: 'STATUS', cell: ({ ok }) => (ok ? 'ok' : 'failed'), style: ({ ok }) => (ok ? 'green' : 'red') },
      ],
      ({ details }) => details,
    );
  }
  const stdout = [
    'Wrote:',
    ...files.map(indent),
    '',
    wrapped("To deploy, set BUCKET to a bucket in the catalog's region that can hold the code, and run:", ''),
    ...commands.map(indent),
    '',
    'For Terraform and CDK, see docs/deployment.md.',
  ].join('\n');
  return { stdout, stderr: warnings.map((warning) => wrapped(printable(warning), '', process.stderr)).join('\n') };
}

export const stackViews: View[] = [view(stack, render)];

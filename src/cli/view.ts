import type { Path } from '../config/validate.ts';
import type { Command } from '../run/command.ts';
import type { Environment } from '../run/context.ts';
import type { Report } from '../run/report.ts';
import { describeUnchecked } from './format.ts';

/** What a person sees: results on stdout, and remarks on stderr when stdout is meant for a program. */
export type Text = string | { stdout: string; stderr?: string };

export interface View {
  command: Command;
  run(
    input: unknown,
    environment: Environment,
    label: (path: Path) => string,
  ): Promise<{ report: Report; text(): Text }>;
}

function addUnchecked(text: Text, { tables }: Report): Text {
  const lines = describeUnchecked(tables);
  if (lines.length === 0) return text;
  if (typeof text === 'string') return [text, ...lines].join('\n');
  return { ...text, stderr: [text.stderr || [], lines].flat().join('\n') };
}

export const view = <Output extends Report>(command: Command<Output>, render: (report: Output) => Text): View => ({
  command,
  async run(...call) {
    const report = await command.execute(...call);
    return { report, text: () => addUnchecked(render(report), report) };
  },
});

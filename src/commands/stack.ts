import { flag, text } from '../config/fields.ts';
import { section } from '../config/validate.ts';
import { UsageError } from '../errors.ts';
import { commonOptions, defineCommand } from '../run/command.ts';

const DEFAULT_NAME = 'uncrawl-prod';

export const stack = defineCommand({
  name: 'stack',
  summary: 'Write the CloudFormation template and the zips to deploy, or check a deployed stack',
  examples: ['stack --out build/uncrawl'],
  options: section({
    out: text('a folder').optional().meta({ description: 'write the files to this folder', value: 'dir' }),
    check: flag.optional().meta({ description: 'compare the deployed stack with the config; only reads' }),
    testAlert: flag.optional().meta({ description: 'with --check, also send a test alert' }),
    // A function's name has 64 characters, and starts with the stack's.
    name: text('up to 50 letters, digits and hyphens, starting with a letter', /^[a-z][a-z\d-]{0,49}$/i)
      .optional()
      .meta({ description: `the stack's name (default ${DEFAULT_NAME})`, value: 'name' }),
    time: commonOptions.time,
  }),
  // The template and its AWS clients are loaded only here, so that no other command starts slower for them.
  async run(context, { out, check, testAlert, name = DEFAULT_NAME }) {
    if (!out === !check) throw new UsageError('Give either --out DIR or --check.');
    if (testAlert && !check) throw new UsageError('testAlert: goes only with --check');
    if (out) {
      const { writeStack } = await import('../../infra/write.ts');
      const written = writeStack(context.config, context.configText ?? '', { out, name, region: context.aws.region });
      return { tables: [], name, ...written };
    }
    const { checkStack } = await import('../../infra/check.ts');
    const checks = await checkStack(context, name, testAlert);
    return { tables: [], name, ok: checks.every(({ ok }) => ok), checks };
  },
});

import { lstatSync, writeFileSync } from 'node:fs';
import { Stopped } from '../aws/aws.ts';
import { text } from '../config/fields.ts';
import { DEFAULT_FILE, parseConfig } from '../config/load.ts';
import { emailAddress } from '../config/stack.ts';
import { section } from '../config/validate.ts';
import { errorMessage, UsageError } from '../errors.ts';
import { printConfig, recommendEvents } from '../init/print.ts';
import { proposeConfig } from '../init/propose.ts';
import { type SurveyedTable, surveyAccount } from '../init/survey.ts';
import { commonOptions, defineCommand } from '../run/command.ts';
import type { TableReport } from '../run/report.ts';
import { shellWord } from '../text.ts';

function reportTable({ table, failure }: SurveyedTable): TableReport {
  const unchecked = failure
    ? [`Its history could not be read, so its freshness has the defaults. ${failure}`]
    : undefined;
  return { table: table.id, status: 'unchanged', notes: [], unchecked };
}

function listNextSteps(file: string): string[] {
  const config = file === DEFAULT_FILE && !process.env.UNCRAWL_CONFIG ? '' : ` --config ${shellWord(file)}`;
  return [
    `uncrawl doctor${config} # what queries miss today; --fix plans the fixes`,
    `uncrawl stack --out build/uncrawl${config} # prints the commands that deploy it`,
    `uncrawl sync${config} # or wait for the deployed one`,
    `uncrawl retire${config} # plans to stop the crawlers; --yes does`,
  ];
}

export const init = defineCommand({
  name: 'init',
  summary: "Write a config from the account's crawlers and tables",
  examples: ['init --email data-team@example.com'],
  options: section({
    email: emailAddress.optional().meta({ description: 'who gets the alerts', value: 'address' }),
    out: text('the path of a new file')
      .optional()
      .meta({ description: `the file to write (default: ${DEFAULT_FILE})`, value: 'file' }),
    ...commonOptions,
  }),
  async run(context, { email, out: file = DEFAULT_FILE, timezone = 'UTC' }) {
    if (lstatSync(file, { throwIfNoEntry: false }))
      throw new UsageError(`out: ${file} exists, and init never overwrites a file; name a new one`);
    const survey = await surveyAccount({ ...context, config: {} }).catch((error: unknown) => {
      throw error instanceof Stopped ? new Error('It was stopped, and wrote nothing.', { cause: error }) : error;
    });
    const proposal = proposeConfig(survey, context.now);
    const { notes, problems } = survey;
    if (proposal.buckets.length === 0) {
      const nothing =
        'No table or crawler with data in S3 was found, so nothing was written; check the region and the profile.';
      return { ok: false, tables: [], notes: [], problems: [...problems, nothing], nextSteps: [] };
    }
    const yaml = printConfig(proposal, { email, timezone, catalogId: context.aws.catalogId });
    parseConfig(yaml, 'The proposed config');
    try {
      writeFileSync(file, yaml, { flag: 'wx' });
    } catch (error) {
      throw new UsageError(`out: ${errorMessage(error)}`, { cause: error });
    }
    return {
      ok: problems.length === 0,
      file,
      tables: survey.tables.map(reportTable),
      crawlerCount: survey.coverages.length,
      events: proposal.events,
      notes: [
        ...notes,
        ...recommendEvents(proposal.events),
        ...(email ? [] : ['No address gets the alerts; see stack in the file.']),
      ],
      problems,
      nextSteps: listNextSteps(file),
    };
  },
});

import * as z from 'zod';
import { configSchema } from '../src/config/schema.ts';

/** The validator's own account of uncrawl.yml, with the short forms that it reads by preprocessing. */
export const configJsonSchema = (): object => ({
  title: 'uncrawl.yml',
  ...z.toJSONSchema(configSchema, {
    io: 'input',
    target: 'draft-7',
    override({ jsonSchema }) {
      const { oneOrMany, orText, orFlag, description, ...strict } = jsonSchema;
      if (!oneOrMany && !orText && !orFlag) return;
      for (const key of Object.keys(jsonSchema)) delete jsonSchema[key];
      const otherForm =
        orText || orFlag ? { type: orText ? 'string' : 'boolean' } : (strict.items ?? { type: 'array', items: strict });
      Object.assign(jsonSchema, { description, anyOf: [strict, otherForm] });
    },
  }),
});

import { expect, it } from 'vitest';
import { ddlName, ddlString, hclString, yamlString } from '../src/code-text.ts';

it.each([
  ['yyyy/MM/dd', "'yyyy/MM/dd'"],
  ["yyyy-MM-dd'T'HH", `"yyyy-MM-dd'T'HH"`],
  ['"', `'"'`],
  [`'a' "b"`, String.raw`"'a' \"b\""`],
  ['a\\', String.raw`'a\\'`],
  ['\t\n\u0001', String.raw`'\t\n\001'`],
  ['São\u202e', String.raw`'São\u202e'`],
])('writes %j in DDL as %s', (text, literal) => {
  expect(ddlString(text)).toBe(literal);
});

it('keeps names and placeholders as text', () => {
  expect(ddlName('a`b')).toBe('`a``b`');
  expect(yamlString('"${a}"\\\n')).toBe('"\\"${a}\\"\\\\\\u000a"');
  expect(hclString('${a} %{b}')).toBe('"$${a} %%{b}"');
});

import { expect, it } from 'vitest';
import { Aws } from '../../src/aws/aws.ts';
import { readColumns } from '../../src/doctor/parquet.ts';
import { useLake } from '../support/harness.ts';

const { sandbox, table } = await useLake();

it('refuses a footer that claims more than the limit, without fetching it', async () => {
  const body = Buffer.alloc(21 * 2 ** 20);
  body.writeUInt32LE(20 * 2 ** 20 - 8, body.length - 8);
  body.write('PAR1', body.length - 4);
  table([]).write('a', body);
  const aws = new Aws({ endpoint: sandbox.endpoint });
  const reading = readColumns(aws, { bucket: 'lake', prefix: 't/' }, { key: 'a', size: body.length });
  await expect(reading).rejects.toThrow('its footer claims 20 MB, and uncrawl reads at most 8 MB');
  expect(sandbox.count('s3')).toBe(1);
});

import { record, type Tallies } from '../run/findings.ts';
import type { FileSample } from '../schema/formats/file-sample.ts';
import { quoted } from '../schema/formats/unreadable.ts';
import type { TableReading } from '../schema/table-reading.ts';
import { serdeSettings } from '../tables/format.ts';
import type { Table } from '../tables/table.ts';

const NAMES = {
  parquet: 'Parquet',
  orc: 'ORC',
  avro: 'Avro',
  json: 'JSON',
  delimited: 'delimited text',
  other: 'no known format',
};

const isText = ({ format }: FileSample): boolean => format === 'json' || format === 'delimited';

/** A few words of text say nothing of what the table's data is like. */
const isPlaceholder = ({ format, columns, stub = false }: FileSample, { kind, dialect }: TableReading): boolean =>
  stub || (!dialect && format !== kind && (format === 'other' || (format === 'delimited' && columns.length < 2)));

/**
 * Whether a file's columns can be compared with the table's. If not, it records why. Only doctor, which is `strict`,
 * makes a finding of a file in no format at all: queries fail on that rather than miss it.
 */
export function judgeFormat(
  table: Table,
  reading: TableReading,
  sample: FileSample,
  strict: boolean,
  found: { tallies: Tallies; unchecked: string[] },
): boolean {
  const { key, format, problem, tooLarge, otherDelimiter } = sample;
  const skip = (why: string): false => {
    if (!found.unchecked.includes(why)) found.unchecked.push(why);
    return false;
  };
  if (otherDelimiter && reading.columns.length > 1) {
    const example = `${key} is split by ${quoted(otherDelimiter)}, not ${quoted(reading.dialect?.delimiter ?? '')}`;
    record(found.tallies, { kind: 'unreadable-files', example });
    return false;
  }
  if (format === reading.kind && !problem) return true;
  // A table of one column is how whole lines are read, whatever they hold.
  if (reading.dialect && reading.columns.length === 1 && format === 'json') return false;
  if (tooLarge) return skip('The columns of some files were not checked, as a line or a footer is too long.');
  if (isText(sample) && reading.kind === 'json' && serdeSettings(table)['ignore.malformed.json'] === 'true')
    return skip(
      'The columns of some files were not checked, as they have malformed JSON, which the table reads as NULL.',
    );
  if (!strict && isPlaceholder(sample, reading))
    return skip(
      `The columns of some files were not checked, as they are in no format that the table reads; doctor names them.`,
    );
  const example =
    problem && [reading.kind, 'other'].includes(format)
      ? problem.problem.replace(/\.$/, '')
      : `${key} is ${NAMES[format]}, not ${NAMES[reading.kind]}`;
  record(found.tallies, {
    kind: 'unreadable-files',
    example,
    detail: format === reading.kind ? problem?.fix : undefined,
  });
  return false;
}

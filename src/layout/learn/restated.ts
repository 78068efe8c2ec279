import { type DatePattern, dateReader, findEpoch, listUnits } from '../date-pattern.ts';
import { type Key, NULL_VALUE } from '../hive.ts';
import { unitRank } from '../period.ts';

// When data was loaded may equal the day that it is about for years, and then differ.
const LOAD_WORD = /load|ingest|import|process|run|etl|batch|insert|creat|updat|extract|snapshot|arriv/i;

/** A key, and how its values would be spelt if it were a date or a part of one. */
export interface DateKey {
  index: number;
  pattern: DatePattern;
}

/** Whether `part` says again, in every row, some of what `whole` says: `month=12` beside `date=20261231`. */
export function restates(keys: Key[], rows: string[][], part: DateKey, whole: DateKey): boolean {
  const loadWord = ({ index }: DateKey): string | undefined => LOAD_WORD.exec(keys[index]?.name ?? '')?.[0];
  const [units, known] = [listUnits(part.pattern), listUnits(whole.pattern)];
  if (loadWord(part) !== loadWord(whole) || !units.every((unit) => known.includes(unit))) return false;
  // Two dates in the same terms are about two things.
  if (units.length === known.length && !findEpoch(part.pattern) === !findEpoch(whole.pattern)) return false;
  const [readPart, readWhole] = [dateReader(part.pattern), dateReader(whole.pattern)];
  const verdicts = rows.flatMap((row) => {
    const date = readWhole(row[whole.index] ?? '');
    if (!date || row[part.index] === NULL_VALUE) return [];
    const said = readPart(row[part.index] ?? '');
    return units.map(unitRank).every((rank) => said?.[rank] === date[rank]);
  });
  return verdicts.length > 0 && verdicts.every(Boolean);
}

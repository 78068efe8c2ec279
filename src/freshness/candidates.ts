import { readDateText } from '../layout/date-text.ts';
import type { Layout } from '../layout/layout.ts';
import { partitionPeriod, readValues } from '../layout/partition-id.ts';
import { periodOfFields, step, toInstant, UNITS } from '../layout/period.ts';
import type { Check } from './check.ts';
import type { Column } from './column.ts';
import type { NonEmptyPartition } from './inventory.ts';
import { ALLOWANCE, type Reading, toMilliseconds } from './reading.ts';

const MAX_LATE_PARTITIONS = 4;

export interface Candidate extends NonEmptyPartition {
  /** The instant at which its period starts, if it has one. */
  start?: number;
  /** No value in it is later than this. */
  bound: number;
}

/** Gives each partition the latest value that it can hold, and puts the highest first. */
export function rankCandidates(
  check: Check,
  column: Column,
  layout: Layout | undefined,
  filled: NonEmptyPartition[],
): Candidate[] {
  const instants = new Map<number, number>();
  const instant = (period: number): number => {
    if (!instants.has(period)) instants.set(period, toInstant(period, check.table.settings.timezone).getTime());
    return instants.get(period) ?? period;
  };
  const candidates = filled.map((partition): Candidate => {
    const place = layout && readValues(layout, partition.values);
    const period = layout && place && partitionPeriod(layout, place);
    const start = period === undefined ? undefined : instant(period);
    if (column.key >= 0) {
      // A key's value has nothing to do with the time of any file.
      const fields = column.format ? undefined : readDateText(partition.values[column.key] ?? '')?.fields;
      const dated = fields && fields.length >= UNITS.indexOf('hour');
      return { ...partition, start, bound: dated ? periodOfFields(fields) + ALLOWANCE : Infinity };
    }
    const end = period === undefined || !layout?.unit ? -Infinity : instant(step(period, layout.unit, 1));
    return { ...partition, start, bound: Math.max(end, partition.modified + ALLOWANCE + check.futureTolerance) };
  });
  const descending = (a = 0, b = 0): number => (a === b ? 0 : a < b ? 1 : -1);
  return candidates.sort((a, b) => descending(a.bound, b.bound) || descending(a.start, b.start));
}

const highest = (numbers: number[]): number => numbers.reduce((a, b) => Math.max(a, b), -Infinity);

/** The newest period that has begun and has data, with the few older partitions that got files as recently. */
export function firstBatch({ horizon }: Check, candidates: Candidate[]): Candidate[] {
  const newest = highest(candidates.map(({ start = Infinity }) => (start <= horizon ? start : -Infinity)));
  const head = candidates.filter(({ start }) => start === newest);
  if (head.length === 0) return candidates.slice(0, MAX_LATE_PARTITIONS);
  const late = candidates.filter(({ start, modified }) => start !== newest && modified >= newest);
  if (late.length <= MAX_LATE_PARTITIONS) return [...head, ...late];
  // Many at once were copied or compacted, which says nothing about their values.
  const written = highest(head.map(({ modified }) => modified));
  return [...head, ...late.filter(({ modified }) => modified > written).slice(0, MAX_LATE_PARTITIONS)];
}

/**
 * Whether the values in `batch` are dated ahead of its files, so that an old file may hold one whose time has come.
 * A value too far ahead for that, such as a placeholder in 2099, proves nothing.
 */
export function runsAhead({ horizon }: Check, reading: Reading, batch: Candidate[], all: Candidate[]): boolean {
  const written = highest(batch.map(({ modified }) => modified));
  const oldest = -highest(all.map(({ modified }) => -modified));
  const nearest = [reading.newest, reading.nearestFuture].flatMap((value) => (value ? toMilliseconds(value) : []));
  return [...nearest, ...reading.ahead].some((instant) => {
    const lead = instant - written;
    return lead > ALLOWANCE && oldest + lead <= horizon;
  });
}

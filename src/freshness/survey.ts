import { AwsError } from '../aws/failure.ts';
import { type FirstPage, readFirstPage } from '../aws/glue-partition-reads.ts';
import { discoverLayout, NO_FOLDERS, tentativeLayout } from '../inventory/learn-layout.ts';
import { Listing } from '../inventory/listing.ts';
import type { Layout } from '../layout/layout.ts';
import { UnclearLayout } from '../layout/learn/learn.ts';
import { type PeriodRange, wallClock } from '../layout/period.ts';
import type { Check } from './check.ts';

/** A first look at a partitioned table. The layout only says where to look first, so a table may do without. */
export interface Survey {
  layout?: Layout;
  listing: Listing;
  firstPage: FirstPage;
  /** One call listed all of its files. */
  small: boolean;
}

export async function survey({ aws, table, now }: Check): Promise<Survey> {
  const near = wallClock(now, table.settings.timezone);
  try {
    const discovery = await discoverLayout(aws, table, { near, wholeTable: true });
    return { ...discovery, small: !(await discovery.listing.page({})).truncated };
  } catch (error) {
    if (!(error instanceof UnclearLayout || error instanceof AwsError)) throw error;
    const firstPage = await readFirstPage(aws, table);
    const learnt = error instanceof AwsError ? tentativeLayout(table, firstPage.partitions, NO_FOLDERS) : undefined;
    return { layout: learnt?.layout, listing: new Listing(aws, table), firstPage, small: false };
  }
}

/** The last `length` milliseconds, as periods of the table. */
export function recentRange({ table, now, horizon }: Check, length: number): Required<PeriodRange> {
  const { timezone } = table.settings;
  return { from: wallClock(now, timezone) - length, until: wallClock(new Date(horizon), timezone) + 1 };
}

import { GlueClient } from '@aws-sdk/client-glue';
import type { Attempt, Aws, Call, Service } from './aws.ts';

export const glue: Service<GlueClient> = { connect: (config) => new GlueClient(config) };

export interface TableName {
  database: string;
  name: string;
}

export const fullName = ({ database, name }: TableName): string => `${database}.${name}`;

export const tableAddress = (aws: Aws, table: TableName) => ({
  CatalogId: aws.catalogId,
  DatabaseName: table.database,
  TableName: table.name,
});

/** A Glue call that is answered in pages. */
export interface PagedCall<Page, Item> extends Call {
  send(client: GlueClient, token: string | undefined, attempt: Attempt): Promise<Page>;
  items(page: Page): Item[] | undefined;
  /** The token to start from. */
  token?: string;
  /** Whether to stop, given the items so far. */
  enough?(items: Item[]): boolean;
}

/** Follows `NextToken` to the end, or until there is enough. A page can be empty and still carry a token. */
export async function readPages<Page extends { NextToken?: string }, Item>(
  aws: Aws,
  call: PagedCall<Page, Item>,
): Promise<{ items: Item[]; token?: string }> {
  let items: Item[] = [];
  let { token } = call;
  do {
    const page = await aws.call(glue, call, (client, attempt) => call.send(client, token, attempt));
    const more = call.items(page) ?? [];
    // A single page is not copied, so a caller that empties it frees it.
    items = items.length > 0 ? items.concat(more) : more;
    token = page.NextToken;
  } while (token && !call.enough?.(items));
  return { items, token };
}

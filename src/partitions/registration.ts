import type { Listing } from '../inventory/listing.ts';
import type { Layout } from '../layout/layout.ts';
import { formatFolder, formatValues, type PartitionId, readFolder } from '../layout/partition-id.ts';
import { printTemplate } from '../layout/template.ts';
import type { Context } from '../run/context.ts';
import { describeTally } from '../run/note.ts';
import type { TableReport } from '../run/report.ts';
import type { Table } from '../tables/table.ts';
import { Tally } from '../text.ts';
import { findInvisible } from './invisible.ts';
import { findPartitions } from './look-up.ts';
import { Registered } from './registered.ts';
import { PartitionWriter } from './writer.ts';

export interface PartitionReport extends TableReport {
  /** Partitions that Glue confirmed as created. */
  created?: number;
  /** Folders that had their partition already. */
  existing?: number;
  /** Partitions that Glue refused. */
  failed?: number;
  /** In a dry run, the partitions that would be created. */
  planned?: number;
  /** The first few folders created or planned. */
  examples?: string[];
  layout?: string;
}

export interface Found {
  folder: string;
  place: PartitionId;
}

/** Sees every folder that a run finds. */
export type FolderListener = (layout: Layout, found: Found[]) => void;

/** Decides for each folder of one table whether it is safe to register, registers it, and accounts for the rest. */
export class Registration {
  readonly registered: Registered;
  readonly writer: PartitionWriter;
  /** Paths that the layout does not explain. */
  readonly strays = new Set<string>();
  /** Folders whose partition reads another spelling of them. */
  readonly rivals = new Set<string>();
  /** Folders that overlap another partition's. */
  readonly nested = new Tally();
  readonly moved = new Tally();
  readonly respelt = new Tally();
  /** Whether `registered` holds the whole catalog. If not, each folder is looked up. */
  knowsCatalog = false;
  existing = 0;

  constructor(
    readonly context: Context,
    readonly table: Table,
    readonly layout: Layout,
    readonly listing: Listing,
    readonly dryRun: boolean,
  ) {
    this.registered = new Registered(layout, listing.location);
    this.writer = new PartitionWriter(context, table, dryRun);
  }

  read(folders: string[]): Found[] {
    return folders.flatMap((folder) => {
      const place = readFolder(this.layout, folder);
      return place ? [{ folder, place }] : [];
    });
  }

  async lookUp(places: PartitionId[]): Promise<void> {
    if (this.knowsCatalog) return;
    const partitions = await findPartitions(this.context.aws, this.table, this.layout, places);
    for (const partition of partitions) this.registered.add(partition);
  }

  /** Registers folders that exist. The catalog must have been read, or these looked up. */
  async register(found: Found[]): Promise<void> {
    for (const { folder, place } of found) {
      const { kind } = this.registered.standingOf(folder, place);
      const usual = kind === 'missing' ? formatFolder(this.layout, place) : folder;
      if (kind === 'registered') this.existing++;
      else if (kind === 'moved') this.moved.add(folder);
      else if (kind === 'nested') this.nested.add(folder);
      // Of two spellings the layout's own wins, whichever the scan meets first.
      else if (kind === 'rival' || (usual !== folder && (await this.listing.hasFolder(usual)))) this.rivals.add(folder);
      else {
        if (usual !== folder) this.respelt.add(folder);
        await this.#create(place, folder);
      }
    }
  }

  /** Registers partitions whose folders need not exist. The catalog must have been read, or these looked up. */
  async precreate(places: PartitionId[]): Promise<void> {
    for (const place of places) {
      const folder = formatFolder(this.layout, place);
      if (this.registered.standingOf(folder, place).kind === 'missing') await this.#create(place, folder);
    }
  }

  #create(place: PartitionId, folder: string): Promise<void> {
    this.registered.claim(place, folder);
    return this.writer.add(formatValues(this.layout, place), folder);
  }

  /** The folders with data that stay invisible, by cause. */
  async invisible(): Promise<{ strays: Tally; rivals: Tally }> {
    const [strays, rivals] = await Promise.all([findInvisible(this, this.strays), findInvisible(this, this.rivals)]);
    return { strays, rivals };
  }

  /** Waits for the writes. Data that stays invisible fails the table, as do the caller's `problems`. */
  async report(notes: string[] = [], problems: string[] = []): Promise<PartitionReport> {
    const { writer, nested, moved, respelt } = this;
    await writer.finish();
    const { strays, rivals } = await this.invisible();
    const layout = printTemplate(this.layout);
    const about = (tally: Tally, what: string, advice?: string): string[] =>
      describeTally(tally, 'path', what).map((note) => (advice ? `${note} ${advice}` : note));
    const reasons = [
      ...about(writer.failed, 'not registered', writer.failure),
      ...about(
        strays,
        `with data outside the layout ${layout}`,
        'Move the data, or set layout or ignore in the config.',
      ),
      ...about(
        rivals,
        'with data whose partition reads another spelling of the folder',
        'Merge the two folders; if the registered one is empty, run prune and then backfill.',
      ),
      ...about(
        nested,
        "above or below another partition's folder",
        'Registering would double rows; mend that partition first.',
      ),
      ...problems,
    ];
    const changed = (this.dryRun ? writer.planned.count : writer.created) > 0;
    return {
      table: this.table.id,
      status: reasons.length > 0 ? 'failed' : changed ? 'changed' : 'unchanged',
      ...(reasons.length > 0 && { reason: reasons.join(' ') }),
      created: writer.created,
      existing: this.existing + writer.raced,
      ...(writer.failed.count > 0 && { failed: writer.failed.count }),
      ...(this.dryRun && { planned: writer.planned.count }),
      ...(changed && writer.failed.count === 0 && { examples: writer.planned.examples }),
      layout,
      notes: [
        ...about(moved, 'left alone, as the partition was pointed elsewhere'),
        ...about(respelt, "spelt unlike the layout, given the table's usual values"),
        ...notes,
      ],
    };
  }
}

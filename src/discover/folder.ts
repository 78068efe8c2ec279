import pLimit from 'p-limit';
import type { Aws } from '../aws/aws.ts';
import { endOfPage, type ListPage, type ListRequest, type S3File } from '../aws/s3.ts';
import { spread } from '../collections.ts';
import { settingsFinder } from '../config/settings.ts';
import { Listing } from '../inventory/listing.ts';
import { splitSegment } from '../layout/hive.ts';
import { buildTable } from '../tables/table.ts';
import { findTableFormat, type TableFormat } from '../tables/table-formats.ts';

const LIST_CONCURRENCY = 32;
const MAX_LEVEL_PAGES = 30;
const FILES_KEPT_PER_PAGE = 50;

type Limit = (list: () => Promise<ListPage>) => Promise<ListPage>;

/** What lies directly in a folder. Paths are relative to the source. */
export interface Level {
  /** Data files. Of a folder with over a page of them, a spread. */
  files: S3File[];
  /** Hidden ones too. */
  folders: string[];
  /** It has more entries than were looked at. */
  truncated: boolean;
}

/** A folder under a source. Once a flat page has shown all that it holds, nothing in it costs another call. */
export class Folder {
  readonly listing: Listing;
  /** Relative to the source. */
  readonly path: string;
  readonly #limit: Limit;
  #flat?: ListPage;
  #level?: Promise<Level>;

  constructor(listing: Listing, path = '', limit: Limit = pLimit(LIST_CONCURRENCY), flat?: ListPage) {
    this.listing = listing;
    this.path = path;
    this.#limit = limit;
    this.#flat = flat;
  }

  get name(): string {
    return this.url.split('/').at(-2) ?? '';
  }

  get url(): string {
    return this.listing.location.url + this.path;
  }

  get location(): Listing['location'] {
    const { bucket, prefix } = this.listing.location;
    return { bucket, prefix: prefix + this.path, url: this.url };
  }

  child(path: string): Folder {
    const files = this.#allFiles?.filter(({ key }) => key.startsWith(path));
    return new Folder(this.listing, path, this.#limit, files && { files, folders: [], truncated: false });
  }

  /** The first page of everything under it. */
  async readFlat(): Promise<ListPage> {
    this.#flat ??= await this.#list({ under: this.path });
    return this.#flat;
  }

  readLevel(): Promise<Level> {
    this.#level ??= this.#allFiles ? Promise.resolve(this.#toLevel(this.#allFiles)) : this.#listLevel();
    return this.#level;
  }

  /** A `_key=value` folder is not hidden, once it is a table's key. */
  isData(file: S3File): boolean {
    const key = file.key.slice(this.path.length);
    return this.listing.isTableData({ ...file, key: key.replace(/(?<=^|\/)_(?=[^/]+=[^/]*\/)/g, 'x') });
  }

  /** The sub-folders that engines read. */
  async listVisible(): Promise<string[]> {
    return (await this.readLevel()).folders.filter((path) => {
      const name = path.slice(this.path.length, -1);
      return name !== '' && (!this.listing.passesOver(path, name) || splitSegment(name).name?.startsWith('_'));
    });
  }

  /** Whether it is the root of a Delta, Iceberg or Hudi table. */
  async findFormat(): Promise<TableFormat | undefined> {
    const { folders, truncated } = await this.readLevel();
    const isMarked = (path: string): boolean => findTableFormat(path)?.root === this.path;
    let marker = folders.find(isMarked);
    for (const path of [`${this.path}metadata/`, ...(truncated ? [`${this.path}_delta_log/`] : [])]) {
      if (marker || !(truncated || folders.includes(path))) continue;
      marker = (await this.child(path).#findKey(isMarked))?.key;
    }
    return findTableFormat(marker ?? '')?.format;
  }

  /** Iceberg's `v1.metadata.json` sorts after its many manifests. */
  async #findKey(wanted: (key: string) => boolean): Promise<S3File | undefined> {
    const { files, truncated } = await this.readFlat();
    const last = truncated ? (await this.#list({ under: `${this.path}v` })).files : [];
    return [...files, ...last].find(({ key }) => wanted(key));
  }

  get #allFiles(): S3File[] | undefined {
    return this.#flat?.truncated === false ? this.#flat.files : undefined;
  }

  #list(request: ListRequest): Promise<ListPage> {
    return this.#limit(() => this.listing.page(request));
  }

  #toLevel(all: S3File[]): Level {
    const toFolder = ({ key }: S3File): string => key.slice(0, key.indexOf('/', this.path.length) + 1);
    const files = all.filter((file) => toFolder(file) === '' && this.isData(file));
    return { files, folders: [...new Set(all.map(toFolder))].filter(Boolean), truncated: false };
  }

  async #listLevel(): Promise<Level> {
    const level: Level = { files: [], folders: [], truncated: true };
    for (let pages = 0, after = ''; level.truncated && pages < MAX_LEVEL_PAGES; pages++) {
      const page = await this.#list({ under: this.path, after, delimited: true });
      const files = page.files.filter((file) => this.isData(file));
      level.files.push(...(page.truncated ? spread(files, FILES_KEPT_PER_PAGE) : files));
      level.folders.push(...page.folders);
      level.truncated = page.truncated;
      after = endOfPage(page);
    }
    return level;
  }
}

export function openFolder(aws: Aws, url: string): Folder {
  const standIn = buildTable('', { Name: '', StorageDescriptor: { Location: url } }, settingsFinder({}, {}));
  return new Folder(new Listing(aws, standIn));
}

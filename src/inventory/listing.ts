import type { Aws } from '../aws/aws.ts';
import { type ListPage, type ListRequest, listPage, listPages, type S3File, type S3Folder } from '../aws/s3.ts';
import { isHiddenName, keyNamedBy } from '../layout/hive.ts';
import { type Location, type Table, tableLocation } from '../tables/table.ts';
import { matchesGlob } from '../text.ts';

const ARCHIVE_CLASSES = new Set<string | undefined>(['GLACIER', 'DEEP_ARCHIVE']);
const HAS_HIDDEN_NAME = /(?:^|\/)[_.]/;
const HUDI_LOG = /^\..+\.log\.\d/;

const requestKey = ({ under = '', after = '', delimited = false }: ListRequest): string =>
  JSON.stringify([under, after, delimited]);

/** What lies under one table's location. All paths are relative to it. */
export class Listing {
  readonly location: Location;
  readonly #aws: Aws;
  readonly #table: Table;
  readonly #ignored: string[];
  readonly #readsRestored: boolean;
  readonly #readsHudiLogs: boolean;
  readonly #kept = new Map<string, Promise<ListPage>>();

  constructor(aws: Aws, table: Table) {
    this.location = tableLocation(table);
    this.#aws = aws;
    this.#table = table;
    this.#ignored = table.settings.ignore.map((pattern) => pattern.replace(/^\/|\/\**$/g, ''));
    this.#readsRestored = table.parameters.read_restored_glacier_objects?.toLowerCase() === 'true';
    this.#readsHudiLogs = /Hoodie\w*Realtime/.test(table.definition.StorageDescriptor?.InputFormat ?? '');
  }

  /** One page. If it was kept, this uses it up. */
  page(request: ListRequest): Promise<ListPage> {
    const key = requestKey(request);
    const page = this.#kept.get(key) ?? this.pageIn(this.location, request);
    this.#kept.delete(key);
    return page;
  }

  /** A page that is kept, so that the scan does not pay again for what learning the layout has listed. */
  keptPage(request: ListRequest): Promise<ListPage> {
    const page = this.page(request);
    this.#kept.set(requestKey(request), page);
    return page;
  }

  /** Takes over a page that someone else has listed. */
  keep(request: ListRequest, page: ListPage): void {
    this.#kept.set(requestKey(request), Promise.resolve({ ...page, files: [...page.files] }));
  }

  isKept(request: ListRequest): boolean {
    return this.#kept.has(requestKey(request));
  }

  /** A page of any folder, straight from S3. */
  pageIn(folder: S3Folder, request: ListRequest): Promise<ListPage> {
    return listPage(this.#aws, folder, request);
  }

  pages(request: ListRequest): AsyncGenerator<ListPage> {
    return listPages(this.#aws, this.location, request);
  }

  /** Whether the file or folder at `path`, whose last part is `name`, is hidden or set to be ignored. */
  passesOver(path: string, name: string): boolean {
    if (isHiddenName(name) && keyNamedBy(this.#table.keys, name) < 0) return true;
    return this.#isIgnored(path);
  }

  /**
   * Whether the object holds rows of the table. The first `skip` characters of its key are not judged: a partition
   * that points into a hidden folder is read all the same.
   */
  isTableData({ key, size, storageClass }: S3File, skip = 0): boolean {
    if (size === 0 || key === '' || key.endsWith('/') || key.endsWith('_$folder$')) return false;
    if (ARCHIVE_CLASSES.has(storageClass) && !this.#readsRestored) return false;
    if (this.#ignored.length === 0 && !HAS_HIDDEN_NAME.test(key)) return true;
    let start = skip;
    for (let end = key.indexOf('/', start); end >= 0; end = key.indexOf('/', start)) {
      if (this.passesOver(key.slice(0, end), key.slice(start, end))) return false;
      start = end + 1;
    }
    const name = key.slice(start);
    return (!isHiddenName(name) || (this.#readsHudiLogs && HUDI_LOG.test(name))) && !this.#isIgnored(key);
  }

  #isIgnored(path: string): boolean {
    return this.#ignored.some((pattern) => matchesGlob(pattern, path.replace(/\/$/, '')));
  }
}

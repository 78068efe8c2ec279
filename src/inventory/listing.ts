import type { Aws } from '../aws/aws.ts';
import { type ListPage, type ListRequest, listPage, listPages } from '../aws/s3.ts';
import { isHiddenName, keyNamedBy } from '../layout/hive.ts';
import { type Location, type Table, tableLocation } from '../tables/table.ts';
import { matchesGlob } from '../text.ts';

const requestKey = ({ under = '', after = '', delimited = false }: ListRequest): string =>
  JSON.stringify([under, after, delimited]);

/** What lies under one table's location. All paths are relative to it. */
export class Listing {
  readonly location: Location;
  readonly #aws: Aws;
  readonly #table: Table;
  readonly #ignored: string[];
  readonly #kept = new Map<string, Promise<ListPage>>();
  readonly #subfolders = new Map<string, Promise<Set<string>>>();

  constructor(aws: Aws, table: Table) {
    this.location = tableLocation(table);
    this.#aws = aws;
    this.#table = table;
    this.#ignored = table.settings.ignore.map((pattern) => pattern.replace(/^\/|\/\**$/g, ''));
  }

  page(request: ListRequest): Promise<ListPage> {
    return this.#kept.get(requestKey(request)) ?? listPage(this.#aws, this.location, request);
  }

  /** A page that is kept, so that the scan does not pay again for what learning the layout has listed. */
  keptPage(request: ListRequest): Promise<ListPage> {
    const page = this.page(request);
    this.#kept.set(requestKey(request), page);
    return page;
  }

  isKept(request: ListRequest): boolean {
    return this.#kept.has(requestKey(request));
  }

  pages(request: ListRequest): AsyncGenerator<ListPage> {
    return listPages(this.#aws, this.location, request);
  }

  /** Whether a folder exists. Its siblings come with the same listing. */
  async hasFolder(folder: string): Promise<boolean> {
    const under = folder.slice(0, folder.lastIndexOf('/', folder.length - 2) + 1);
    const siblings = this.#subfolders.get(under) ?? this.#listSubfolders(under);
    this.#subfolders.set(under, siblings);
    return (await siblings).has(folder);
  }

  /** Whether the file or folder at `path`, whose last part is `name`, is hidden or set to be ignored. */
  passesOver(path: string, name: string): boolean {
    if (isHiddenName(name) && keyNamedBy(this.#table.keys, name) < 0) return true;
    return this.#ignored.some((pattern) => matchesGlob(pattern, path.replace(/\/$/, '')));
  }

  async #listSubfolders(under: string): Promise<Set<string>> {
    const folders = new Set<string>();
    for await (const page of this.pages({ under, delimited: true }))
      for (const folder of page.folders) folders.add(folder);
    return folders;
  }
}

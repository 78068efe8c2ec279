import { compareKeys, type ListPage, pastFolder, type S3File } from '../aws/s3.ts';
import { isDataFile } from '../layout/hive.ts';
import { splitFolder } from '../layout/partition-id.ts';
import { coarsen, earlier, isWithin, type KeyRange, rangeOfFolder } from './key-range.ts';
import { type Located, locate, type ScanScope } from './locate.ts';
import { afterFlat, afterWalk, ENTRIES_PER_PAGE, flatTask, type Task, toListRequest, walkTask } from './strategy.ts';

const LIST_CONCURRENCY = 48;
const FOLDERS_PER_CHUNK = 1000;
const MAX_STRAYS_KEPT = 10_000;

function rangeOfTask({ under, after, until }: Task): KeyRange {
  const whole = rangeOfFolder(under);
  return { after: after || whole.after, until: earlier(until, whole.until) };
}

/** A string cut from a reply keeps the whole reply alive; this copy does not. */
const detached = (text: string): string => Buffer.from(text).toString();

/**
 * Finds the partition-shaped folders of a table, in a date range or in all of it, with as few listings as it can
 * and many at once. It can stop at any point and say which key ranges remain.
 */
export class Scan {
  /** Folders that the layout does not explain, and data files above the partitions. */
  readonly strays = new Set<string>();
  /** How many found folders may wait for the reader before listing pauses. */
  readAhead = 5000;
  readonly #scope: ScanScope;
  readonly #start: string;
  /** Lowest last, since the lowest goes first: that keeps what remains in few ranges. */
  readonly #waiting: Task[] = [];
  readonly #running = new Set<Task>();
  readonly #found: string[] = [];
  #tasks = 0;
  #entries = 0;
  #halted = false;
  #failure?: { error: unknown };
  #wake?: () => void;

  constructor(scope: ScanScope, remaining?: KeyRange[]) {
    this.#scope = scope;
    this.#start = remaining?.[0]?.after ?? '';
    const { from, until } = scope.range;
    const whole = from === undefined && until === undefined;
    const root = whole ? flatTask({ after: '' }) : walkTask(scope, { under: '', after: '', saved: 0 });
    this.#schedule(remaining?.map(flatTask) ?? [root]);
  }

  /** Starts listing before anyone reads. */
  start(): void {
    while (!this.#halted && this.#running.size < LIST_CONCURRENCY && this.#found.length < this.readAhead) {
      const task = this.#waiting.pop();
      if (!task) return;
      this.#running.add(task);
      void this.#run(task);
    }
  }

  halt(): void {
    this.#halted = true;
  }

  /** The folders found, in no particular order. A chunk may be empty, which lets the reader check its deadline. */
  async *chunks(): AsyncGenerator<string[]> {
    try {
      while (this.#failure || this.#found.length + this.#running.size + this.#waiting.length > 0) {
        this.start();
        if (this.#found.length === 0 && !this.#failure) {
          await new Promise<void>((wake) => {
            this.#wake = wake;
          });
        }
        if (this.#failure) throw this.#failure.error;
        yield this.#found.splice(0, FOLDERS_PER_CHUNK);
      }
    } finally {
      this.halt();
    }
  }

  async all(): Promise<string[]> {
    const folders: string[] = [];
    for await (const chunk of this.chunks()) folders.push(...chunk);
    return folders;
  }

  /** What has not been handed to the reader, together with the folders that it hands back. */
  remaining(handedBack: string[] = []): KeyRange[] {
    const tasks = [...this.#running, ...this.#waiting].map(rangeOfTask);
    return coarsen([...tasks, ...[...this.#found, ...handedBack].map(rangeOfFolder)]);
  }

  /** Whether a scan of what remains would start later than this one did. */
  get advanced(): boolean {
    const [first] = this.remaining();
    return !first || compareKeys(first.after, this.#start) > 0;
  }

  async #run(task: Task): Promise<void> {
    try {
      const page = await this.#scope.listing.page(toListRequest(task));
      if (this.#halted) return;
      this.#schedule(task.delimited ? this.#readWalk(task, page) : this.#readFlat(task, page));
      this.#running.delete(task);
      this.start();
    } catch (error) {
      this.#failure ??= { error };
      this.halt();
    }
    this.#wake?.();
  }

  #schedule(tasks: Task[]): void {
    this.#tasks += tasks.length;
    const position = (task: Task): string => task.after || task.under;
    for (const task of tasks.toReversed()) {
      const at = this.#waiting.findLastIndex((other) => position(other) > position(task));
      this.#waiting.splice(at + 1, 0, task);
    }
  }

  #record({ kind, folder }: Located): void {
    if (kind === 'partition') this.#found.push(detached(folder));
    if (kind === 'stray') this.#recordStray(folder);
  }

  #recordFile(file: S3File): void {
    const name = file.key.slice(file.key.lastIndexOf('/') + 1);
    if (isDataFile({ ...file, key: name }) && !this.#scope.listing.passesOver(file.key, name))
      this.#recordStray(file.key);
  }

  #recordStray(path: string): void {
    if (this.strays.size < MAX_STRAYS_KEPT) this.strays.add(detached(path));
  }

  #readWalk(task: Task, page: ListPage): Task[] {
    const folders = page.folders.filter((folder) => isWithin(folder, task.until));
    const entries = folders.map((folder) => locate(this.#scope, folder));
    for (const entry of entries) this.#record(entry);
    for (const file of page.files) if (isWithin(file.key, task.until)) this.#recordFile(file);
    if (page.truncated) this.#entries += entries.length;
    return afterWalk(this.#scope, task, page, entries, this.#spare);
  }

  #readFlat(task: Task, page: ListPage): Task[] {
    const overshot = !isWithin(page.files.at(-1)?.key ?? '', task.until);
    const files = overshot ? page.files.filter(({ key }) => isWithin(key, task.until)) : page.files;
    const entered: number[] = [];
    let [decided, open, after] = [undefined as string | undefined, splitFolder(task.after || task.under), ''];
    const partitionSizes: number[] = [];
    let partitionStart: number | undefined;
    for (const [index, file] of files.entries()) {
      if (decided && file.key.startsWith(decided)) continue;
      if (partitionStart !== undefined) partitionSizes.push(index - partitionStart);
      const located = locate(this.#scope, file.key);
      const above = located.kind === 'inner' || located.kind === 'file';
      if (located.kind === 'file') this.#recordFile(file);
      this.#record(located);
      partitionStart = located.kind === 'partition' ? index : undefined;
      decided = above ? undefined : located.folder;
      after = decided ? pastFolder(decided) : file.key;
      const segments = splitFolder(located.folder).slice(0, above ? undefined : -1);
      const changed = segments.findIndex((name, at) => name !== open[at]);
      for (let at = changed; at >= 0 && at < segments.length; at++) entered[at + 1] = (entered[at + 1] ?? 0) + 1;
      open = segments;
    }
    this.#entries += files.length;
    if (!page.truncated || overshot || (task.until !== undefined && isWithin(task.until, after))) return [];
    const seen = {
      first: files[0]?.key ?? '',
      after,
      entered: Array.from(entered, (count) => count ?? 0),
      partitionSizes,
    };
    return afterFlat(this.#scope, task, seen, this.#spare);
  }

  /** Side-by-side listing may spend, at most, as many calls again as the pages so far would have cost anyway. */
  get #spare(): number {
    return 2 * (Math.floor(this.#entries / ENTRIES_PER_PAGE) + 1) - (this.#tasks + 1);
  }
}

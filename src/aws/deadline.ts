import { setTimeout as sleep } from 'node:timers/promises';

const POLL_MS = 20;
/** How long writes and cleanup may take after an abort. */
const ABORT_GRACE_MS = 3000;

/** The work had to stop before its end. Code that catches errors must rethrow this one. */
export class Stopped extends Error {
  override name = 'Stopped';
  override message = 'The run was stopped before the end.';
}

/** Like an AbortSignal, for a condition that has to be polled. Once stopped, it stays so. */
export class StopSignal {
  readonly #isDue: () => boolean;
  readonly #listeners = new Set<() => void>();
  #timer: NodeJS.Timeout | undefined;
  #stopped = false;

  constructor(isDue: () => boolean) {
    this.#isDue = isDue;
  }

  get stopped(): boolean {
    if (!this.#stopped && this.#isDue()) this.stop();
    return this.#stopped;
  }

  stop(): void {
    this.#stopped = true;
    for (const listener of this.#listeners) listener();
  }

  sleep(ms: number): Promise<void> {
    return this.race(() => sleep(ms, undefined, { ref: false }));
  }

  /** Waits for what `start` begins, or throws `Stopped` as soon as the signal stops. */
  async race<Value>(start: () => Promise<Value>): Promise<Value> {
    if (this.stopped) throw new Stopped();
    let listener = (): void => {};
    try {
      return await new Promise<Value>((resolve, reject) => {
        listener = () => reject(new Stopped());
        if (this.#listeners.size === 0) this.#timer = setInterval(() => this.stopped, POLL_MS);
        this.#listeners.add(listener);
        Promise.resolve(start()).then(resolve, reject);
      });
    } finally {
      this.#listeners.delete(listener);
      if (this.#listeners.size === 0) clearInterval(this.#timer);
    }
  }
}

/** When a run has to end. */
export interface Limits {
  /** Once aborted, the run stops promptly and reports `done: false`. */
  signal?: AbortSignal;
  /** The soft deadline, which is polled. The run stops once it has made some progress, and reports `done: false`. */
  stopping?: () => boolean;
  /** The hard deadline, which is polled. Whatever is still in flight is given up. */
  outOfTime?: () => boolean;
}

export class Deadline {
  readonly soft: StopSignal;
  readonly hard: StopSignal;
  readonly #signal: AbortSignal | undefined;
  #abortedAt: number | undefined;

  constructor({ signal, stopping, outOfTime }: Limits) {
    this.#signal = signal;
    this.hard = new StopSignal(() => this.#isGraceOver() || outOfTime?.() === true);
    this.soft = new StopSignal(() => this.aborted || this.hard.stopped || stopping?.() === true);
  }

  get aborted(): boolean {
    return this.#signal?.aborted === true;
  }

  #isGraceOver(): boolean {
    if (!this.aborted) return false;
    this.#abortedAt ??= performance.now();
    return performance.now() - this.#abortedAt >= ABORT_GRACE_MS;
  }
}

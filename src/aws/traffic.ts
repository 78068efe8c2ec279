import type { StopSignal } from './deadline.ts';
import { type Outcome, Pacer, type Slot, type Turn } from './pacer.ts';

/** An item is blocked after so many failures in a row, or when a call has been unanswered for so long. */
const MAX_FAILURES_IN_A_ROW = 3;
const STALL_MS = 1000;
const STALL_MS_IN_SILENT_BUCKET = 100;
/** When all calls are slow, as on a busy machine, a slow one is no stall. */
const MIN_STALL_IN_USUAL_CALLS = 4;
/** So many items, with no answer to any in between, show that the trouble is the bucket's. */
const MIN_WITNESSES = 3;

/** An item that makes calls. */
export interface Caller {
  /** Its bucket does not answer it, so it has nothing to do but wait. */
  onBlocked?(): void;
  /** It has been answered again. The answer is held back until this resolves. */
  onUnblocked?(): Promise<void>;
}

/** The way of one item's calls to a service, or to one bucket. */
export interface Route {
  /** Other items have given up on it, and nothing has been answered since. */
  readonly down: boolean;
  acquire(turn: Turn): Promise<Slot>;
  /** Called after an answer. */
  recover(stop: StopSignal): Promise<void> | undefined;
  /** Called when a call has used up its attempts. Returns the error to blame. */
  giveUp(error: unknown, timedOut: boolean): unknown;
}

interface Bucket {
  /** A moving average of the time that an answer takes. */
  usualMs: number;
  /** Who has been in trouble since the bucket last answered anyone. */
  blocked: Set<Caller>;
  givenUp: Set<Caller>;
  /** Why the last of them gave up. */
  cause?: unknown;
  routes: WeakMap<Caller, Route>;
}

/**
 * S3 throttles by prefix, so a throttle shrinks only the window of the item that met it. The window that all buckets
 * share just limits sockets and memory, and a call that hangs gives its place in it back.
 */
class BucketRoute implements Route {
  readonly #own = new Pacer();
  readonly #shared: Pacer;
  readonly #bucket: Bucket;
  readonly #caller: Caller;
  #answers = 0;
  #failuresInARow = 0;
  #blocked = false;
  #unblocking: Promise<void> | undefined;

  constructor(shared: Pacer, bucket: Bucket, caller: Caller) {
    this.#shared = shared;
    this.#bucket = bucket;
    this.#caller = caller;
  }

  get down(): boolean {
    return this.#bucket.givenUp.size >= MIN_WITNESSES;
  }

  async acquire(turn: Turn): Promise<Slot> {
    const own = await this.#own.acquire(turn);
    let shared: Slot | undefined = await this.#shared.acquire(turn).catch((error: unknown) => {
      own.release('withdrawn');
      throw error;
    });
    const answers = this.#answers;
    const onStall = (): void => {
      shared?.release('withdrawn');
      shared = undefined;
      if (answers === this.#answers) this.#block();
    };
    const silent = this.#bucket.blocked.size >= MIN_WITNESSES;
    const stallMs = silent ? STALL_MS_IN_SILENT_BUCKET : STALL_MS;
    const timer = setTimeout(onStall, Math.max(stallMs, this.#bucket.usualMs * MIN_STALL_IN_USUAL_CALLS));
    const sentAt = performance.now();
    return {
      release: (outcome) => {
        clearTimeout(timer);
        shared?.release(outcome === 'throttled' ? 'failed' : outcome);
        own.release(outcome);
        this.#record(outcome, performance.now() - sentAt);
      },
    };
  }

  recover(stop: StopSignal): Promise<void> | undefined {
    if (this.#blocked) {
      this.#blocked = false;
      this.#unblocking = this.#caller.onUnblocked?.().then(() => {
        this.#unblocking = undefined;
      });
    }
    const unblocking = this.#unblocking;
    return unblocking && stop.race(() => unblocking);
  }

  giveUp(error: unknown, timedOut: boolean): unknown {
    // A bucket that is down gets so little time that a timeout says nothing new.
    if (!(timedOut && this.down)) this.#bucket.cause = error;
    this.#bucket.givenUp.add(this.#caller);
    return this.#bucket.cause;
  }

  #record(outcome: Outcome, ms: number): void {
    if (outcome === 'answered') {
      this.#answers++;
      this.#failuresInARow = 0;
      this.#bucket.usualMs += (ms - this.#bucket.usualMs) / 8;
      this.#bucket.blocked.clear();
      this.#bucket.givenUp.clear();
    } else if (outcome !== 'withdrawn' && ++this.#failuresInARow >= MAX_FAILURES_IN_A_ROW) this.#block();
  }

  #block(): void {
    this.#blocked = true;
    this.#bucket.blocked.add(this.#caller);
    this.#caller.onBlocked?.();
  }
}

/** One run's calls to one service. */
export class Traffic {
  readonly #pacer = new Pacer();
  readonly #buckets = new Map<string, Bucket>();
  /** Glue's and Athena's rates are the account's, so one item's throttle is everyone's. */
  readonly #toService: Route = {
    down: false,
    acquire: (turn) => this.#pacer.acquire(turn),
    recover: () => undefined,
    giveUp: (error) => error,
  };

  route(caller: Caller, bucketName: string | undefined): Route {
    if (bucketName === undefined) return this.#toService;
    const bucket = this.#buckets.get(bucketName) ?? {
      usualMs: 0,
      blocked: new Set(),
      givenUp: new Set(),
      routes: new WeakMap(),
    };
    const route = bucket.routes.get(caller) ?? new BucketRoute(this.#pacer, bucket, caller);
    this.#buckets.set(bucketName, bucket);
    bucket.routes.set(caller, route);
    return route;
  }
}

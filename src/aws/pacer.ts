import { Stopped, type StopSignal } from './deadline.ts';

const FIRST_WINDOW = 32;
const MAX_WINDOW = 96;
const MIN_WINDOW = 0.1;
const BACK_OFF = 0.7;
const CALLS_BEFORE_HASTE = 20;
const TYPICAL_CALL_MS = 50;

export type Outcome = 'answered' | 'throttled' | 'failed' | 'withdrawn';

export interface Slot {
  release(outcome: Outcome): void;
}

/** A call that wants to be sent. */
export interface Turn {
  /** The item that it is for. Items take turns, so one with thousands of calls does not delay one with a few. */
  caller: object;
  stop: StopSignal;
  /** A retry goes before its item's other calls, so that an outage shows after one call's attempts. */
  retry: boolean;
}

/**
 * The calls that may be in flight. AWS publishes no Glue rate, so the window grows while calls are answered and
 * shrinks when one is throttled. Below one call, it becomes a pause between calls.
 */
export class Pacer {
  #window = FIRST_WINDOW;
  #inFlight = 0;
  #backOffs = 0;
  #answeredInARow = 0;
  /** By caller, in the order of their turns. A waiter returns false if it no longer wants the slot. */
  readonly #waiting = new Map<object, (() => boolean)[]>();

  async acquire({ caller, stop, retry }: Turn): Promise<Slot> {
    let admitted = this.#hasRoom();
    if (admitted) this.#inFlight++;
    const queue = (): Promise<void> =>
      new Promise((admit) => {
        const waiters = this.#waiting.get(caller) ?? [];
        this.#waiting.set(caller, waiters);
        waiters[retry ? 'unshift' : 'push'](() => {
          admitted = !stop.stopped;
          if (admitted) admit();
          return admitted;
        });
      });
    try {
      if (!admitted) await stop.race(queue);
      if (this.#window < 1) await stop.sleep(TYPICAL_CALL_MS * (1 / this.#window - 1));
      if (stop.stopped) throw new Stopped();
    } catch (error) {
      if (admitted) this.#free();
      throw error;
    }
    const backOffs = this.#backOffs;
    return {
      release: (outcome) => {
        if (outcome === 'answered') this.#grow();
        // Calls sent together are throttled together; that is one signal, not many.
        if (outcome === 'throttled' && backOffs === this.#backOffs) this.#shrink();
        this.#free();
      },
    };
  }

  #grow(): void {
    // Gently near the last throttle, then faster, so that a passing one does not slow the whole run.
    const haste = 1 + (this.#answeredInARow++ / CALLS_BEFORE_HASTE) ** 2;
    const step = this.#backOffs === 0 ? 1 : Math.min(1, haste * (this.#window < 1 ? 0.1 : 0.4 / this.#window));
    this.#window = Math.min(MAX_WINDOW, this.#window + step);
  }

  #shrink(): void {
    this.#backOffs++;
    this.#answeredInARow = 0;
    this.#window = Math.max(MIN_WINDOW, Math.min(this.#window, this.#inFlight) * BACK_OFF);
  }

  #hasRoom(): boolean {
    return this.#inFlight < Math.max(1, Math.floor(this.#window));
  }

  #free(): void {
    this.#inFlight--;
    // A caller that is set again goes to the back of the map, and this loop comes to it again.
    for (const [caller, waiters] of this.#waiting) {
      if (!this.#hasRoom()) return;
      this.#waiting.delete(caller);
      if (waiters.shift()?.()) this.#inFlight++;
      if (waiters.length > 0) this.#waiting.set(caller, waiters);
    }
  }
}

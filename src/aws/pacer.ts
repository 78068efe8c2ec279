import { setTimeout as sleep } from 'node:timers/promises';
import { Stopped, type StopSignal } from './deadline.ts';

const FIRST_WINDOW = 32;
const MAX_WINDOW = 96;
const MIN_WINDOW = 0.1;
const BACK_OFF = 0.7;
const CALLS_BEFORE_HASTE = 20;
const TYPICAL_CALL_MS = 50;

export interface Slot {
  release(outcome: 'answered' | 'throttled' | 'unknown'): void;
}

/**
 * The calls that one service may have in flight, for a whole run. AWS publishes no Glue rate, so the window grows
 * while calls are answered and shrinks when one is throttled. Below one call, it becomes a pause between calls.
 */
export class Pacer {
  #window = FIRST_WINDOW;
  #inFlight = 0;
  #backOffs = 0;
  #answeredInARow = 0;
  readonly #waiting: (() => void)[] = [];

  async acquire(stop: StopSignal): Promise<Slot> {
    let admitted = false;
    try {
      await stop.race(async () => {
        await new Promise<void>((admit) => {
          this.#waiting.push(() => {
            admitted = !stop.stopped;
            if (admitted) admit();
            else this.#inFlight--;
          });
          this.#admit();
        });
        if (this.#window < 1) await sleep(TYPICAL_CALL_MS * (1 / this.#window - 1));
      });
      if (stop.stopped) throw new Stopped();
    } catch (error) {
      if (admitted) this.#inFlight--;
      this.#admit();
      throw error;
    }
    const backOffs = this.#backOffs;
    return {
      release: (outcome) => {
        if (outcome === 'answered') this.#grow();
        // Calls sent together are throttled together; that is one signal, not many.
        if (outcome === 'throttled' && backOffs === this.#backOffs) this.#shrink();
        this.#inFlight--;
        this.#admit();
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

  #admit(): void {
    while (this.#waiting.length > 0 && this.#inFlight < Math.max(1, Math.floor(this.#window))) {
      this.#inFlight++;
      this.#waiting.shift()?.();
    }
  }
}

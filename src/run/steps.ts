import { createHash } from 'node:crypto';
import * as z from 'zod';
import type { Table } from '../tables/table.ts';
import type { ItemContext } from './items.ts';

/** The state of each step that has begun, and how many of them have ended. */
export const stepsCursor = z.strictObject({ basis: z.string(), states: z.array(z.unknown()), ended: z.int() });

export type StepsCursor = z.infer<typeof stepsCursor>;
export type TableContext = ItemContext<StepsCursor>;

/**
 * Lets the work on a table be written as plain steps, one after the other, and still resume. In a resumed run a
 * step that has ended returns its state at once, so the same steps must be asked for in the same order.
 */
export class Steps {
  readonly #item: TableContext;
  readonly #cursor: StepsCursor;
  #next = 0;

  /** The steps start again if the table has got another location or other keys since, or `dependsOn` differs. */
  constructor(item: TableContext, { definition, keys }: Table, dependsOn?: unknown) {
    const facts = JSON.stringify([definition.StorageDescriptor?.Location, keys, dependsOn]);
    const basis = createHash('sha256').update(facts).digest('base64url').slice(0, 12);
    this.#item = item;
    this.#cursor = item.cursor?.basis === basis ? structuredClone(item.cursor) : { basis, states: [], ended: 0 };
  }

  /** `work` changes its JSON-safe state in place, and calls `save` wherever it could go on from. */
  async run<State>(initial: State, work: (state: State, save: () => void) => Promise<void>): Promise<State> {
    const cursor = this.#cursor;
    const at = this.#next++;
    cursor.states[at] ??= initial;
    const state = cursor.states[at] as State;
    if (at < cursor.ended) return state;
    const save = (): void => this.#item.checkpoint(cursor);
    await work(state, save);
    cursor.ended = at + 1;
    save();
    return state;
  }
}

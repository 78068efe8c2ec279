// S3's events for a world's objects: lost, repeated, late, or held back to race with a sync.
import { EVENT_FORMS } from '../../sandbox/s3-events.ts';
import { createEventsCommand } from '../../src/commands/events.ts';
import { messageFor } from '../events/support.ts';
import { HOUR } from './layouts.ts';
import { seededRandom } from './scenario.ts';

const PROMPT = 5000;
const WITH_SYNC = Infinity;

export class Postman {
  /** The folders of which some event was lost or late. */
  delayed = new Set();
  #queue = [];
  #command = createEventsCommand();

  /** It has chances of its own, so a seed's writers do the same with events as without. */
  constructor(world) {
    this.world = world;
    this.random = seededRandom(-1 - world.scenario.seed);
    this.troubleShare = this.random.pick([0, 0.3, 0.6]);
    this.precreates = this.random.chance(0.25);
    world.onPut = (url) => this.#post(url);
  }

  #post(url) {
    const { world, random } = this;
    const troubled = world.time < world.scenario.start || random.chance(this.troubleShare);
    const trouble = () => random.pick([[], [WITH_SYNC], [random.between(1, 100) * HOUR]]);
    const delays = troubled ? trouble() : random.pick([[PROMPT], [PROMPT], [PROMPT, PROMPT], [PROMPT, 30 * HOUR]]);
    if (troubled) this.delayed.add(url.replace(/[^/]+$/, ''));
    if (world.time < world.scenario.start) return;
    for (const delay of delays)
      this.#queue.push({ due: world.time + delay, message: messageFor(url, random.pick(Object.keys(EVENT_FORMS))) });
  }

  get nextDue() {
    return Math.min(...this.#queue.map(({ due }) => due));
  }

  /** Delivers what is due, and with a sync also what was waiting for one. The function is now and then cold. */
  async deliver(environment, withSync = false) {
    const isDue = ({ due }) => due <= this.world.time || (withSync && due === WITH_SYNC);
    const Records = this.#queue.filter(isDue).map(({ message }) => message);
    this.#queue = this.#queue.filter((each) => !isDue(each));
    if (this.random.chance(0.2)) this.#command = createEventsCommand();
    const { tables } = await this.#command.execute({ Records: Records.reverse() }, environment);
    return tables[0]?.created ?? 0;
  }
}

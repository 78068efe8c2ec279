import { Postman } from './events.ts';
import {
  judgeChanges,
  judgeEmptyPartitions,
  judgeFreshness,
  judgeMissedEvents,
  judgeSync,
  listEmptyAhead,
  setMissedEventsAside,
  takeSnapshot,
} from './judge.ts';
import { DAY, HOUR } from './layouts.ts';
import { drawScenario } from './scenario.ts';
import { isDenied, World } from './world.ts';
import { planWriters } from './writers.ts';

const SYNC_TIME = 5 * 60_000;
// On a half minute, so that no file is exactly as old as the limit.
const FRESHNESS_TIME = 20 * HOUR + 30_000;

/**
 * Plays one seed's weeks against `product`, which is the library. `afterSync(world)` may look at each result.
 * With `events`, each object also sends an S3 event.
 */
export async function simulate(sandbox, product, seed, afterSync, events = false) {
  sandbox.reset();
  const world = new World(sandbox, drawScenario(seed));
  const simulation = new Simulation(world, product, afterSync, events ? new Postman(world) : undefined);
  const steps = [...planWriters(world), ...simulation.planRuns()].filter(({ at }) => at < world.scenario.end);
  for (const { at, act } of steps.sort((a, b) => a.at - b.at)) {
    await simulation.deliverEventsBefore(at);
    world.time = at;
    await act();
  }
  return { totals: simulation.totals, violations: simulation.violations };
}

class Simulation {
  totals = {
    runs: 0,
    ok: 0,
    failures: 0,
    failuresWithoutRights: 0,
    repairs: 0,
    freshnessRuns: 0,
    fresh: 0,
    mostEmpty: 0,
    createdByEvents: 0,
    missedEvents: 0,
  };
  violations = [];

  constructor(world, product, afterSync, postman) {
    const { timezone, keepsPartitions, layout } = world.scenario;
    const projection = layout.projection === 'uncrawl' ? `, projection: { keepPartitions: ${keepsPartitions} }` : '';
    const events = postman ? `, events: true${postman.precreates ? ', precreate: true' : ''}` : '';
    this.postman = postman;
    this.world = world;
    this.product = product;
    this.afterSync = afterSync;
    this.config = product.parseConfig(`tables: [{ match: db.t, timezone: ${timezone}${projection}${events} }]`);
  }

  planRuns() {
    const { start, end, step, random, missShare, outageAt } = this.world.scenario;
    const days = Array.from({ length: (end - start) / step }, (_, run) => start + run * step);
    const isMissed = (day) => random.chance(missShare) || (day > outageAt && day < outageAt + 9 * DAY);
    const planSync = (at) => {
      const twice = random.chance(0.2);
      return { at, act: () => this.sync(twice) };
    };
    return [
      { at: start, act: () => this.setUp() },
      ...days.filter((day) => !isMissed(day)).map((day) => planSync(day + SYNC_TIME)),
      ...days.filter(() => random.chance(0.1)).map((day) => planSync(day + 13 * HOUR + 30_000)),
      ...days
        .filter(() => random.chance(0.4))
        .map((day) => ({ at: day + FRESHNESS_TIME, act: () => this.freshness() })),
    ];
  }

  async setUp() {
    const { world } = this;
    const { layout, keepsPartitions, historyRegistered } = world.scenario;
    world.hasCatalog = { hand: historyRegistered > 0, uncrawl: keepsPartitions }[layout.projection] ?? true;
    if (layout.projection === 'hand') world.projectByHand();
    if (layout.projection === 'uncrawl') {
      const { status, reason } = await this.run('project', { yes: true });
      if (status !== 'changed') this.record([['not projected', reason]]);
    }
    world.restrictRole();
  }

  get environment() {
    const { sandbox, now } = this.world;
    return { now, config: this.config, aws: { endpoint: sandbox.endpoint } };
  }

  async run(command, options) {
    this.world.sandbox.clearCalls();
    return (await this.product[command]({ tables: 'db.t', ...options }, this.environment)).tables[0];
  }

  async deliverEvents(withSync) {
    const created = await this.postman?.deliver(this.environment, withSync);
    this.totals.createdByEvents += created ?? 0;
  }

  async deliverEventsBefore(time) {
    while (this.postman?.nextDue < time) {
      this.world.time = this.postman.nextDue;
      await this.write(() => this.deliverEvents());
    }
  }

  /** Runs something that may write to the catalog, and judges what it wrote. */
  async write(run) {
    const before = takeSnapshot(this.world);
    const report = await run();
    const { violations, repairs } = judgeChanges(this.world, before);
    this.totals.repairs += repairs;
    this.record(violations);
    return report;
  }

  async sync(twice) {
    const { world, totals } = this;
    const [full] = await this.write(() => Promise.all([this.run('sync'), this.deliverEvents(true)]));
    const { report, missed } = setMissedEventsAside(full);
    totals.missedEvents += missed.length;
    this.record(judgeMissedEvents(world, missed, this.postman?.delayed));
    const empty = listEmptyAhead(world);
    totals.runs++;
    totals[report.status === 'failed' ? 'failures' : 'ok']++;
    if (report.status === 'failed' && !world.scenario.mayRepair) totals.failuresWithoutRights++;
    totals.mostEmpty = Math.max(totals.mostEmpty, empty.length);
    this.record([...judgeSync(world, report), ...judgeEmptyPartitions(world, empty)]);
    if (twice) await this.syncAgain(report);
    await this.afterSync?.(world);
  }

  async syncAgain(first) {
    const { sandbox, scenario } = this.world;
    const second = await this.write(() => this.run('sync'));
    const write = sandbox.calls.find((call) => /Create|Update|Delete/.test(call.action) && !isDenied(scenario, call));
    if (write) this.record([['second run wrote', write.action]]);
    if ((first.status === 'failed') !== (second.status === 'failed'))
      this.record([['second run disagreed', first.reason ?? second.reason]]);
  }

  async freshness() {
    const report = await this.run('freshness');
    this.totals.freshnessRuns++;
    if (report.status === 'fresh') this.totals.fresh++;
    this.record(judgeFreshness(this.world, report));
  }

  record(violations) {
    const time = new Date(this.world.time).toJSON().slice(0, 16);
    this.violations.push(...violations.map(([kind, detail]) => ({ kind, time, detail })));
  }
}

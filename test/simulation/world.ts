import { addTable } from '../../sandbox/fixtures.ts';
import { DAY, spellFolder, spellValues } from './layouts.ts';
import { listPartitions } from './oracle.ts';

const REPAIRS = /^(Batch)?(Update|Delete)(Partition|Table)$/;

export const isDenied = ({ mayRepair }, { action }) => !mayRepair && REPAIRS.test(action);

/** One table in the sandbox, and the record of who did what to it. */
export class World {
  /** Every data file by URL: its true `slot`, when it was `written`, and whether it is a `stray` or `superseded`. */
  files = new Map();
  /**
   * Who made each partition, by its values: `others`, or sync. Sync must repair those made `ahead` of their folder,
   * may repair those made `on markers` or `midway` through their period, and may not touch those made `on data`.
   * It must also repair those made for an `event`.
   */
  makers = new Map();
  /** The folders in which an object has ever been. */
  usedFolders = new Set();
  root = 's3://lake/t/';
  /** False for a projected table whose catalog partitions nobody keeps. */
  hasCatalog = true;

  constructor(sandbox, scenario) {
    this.sandbox = sandbox;
    this.scenario = scenario;
    this.layout = scenario.layout;
    this.time = scenario.start;
    this.table = addTable(sandbox, 'db.t', { keys: this.layout.keys });
  }

  restrictRole() {
    this.sandbox.intercept((call) => (isDenied(this.scenario, call) ? { error: 'AccessDeniedException' } : undefined));
  }

  get now() {
    return new Date(this.time - this.scenario.offset);
  }

  /** Every object goes through here. Each file holds one row, which is its own URL. */
  put(url) {
    this.usedFolders.add(url.replace(/[^/]+$/, ''));
    this.sandbox.s3.put(url, `${url}\n`, { modified: this.now });
    this.onPut?.(url);
  }

  write(url, facts) {
    this.put(url);
    this.files.set(url, { url, written: this.time, ...facts });
  }

  remove(url) {
    this.sandbox.s3.deletePrefix(url);
    this.files.delete(url);
  }

  folder(slot, padded) {
    return this.root + spellFolder(this.layout, slot, padded);
  }

  /** As ADD IF NOT EXISTS does. */
  register(slot, padded, folder) {
    const values = spellValues(this.layout, slot, padded);
    if (this.#stored(values)) return;
    this.table.register(values, folder);
    this.recordPartition(values, 'others');
  }

  /** As SET LOCATION does, which keeps the partition's parameters. Gives the way to put it back as it was. */
  repoint(values, location) {
    const before = { location: this.#stored(values).location, maker: this.makers.get(values.join()) };
    const set = (state) => {
      this.#stored(values).location = state.location;
      this.makers.set(values.join(), state.maker);
    };
    set({ location, maker: 'others' });
    return () => this.#stored(values) && set(before);
  }

  recordPartition(values, maker) {
    this.makers.set(values.join(), maker);
    // The sandbox stamps partitions by the real clock.
    this.#stored(values).created = Math.floor(this.now / 1000);
  }

  move(root) {
    this.root = root;
    this.table.update({ StorageDescriptor: { ...this.table.definition().StorageDescriptor, Location: root } });
  }

  partitions() {
    return listPartitions(this.sandbox, this.table);
  }

  projectByHand() {
    const { start, padded, rangeRunsOut } = this.scenario;
    const spellDay = (days) => new Date(start + days * DAY).toJSON().slice(0, 10);
    const digits = padded ? { digits: '2' } : {};
    const lastYear = new Date(start).getUTCFullYear() + (rangeRunsOut ? 0 : 2);
    const lastDay = rangeRunsOut ? spellDay(20) : 'NOW+1DAYS';
    const keys = {
      year: { type: 'integer', range: `2023,${lastYear}` },
      month: { type: 'integer', range: '1,12', ...digits },
      day: { type: 'integer', range: '1,31', ...digits },
      dt: { type: 'date', format: 'yyyy-MM-dd', range: `${spellDay(-90)},${lastDay}` },
      tenant: { type: 'enum', values: 'acme,acme-eu' },
    };
    const properties = this.layout.names.flatMap((name) =>
      Object.entries(keys[name]).map(([property, value]) => [`projection.${name}.${property}`, value]),
    );
    const template = this.root + this.layout.names.map((name) => `${name}=\${${name}}/`).join('');
    const common = { 'projection.enabled': 'true', 'storage.location.template': template };
    this.table.update({ Parameters: { ...common, ...Object.fromEntries(properties) } });
  }

  #stored(values) {
    return this.sandbox.glue.storedTable('db', 't').partitions.get(values);
  }
}

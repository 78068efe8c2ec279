// What a query reads, worked out from the sandbox's state alone. Nothing here may come from src/.

const DAY = 86_400_000;
const DATE_FIELDS = { yyyy: [0, 4], MM: [5, 7], dd: [8, 10], HH: [11, 13] };
const DATE_FIELD = /yyyy|MM|dd|HH/g;

const asFolder = (url) => url.replace(/\/?$/, '/');
const escapeRegExp = (text) => text.replace(/[.*+?^${}()|[\]\\]/g, '\\$&');
const isHidden = (path) => /(^|\/)[_.]/.test(path);

export const listObjects = (sandbox, folder) =>
  sandbox.s3.keys(asFolder(folder)).map((key) => `s3://${folder.split('/')[2]}/${key}`);

export const listDataFiles = (sandbox, folder) =>
  listObjects(sandbox, folder).filter((url) => !isHidden(url.slice(asFolder(folder).length)));

/** The catalog's partitions. `definition` is all that Glue stores of one. */
export function listPartitions(sandbox, table) {
  const { partitions } = sandbox.glue.storedTable(...table.name.split('.'));
  return partitions.sorted().map((stored) => ({
    id: stored.values.join(),
    values: stored.values,
    location: asFolder(stored.location),
    definition: `${stored.location} ${stored.shape?.full} ${stored.rest}`,
  }));
}

/** Gives a function from a file's URL to the catalog partitions that read it. Sub-folders are read too. */
export function catalogReaders(sandbox, table) {
  const byLocation = new Map();
  for (const partition of listPartitions(sandbox, table))
    byLocation.set(partition.location, [...(byLocation.get(partition.location) ?? []), partition]);
  return (url) =>
    [...url.matchAll(/\//g)]
      .filter(({ index }) => !isHidden(url.slice(index + 1)))
      .flatMap(({ index }) => byLocation.get(url.slice(0, index + 1)) ?? []);
}

export const isProjected = (table) => table.definition().Parameters?.['projection.enabled'] === 'true';

/** The same as Athena sees it: a projection takes the place of the catalog. */
export const queryReaders = (sandbox, table, now) =>
  isProjected(table) ? projectionReaders(table.definition(), now) : catalogReaders(sandbox, table);

/** How many times a query reads each data file under these folders, by URL. */
export function countReads(sandbox, table, now, folders = [table.definition().StorageDescriptor.Location]) {
  const readers = queryReaders(sandbox, table, now);
  const files = folders.flatMap((folder) => listDataFiles(sandbox, folder));
  return Object.fromEntries(files.map((url) => [url, readers(url).length]));
}

function projectionReaders({ Parameters, PartitionKeys, StorageDescriptor }, now) {
  const names = PartitionKeys.map(({ Name }) => Name);
  const hiveTemplate = asFolder(StorageDescriptor.Location) + names.map((name) => `${name}=\${${name}}`).join('/');
  const template = asFolder(Parameters['storage.location.template'] ?? hiveTemplate);
  const keys = new Map(
    names.map((name) => [name, projectKey((property) => Parameters[`projection.${name}.${property}`], now)]),
  );
  const pieces = template.split(/\$\{(\w+)\}/);
  const source = pieces.map((piece, at) => (at % 2 ? `(?<${piece}>${keys.get(piece).pattern})` : escapeRegExp(piece)));
  const pattern = new RegExp(`^${source.join('')}`);
  return (url) => {
    const match = pattern.exec(url);
    if (!match || isHidden(url.slice(match[0].length))) return [];
    const values = names.map((name) => match.groups[name]);
    const projected = names.every((name) => keys.get(name).has(match.groups[name]));
    return projected ? [{ id: values.join(), values, location: match[0] }] : [];
  };
}

function projectKey(property, now) {
  if ((property('interval') ?? '1') !== '1') throw new Error('The oracle knows only an interval of 1.');
  const type = property('type');
  if (type === 'enum') return { pattern: '[^/]+', has: (text) => property('values').split(',').includes(text) };
  if (type === 'integer') return projectInteger(property);
  if (type === 'date') return projectDate(property, now);
  throw new Error(`The oracle does not know the projection type ${type}.`);
}

function projectInteger(property) {
  const [first, last] = property('range').split(',').map(Number);
  const spell = (number) => String(number).padStart(Number(property('digits') ?? 0), '0');
  return { pattern: '\\d+', has: (text) => spell(Number(text)) === text && +text >= first && +text <= last };
}

/** Takes only padded formats from the year down, whose texts sort as their dates do. */
function projectDate(property, now) {
  const format = property('format');
  if (!/^yyyy\W?MM\W?dd(\W?HH)?$/.test(format)) throw new Error(`The oracle does not know the format ${format}.`);
  const spell = (time) => format.replace(DATE_FIELD, (field) => new Date(time).toJSON().slice(...DATE_FIELDS[field]));
  const readBound = (bound) => {
    if (!bound.startsWith('NOW')) return bound;
    const [, days = 0] = /^NOW(?:([+-]\d+)DAYS?)?$/.exec(bound);
    return spell(Number(now) + days * DAY);
  };
  const [first, last] = property('range').split(',').map(readBound);
  return {
    pattern: format.replace(DATE_FIELD, (field) => `\\d{${field.length}}`),
    has: (text) => text >= first && text <= last,
  };
}

import { parseLocation, type Table } from './table.ts';

const REASONS = {
  view: 'It is a view.',
  link: 'It is a resource link; name the table that it points to.',
  federated: 'It is a federated or governed table.',
  iceberg: 'It is an Iceberg table, which keeps its own partitions.',
  delta: 'It is a Delta table, which keeps its own partitions.',
  hudi: "It is a Hudi table, whose partitions Hudi's own sync keeps.",
  'not in s3': 'It has no S3 location.',
  unpartitioned: 'It has no partition keys.',
};

export type TableKind = keyof typeof REASONS | 'partitioned';

export function tableKind({ definition, parameters, keys }: Table): TableKind {
  const type = definition.TableType?.toUpperCase();
  const formats = Object.entries(parameters)
    .filter(([key]) => /^(table_type|spark\.sql\.sources\.provider)$/i.test(key))
    .map(([, format]) => format.toLowerCase());
  const inputFormat = definition.StorageDescriptor?.InputFormat ?? '';
  if (definition.TargetTable) return 'link';
  if (type?.endsWith('_VIEW') || definition.ViewDefinition || definition.IsMultiDialectView) return 'view';
  if (definition.FederatedTable || type === 'GOVERNED') return 'federated';
  if (formats.includes('iceberg')) return 'iceberg';
  if (formats.includes('delta')) return 'delta';
  if (formats.includes('hudi') || /^(org\.apache\.hudi|com\.uber\.hoodie)\./i.test(inputFormat)) return 'hudi';
  if (!parseLocation(definition.StorageDescriptor?.Location)) return 'not in s3';
  return keys.length > 0 ? 'partitioned' : 'unpartitioned';
}

/** Why the table has no partitions for uncrawl to keep, if so. */
export function skipReason(table: Table): string | undefined {
  const kind = tableKind(table);
  return kind === 'partitioned' ? undefined : REASONS[kind];
}

export const isProjected = ({ parameters }: Table): boolean =>
  parameters['projection.enabled']?.toLowerCase() === 'true';

/** The table parameter that says that `discover` created the table. */
export const DISCOVERED = 'uncrawl.discovered';

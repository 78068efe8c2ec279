import { deflateRawSync } from 'node:zlib';
import { PbfWriter } from 'pbf';
import { chunk } from '../../src/collections.ts';
import {
  type Cell,
  type ColumnType,
  epochDays,
  epochMilliseconds,
  type FileTable,
  type Members,
  type PlainType,
  rowObjects,
} from './table.ts';

const KINDS = { boolean: 0, int: 3, bigint: 4, float: 5, double: 6, string: 7, timestamp: 9, date: 15 };
const NESTED_KINDS = { array: 10, map: 11, struct: 12 };
const STREAMS = { present: 0, data: 1, length: 2, secondary: 5 };
const ORC_EPOCH_SECONDS = Date.UTC(2015, 0) / 1000;
const BLOCK_BYTES = 256 * 1024;

type Streams = Partial<Record<keyof typeof STREAMS, Uint8Array>>;
/** A protobuf message, as pairs of a field's number and its value. */
export type Message = [number, number | string | Message][];

export function encodeMessage(message: Message): Buffer {
  const writer = new PbfWriter();
  for (const [tag, value] of message) {
    if (typeof value === 'number') writer.writeVarintField(tag, value);
    else writer.writeBytesField(tag, typeof value === 'string' ? Buffer.from(value) : encodeMessage(value));
  }
  return Buffer.from(writer.finish());
}

/** ORC's run-length encodings, using only their literal runs. */
const literalRuns = (items: number[][]): Buffer =>
  Buffer.from(chunk(items, 128).flatMap((run) => [256 - run.length, ...run.flat()]));
const varint = (value: bigint): number[] =>
  value < 128n ? [Number(value)] : [Number(value & 127n) | 128, ...varint(value >> 7n)];
const unsigned = (values: number[]): Buffer => literalRuns(values.map((value) => varint(BigInt(value))));
const signed = (values: Cell[]): Buffer =>
  literalRuns(values.map((cell) => BigInt(String(cell))).map((value) => varint((value << 1n) ^ (value >> 63n))));
const bits = (values: Cell[]): Buffer =>
  literalRuns(
    chunk(values, 8).map((eight) => [eight.reduce<number>((byte, on, at) => byte | (on ? 128 >> at : 0), 0)]),
  );

const ENCODERS: Record<PlainType, (cells: Cell[]) => Streams> = {
  boolean: (cells) => ({ data: bits(cells) }),
  int: (cells) => ({ data: signed(cells) }),
  bigint: (cells) => ({ data: signed(cells) }),
  float: (cells) => ({ data: new Uint8Array(Float32Array.from(cells, Number).buffer) }),
  double: (cells) => ({ data: new Uint8Array(Float64Array.from(cells, Number).buffer) }),
  date: (cells) => ({ data: signed(cells.map(epochDays)) }),
  string: (cells) => ({
    data: Buffer.from(cells.join('')),
    length: unsigned(cells.map((cell) => Buffer.byteLength(String(cell)))),
  }),
  // Right from 1970 on. The low three bits of the nanoseconds count trailing zeros left out, here none.
  timestamp: (cells) => ({
    data: signed(cells.map((cell) => Math.floor(epochMilliseconds(cell) / 1000) - ORC_EPOCH_SECONDS)),
    secondary: unsigned(cells.map((cell) => (epochMilliseconds(cell) % 1000) * 1e6 * 8)),
  }),
};

interface Column {
  type: Message;
  streams: Streams;
}

/** Appends a column and then those inside it, and returns its number. */
function addColumn(columns: Column[], type: ColumnType, all: Cell[]): number {
  const cells = all.filter((cell) => cell !== null);
  const column: Column = {
    type: [],
    streams: cells.length < all.length ? { present: bits(all.map((cell) => cell !== null)) } : {},
  };
  const id = columns.push(column) - 1;
  const addChild = (inner: ColumnType, values: Cell[]) => column.type.push([2, addColumn(columns, inner, values)]);
  if (typeof type === 'string') {
    column.type.push([1, KINDS[type]]);
    Object.assign(column.streams, ENCODERS[type](cells));
  } else if ('struct' in type) {
    column.type.push([1, NESTED_KINDS.struct], ...type.struct.map(({ name }): Message[0] => [3, name]));
    for (const field of type.struct)
      addChild(
        field.type,
        cells.map((cell) => (cell as Members)[field.name] ?? null),
      );
  } else {
    column.type.push([1, 'map' in type ? NESTED_KINDS.map : NESTED_KINDS.array]);
    column.streams.length = unsigned(cells.map((cell) => Object.keys(cell).length));
    if ('map' in type) addChild('string', cells.flatMap(Object.keys));
    addChild('map' in type ? type.map : type.array, cells.flatMap(Object.values));
  }
  return id;
}

/** Zlib chunks, each after its three bytes of length. */
export function orcChunks(bytes: Uint8Array, blockBytes = BLOCK_BYTES): Buffer {
  const chunks: Buffer[] = [];
  for (let at = 0; at < bytes.length; at += blockBytes) {
    const packed = deflateRawSync(bytes.subarray(at, at + blockBytes));
    chunks.push(Buffer.alloc(3), packed);
    chunks.at(-2)?.writeUIntLE(packed.length * 2, 0, 3);
  }
  return Buffer.concat(chunks);
}

/** Ends a file with a footer, which need not be valid. `codec` is ORC's number for how that is compressed. */
export function orcEnding(footer: Uint8Array, codec = 1): Buffer {
  const postscript = encodeMessage([
    [1, footer.length],
    [2, codec],
    [3, BLOCK_BYTES],
    [4, 0],
    [4, 12],
    [8000, 'ORC'],
  ]);
  return Buffer.concat([footer, postscript, Buffer.from([postscript.length])]);
}

/** One stripe without indexes, compressed with zlib. */
export function orcFile(table: FileTable): Buffer {
  const columns: Column[] = [];
  addColumn(columns, { struct: table.columns }, rowObjects(table));
  const streams = columns.flatMap(({ streams }, id) =>
    Object.entries(streams).map(([kind, bytes]) => ({
      id,
      kind: STREAMS[kind as keyof Streams],
      bytes: orcChunks(bytes),
    })),
  );
  const data = Buffer.concat(streams.map(({ bytes }) => bytes));
  const stripeFooter = orcChunks(
    encodeMessage([
      ...streams.map(({ id, kind, bytes }): Message[0] => [
        1,
        [
          [1, kind],
          [2, id],
          [3, bytes.length],
        ],
      ]),
      ...columns.map((): Message[0] => [2, [[1, 0]]]),
      [3, 'UTC'],
    ]),
  );
  const count = table.rows.length;
  const footer = encodeMessage([
    [1, 3],
    [2, 3 + data.length + stripeFooter.length],
    [
      3,
      [
        [1, 3],
        [2, 0],
        [3, data.length],
        [4, stripeFooter.length],
        [5, count],
      ],
    ],
    ...columns.map(({ type }): Message[0] => [4, type]),
    [6, count],
  ]);
  return Buffer.concat([Buffer.from('ORC'), data, stripeFooter, orcEnding(orcChunks(footer))]);
}

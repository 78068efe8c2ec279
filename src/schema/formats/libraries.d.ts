declare module 'seek-bzip' {
  const bzip: { decode(input: Uint8Array, output: { writeByte(byte: number): void }): void };
  export default bzip;
}

declare module 'lz4js' {
  const lz4: {
    decompressBlock(input: Uint8Array, output: Uint8Array, start: number, length: number, at: number): number;
    compressBlock(input: Uint8Array, output: Uint8Array, start: number, length: number, table: Uint32Array): number;
  };
  export default lz4;
}

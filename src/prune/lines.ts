import { createReadStream } from 'node:fs';

/** Far more than the definition of any partition that Glue takes. */
const MAX_LINE_LENGTH = 16 * 1024 * 1024;

/** A file's lines. One that is too long to be a partition comes cut short, where readline would run out of memory. */
export async function* readLines(file: string): AsyncGenerator<string> {
  let line = '';
  for await (const chunk of createReadStream(file, 'utf8') as AsyncIterable<string>) {
    for (const [at, piece] of chunk.split('\n').entries()) {
      if (at > 0) {
        yield line;
        line = '';
      }
      if (line.length < MAX_LINE_LENGTH) line += piece;
    }
  }
  yield line;
}

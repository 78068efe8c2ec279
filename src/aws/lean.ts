// The SDK walks every value of a request or a reply along its schema, which is most of the CPU time of a large run.
// These middlewares take over the bodies of the hot calls. Signing, endpoints, credentials and errors stay the SDK's.
import type { Readable } from 'node:stream';
import type { $Command } from '@aws-sdk/client-glue';
import { errorMessage } from '../errors.ts';

type Command<Input extends object, Output extends { $metadata: object }> = Pick<
  $Command<Input, Output, unknown>,
  'middlewareStack'
>;

async function readBody(stream: Readable): Promise<Buffer> {
  const chunks: Buffer[] = [];
  for await (const chunk of stream) chunks.push(chunk);
  return Buffer.concat(chunks);
}

/** Has `parse` read the body of a successful reply, and fill the command's output. Use a command for one attempt. */
export function parseReplyWith<Input extends object, Output extends { $metadata: object }>(
  { middlewareStack }: Command<Input, Output>,
  parse: (body: Buffer) => object,
): void {
  let body: Buffer | undefined;
  middlewareStack.add(
    (next) => async (args) => {
      const result = await next(args);
      const response = result.response as { statusCode: number; body: Readable | Uint8Array };
      if (response.statusCode !== 200) return result;
      body = await readBody(response.body as Readable);
      response.body = new Uint8Array();
      return result;
    },
    { step: 'deserialize', priority: 'low' },
  );
  middlewareStack.add(
    (next) => async (args) => {
      const result = await next(args);
      try {
        Object.assign(result.output ?? {}, parse(body ?? Buffer.alloc(0)));
      } catch (cause) {
        throw Object.assign(new Error(`The reply was unreadable: ${errorMessage(cause)}`), { $retryable: {} });
      }
      return result;
    },
    { step: 'deserialize', priority: 'high' },
  );
}

/** Sends what `serialize` returns as the body. The SDK builds the rest of the request from the small input `stub`. */
export function serializeRequestWith<Input extends object, Output extends { $metadata: object }>(
  { middlewareStack }: Command<Input, Output>,
  stub: Input,
  serialize: () => Buffer,
): void {
  middlewareStack.add((next) => (args) => next({ ...args, input: stub }), { step: 'initialize' });
  middlewareStack.add(
    (next) => (args) => {
      (args.request as { body: Buffer }).body = serialize();
      return next(args);
    },
    { step: 'build', priority: 'high' },
  );
}

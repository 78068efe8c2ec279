import * as z from 'zod';
import { expected } from '../config/fields.ts';
import { section } from '../config/validate.ts';
import { readMessage } from '../events/messages.ts';
import { Receiver } from '../events/receiver.ts';
import { commonOptions, defineCommand } from '../run/command.ts';

const message = z.object({ messageId: z.string().min(1), body: z.unknown().optional() });

/** The command behind the events function. Each one remembers what its earlier batches showed. */
export function createEventsCommand() {
  const receiver = new Receiver();
  return defineCommand({
    name: 'events',
    summary: 'Register the folders that a batch of S3 events names',
    examples: [],
    options: section({ Records: z.array(message, expected('the messages of an SQS batch')), ...commonOptions }),
    async run(context, { Records }) {
      const messages = Records.map(({ messageId, body }) => ({ messageId, objects: readMessage(body) }));
      const named = messages.flatMap(({ messageId, objects = [] }) => objects.map((each) => ({ ...each, messageId })));
      // Another delivery would not make them readable.
      const unreadable = messages.filter(({ objects }) => !objects).map(({ messageId }) => messageId);
      return { ...(await receiver.receive(context, named)), unreadable };
    },
  });
}

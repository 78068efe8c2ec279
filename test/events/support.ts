import { EVENT_FORMS, toMessage } from '../../sandbox/s3-events.ts';
import { createEventsCommand } from '../../src/commands/events.ts';
import { NOW } from '../support/harness.ts';

export const EVENTS = 'tables: { match: db.*, events: true }';

export function messageFor(url, form = 'EventBridgeConfiguration', size = 4) {
  const [, bucket, key] = /^s3:\/\/(.+?)\/(.*)$/.exec(url);
  return toMessage(EVENT_FORMS[form]({ bucket, key, size }));
}

/** Writes a file a moment before `NOW`, and gives its message. */
export function land(table, key, form) {
  table.write(key, 'row\n', { modified: new Date(NOW - 5000) });
  return messageFor(table.location + key, form);
}

/** A function that starts cold. Each batch clears the record of calls. */
export function startFunction({ sandbox, run }, config = EVENTS) {
  const command = createEventsCommand();
  return (messages, { after = 0, ...environment } = {}) => {
    sandbox.clearCalls();
    return run(command, { Records: [messages].flat() }, { config, now: new Date(+NOW + after), ...environment });
  };
}

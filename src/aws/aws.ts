import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { isThrottlingError, isTransientError } from '@smithy/core/retry';
import { Deadline, type Limits, Stopped, StopSignal } from './deadline.ts';
import { AwsError } from './failure.ts';
import { Pacer } from './pacer.ts';

export { Stopped };

const REQUEST_TIMEOUT_MS = 20_000;
const MAX_ATTEMPTS = { throttled: 14, transient: 7, 'timed out': 3 };
const FIRST_DELAY_MS = 25;
const LONGEST_DELAY_MS = 4000;
// Glue sends these with HTTP 400, so the SDK takes them for the caller's fault.
const TRANSIENT_CODES = ['OperationTimeoutException', 'InternalServiceException'];
const READ_ACTION = /:(Get|List|BatchGet)/;

/** Where calls go. Whatever is left out comes from the SDK's usual chain. */
export interface AwsOptions {
  region?: string;
  profile?: string;
  endpoint?: string;
  credentials?: { accessKeyId: string; secretAccessKey: string; sessionToken?: string };
  catalogId?: string;
  requestTimeoutMs?: number;
  /** What to say, by IAM action, when a call is denied. */
  denialHints?: Record<string, string>;
}

export interface Service<Client> {
  connect(config: ReturnType<typeof clientConfig>): Client;
}

export interface Call {
  /** The IAM action that the call needs. */
  action: string;
  /** What it acts on, for messages. */
  subject: string;
  /** The S3 bucket, which can be throttled or down while the others are well. */
  scope?: string;
  /** It goes on until the hard deadline, because it tidies up after work that was begun. */
  cleanup?: boolean;
  /** Asked when the call's turn comes; true withdraws it, with `Withdrawn`, unless it may already have acted. */
  withdrawn?: () => boolean;
}

export interface Attempt {
  abortSignal: AbortSignal;
  /** An earlier attempt may have been applied although its reply never came. */
  repeated: boolean;
}

export class Withdrawn extends Error {
  override name = 'Withdrawn';
}

const clientConfig = ({ region, profile, endpoint, credentials }: AwsOptions) => ({
  region,
  profile,
  endpoint,
  credentials,
  // Retries go through the pacer, which has to see every throttle.
  maxAttempts: 1,
  requestHandler: { httpAgent: { maxSockets: 128 }, httpsAgent: { maxSockets: 128 } },
});

export const backOff = (attempt: number): Promise<void> =>
  sleep(Math.min(LONGEST_DELAY_MS, FIRST_DELAY_MS * 2 ** (attempt - 1)) * (0.5 + Math.random() / 2));

function retryKind(error: unknown): keyof typeof MAX_ATTEMPTS | undefined {
  if (!(error instanceof Error)) return undefined;
  const failure = error as Parameters<typeof isTransientError>[0];
  if (isThrottlingError(failure)) return 'throttled';
  return isTransientError(failure) || TRANSIENT_CODES.includes(error.name) ? 'transient' : undefined;
}

/** What all views of one run share. */
interface Shared {
  options: AwsOptions;
  deadline: Deadline;
  connections: Map<Service<unknown>, { client: { destroy(): void }; pacer: Pacer }>;
}

/** The calls of one table, crawler or job. */
interface Caller {
  stop: StopSignal;
  calls: Set<Promise<unknown>>;
}

type Send<Client, Output> = (client: Client, attempt: Attempt) => Promise<Output>;

/**
 * One run's connection to AWS: a client and a call budget per service, and a timeout and retries per call. It is also
 * the one place that checks the deadline.
 */
export class Aws {
  #shared: Shared;
  #caller: Caller;
  #cleanup = false;

  constructor(options: AwsOptions = {}, limits: Limits = {}) {
    const deadline = new Deadline(limits);
    this.#shared = { options, deadline, connections: new Map() };
    this.#caller = { stop: new StopSignal(() => deadline.hard.stopped), calls: new Set() };
  }

  get catalogId(): string | undefined {
    return this.#shared.options.catalogId;
  }

  get deadline(): Deadline {
    return this.#shared.deadline;
  }

  /** A view for one item, whose calls throw `Stopped` once `mustStop` is true, or at the hard deadline. */
  forItem(mustStop: () => boolean): Aws {
    return this.#view({ stop: new StopSignal(() => this.deadline.hard.stopped || mustStop()), calls: new Set() });
  }

  /** A view whose calls all go on until the hard deadline. */
  forCleanup(): Aws {
    const view = this.#view(this.#caller);
    view.#cleanup = true;
    return view;
  }

  /** Waits for something other than a call, and throws `Stopped` when a call would. */
  wait<Value>(start: () => Promise<Value>): Promise<Value> {
    return (this.#cleanup ? this.deadline.hard : this.#caller.stop).race(start);
  }

  /** Sends one request, again if need be. Throws `AwsError` when it has failed for good, and `Stopped`. */
  async call<Client extends { destroy(): void }, Output>(
    service: Service<Client>,
    call: Call,
    send: Send<Client, Output>,
  ): Promise<Output> {
    const sending = this.#retry(service, call, send);
    this.#caller.calls.add(sending);
    return sending.finally(() => this.#caller.calls.delete(sending));
  }

  /** Withdraws this view's leftover calls, and waits for its writes in flight and its cleanup. */
  async end(): Promise<void> {
    this.#caller.stop.stop();
    while (this.#caller.calls.size > 0) {
      await Promise.allSettled(this.#caller.calls);
      await nextTurn();
    }
  }

  close(): void {
    this.deadline.hard.stop();
    for (const { client } of this.#shared.connections.values()) client.destroy();
  }

  #view(caller: Caller): Aws {
    const view = new Aws();
    view.#shared = this.#shared;
    view.#caller = caller;
    return view;
  }

  async #retry<Client extends { destroy(): void }, Output>(
    service: Service<Client>,
    call: Call,
    send: Send<Client, Output>,
  ): Promise<Output> {
    const { client, pacer } = this.#connection(service);
    const { requestTimeoutMs = REQUEST_TIMEOUT_MS, denialHints } = this.#shared.options;
    const attempts = { throttled: 0, transient: 0, 'timed out': 0 };
    let beforeSending = call.cleanup || this.#cleanup ? this.deadline.hard : this.#caller.stop;
    // A write that was sent may have been applied, so it is followed until its outcome is known.
    const afterSending = READ_ACTION.test(call.action) ? beforeSending : this.deadline.hard;
    for (;;) {
      const repeated = attempts.transient + attempts['timed out'] > 0;
      const slot = await pacer.acquire(beforeSending);
      if (!repeated && call.withdrawn?.()) {
        slot.release('unknown');
        throw new Withdrawn();
      }
      const request = new AbortController();
      const timer = setTimeout(() => request.abort(), requestTimeoutMs);
      try {
        const output = await afterSending.race(() => send(client as Client, { abortSignal: request.signal, repeated }));
        slot.release('answered');
        return output;
      } catch (error) {
        const kind = request.signal.aborted ? 'timed out' : retryKind(error);
        slot.release(kind === 'throttled' ? kind : 'unknown');
        request.abort();
        if (error instanceof Stopped) throw error;
        if (!kind || ++attempts[kind] >= MAX_ATTEMPTS[kind]) {
          const cause = kind === 'timed out' ? new DOMException('Timed out', 'TimeoutError') : error;
          throw new AwsError(call.action, call.subject, cause, denialHints?.[call.action]);
        }
        if (kind !== 'throttled') beforeSending = afterSending;
        await beforeSending.race(() => backOff(attempts[kind]));
      } finally {
        clearTimeout(timer);
      }
    }
  }

  #connection(service: Service<{ destroy(): void }>): { client: unknown; pacer: Pacer } {
    const { connections, options } = this.#shared;
    const connection = connections.get(service) ?? {
      client: service.connect(clientConfig(options)),
      pacer: new Pacer(),
    };
    connections.set(service, connection);
    return connection;
  }
}

import { setTimeout as sleep } from 'node:timers/promises';
import { isThrottlingError, isTransientError } from '@smithy/core/retry';
import { AwsError } from './failure.ts';
import { Pacer } from './pacer.ts';

const REQUEST_TIMEOUT_MS = 20_000;
const MAX_ATTEMPTS = { throttled: 14, transient: 7, 'timed out': 3 };
const FIRST_DELAY_MS = 25;
const LONGEST_DELAY_MS = 4000;
// Glue sends these with HTTP 400, so the SDK takes them for the caller's fault.
const TRANSIENT_CODES = ['OperationTimeoutException', 'InternalServiceException'];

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

/** One run's connection to AWS: a client and a call budget per service, and a timeout and retries per call. */
export class Aws {
  readonly #options: AwsOptions;
  readonly #stopping: () => boolean;
  readonly #connections = new Map<Service<unknown>, { client: { destroy(): void }; pacer: Pacer }>();
  #closed = false;

  constructor(options: AwsOptions = {}, stopping = (): boolean => false) {
    this.#options = options;
    this.#stopping = stopping;
  }

  get catalogId(): string | undefined {
    return this.#options.catalogId;
  }

  /** Sends one request, again if need be. Throws `AwsError` when it has failed for good. */
  async call<Client extends { destroy(): void }, Output>(
    service: Service<Client>,
    call: Call,
    send: (client: Client, attempt: Attempt) => Promise<Output>,
  ): Promise<Output> {
    const { client, pacer } = this.#connection(service);
    const attempts = { throttled: 0, transient: 0, 'timed out': 0 };
    for (;;) {
      const repeated = attempts.transient + attempts['timed out'] > 0;
      const slot = await pacer.acquire();
      if (this.#closed || (!repeated && call.withdrawn?.())) {
        slot.release('unknown');
        throw new Withdrawn();
      }
      const timeout = new AbortController();
      const timer = setTimeout(() => timeout.abort(), this.#options.requestTimeoutMs ?? REQUEST_TIMEOUT_MS);
      try {
        const output = await send(client as Client, { abortSignal: timeout.signal, repeated });
        slot.release('answered');
        return output;
      } catch (error) {
        const kind = timeout.signal.aborted ? 'timed out' : retryKind(error);
        slot.release(kind === 'throttled' ? kind : 'unknown');
        // Waiting out a second timeout would run past the deadline.
        const hopeless = kind === 'timed out' && this.#stopping();
        if (!kind || hopeless || ++attempts[kind] >= MAX_ATTEMPTS[kind]) {
          const cause = kind === 'timed out' ? new DOMException('Timed out', 'TimeoutError') : error;
          throw new AwsError(call.action, call.subject, cause, this.#options.denialHints?.[call.action]);
        }
        await backOff(attempts[kind]);
      } finally {
        clearTimeout(timer);
      }
    }
  }

  /** Also withdraws the calls that nobody waits for any more. */
  close(): void {
    this.#closed = true;
    for (const { client } of this.#connections.values()) client.destroy();
  }

  #connection(service: Service<{ destroy(): void }>): { client: unknown; pacer: Pacer } {
    const connection = this.#connections.get(service) ?? {
      client: service.connect(clientConfig(this.#options)),
      pacer: new Pacer(),
    };
    this.#connections.set(service, connection);
    return connection;
  }
}

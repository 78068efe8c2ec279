import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  type Call,
  type Fault,
  type HttpRequest,
  type Interceptor,
  type Reply,
  type Service,
  ServiceError,
  type ServiceName,
} from './protocol.ts';

export interface ServerSettings {
  port: number;
  latency: boolean;
  recordInputs: boolean;
  services: Record<ServiceName, Service>;
  calls: Call[];
  interceptors: Set<Interceptor>;
}

const THROTTLE_CODES = /^(Throttl|SlowDown|TooManyRequests)/;
const NO_INPUT = Object.freeze({});

/** Serves every service on one loopback port: record the call, ask for a fault, apply, wait, reply. */
export async function listen(settings: ServerSettings): Promise<{ endpoint: string; close(): Promise<void> }> {
  const server = createServer({ noDelay: true }, (incoming, response) => {
    readRequest(incoming)
      .then((request) => serve(settings, request, response))
      .catch(() => response.destroy());
  });
  // Closing an idle connection races with its reuse, which would show as a fault that no test asked for.
  server.keepAliveTimeout = 0;
  await once(server.listen(settings.port, '127.0.0.1'), 'listening');
  return {
    endpoint: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };
}

function readRequest(incoming: IncomingMessage): Promise<HttpRequest> {
  const { method = 'GET', url = '/', headers } = incoming;
  const chunks: Buffer[] = [];
  return new Promise((resolve, reject) => {
    incoming.on('data', (chunk: Buffer) => chunks.push(chunk));
    incoming.on('end', () => resolve({ method, url, headers, body: Buffer.concat(chunks) }));
    incoming.on('error', reject);
  });
}

function route({ method, url, headers }: HttpRequest): ServiceName {
  const target = headers['x-amz-target'];
  if (String(target).startsWith('AWSStepFunctions')) return 'states';
  if (target) return String(target).startsWith('AmazonAthena') ? 'athena' : 'glue';
  return method === 'POST' && url === '/' ? 'sns' : 's3';
}

/** All interceptors run, and the first fault wins. One that is an error is thrown. */
async function intercept({ interceptors }: ServerSettings, call: Call): Promise<Fault | undefined> {
  let fault: Fault | undefined;
  for (const interceptor of [...interceptors]) {
    const answer = await interceptor(call);
    fault ??= answer;
  }
  if (fault && 'error' in fault)
    throw new ServiceError(fault.error, fault.message ?? `${fault.error} injected by the sandbox`, fault.status);
  return fault;
}

// A bug in the sandbox or an interceptor must be loud, so it gets a status that no client retries.
const toServiceError = (thrown: unknown): ServiceError =>
  thrown instanceof ServiceError ? thrown : new ServiceError('SandboxError', String((thrown as Error).stack), 400);

/** Whether the fault ends the call before the service acts on it. */
function cutsOff(fault: Fault | undefined, response: ServerResponse): boolean {
  if (fault && 'drop' in fault && fault.drop === 'before') response.destroy();
  return fault !== undefined && ('hang' in fault || ('drop' in fault && fault.drop === 'before'));
}

async function serve(settings: ServerSettings, request: HttpRequest, response: ServerResponse): Promise<void> {
  const arrivedAt = performance.now();
  const service = settings.services[route(request)];
  let record: Call | undefined;
  let fault: Fault | undefined;
  let reply: Reply;
  try {
    const { action, input, run } = service.parse(request);
    const call = { service: service.name, action, input, throttled: false };
    record = settings.recordInputs ? call : { ...call, input: NO_INPUT };
    settings.calls.push(record);
    fault = await intercept(settings, call);
    if (cutsOff(fault, response)) return;
    if (!service.admit(action)) throw new ServiceError('ThrottlingException', 'Rate exceeded');
    reply = run(fault);
  } catch (thrown) {
    const error = toServiceError(thrown);
    if (record && THROTTLE_CODES.test(error.code)) record.throttled = true;
    reply = service.formatError(error);
  }
  // The sandbox's own work counts towards the modelled time instead of adding to it.
  const remaining = settings.latency ? service.baseMs + (reply.extraMs ?? 0) - (performance.now() - arrivedAt) : 0;
  if (remaining > 0) await sleep(Math.ceil(remaining));
  if (fault && 'drop' in fault) return void response.destroy();
  const body = typeof reply.body === 'string' ? Buffer.from(reply.body) : reply.body;
  response.writeHead(reply.status ?? 200, { 'content-length': body.length, ...reply.headers }).end(body);
}

import { readFileSync } from 'node:fs';
import { errorMessage, UsageError } from '../errors.ts';
import { createProxyAgent } from './proxy-agent.ts';

/** The pacer limits the calls in flight. These are for hung ones, which must not use up the sockets of the others. */
const MAX_SOCKETS = 512;
const PROXY_VARIABLES = ['https_proxy', 'HTTPS_PROXY', 'http_proxy', 'HTTP_PROXY'];

export const findProxyVariable = (): string | undefined => PROXY_VARIABLES.find((name) => process.env[name]);

function readCertificates(file = process.env.AWS_CA_BUNDLE): Buffer | undefined {
  try {
    return file ? readFileSync(file) : undefined;
  } catch (cause) {
    throw new UsageError(`AWS_CA_BUNDLE cannot be read: ${errorMessage(cause)}`, { cause });
  }
}

/** Connections that follow the AWS CLI's variables for proxies and certificates. */
export function createAgents() {
  const options = { keepAlive: true, maxSockets: MAX_SOCKETS, ca: readCertificates() };
  const agent = findProxyVariable() ? createProxyAgent(options) : options;
  return { httpAgent: agent, httpsAgent: agent };
}

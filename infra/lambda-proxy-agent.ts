import type { AgentOptions } from 'node:http';

/** Lambda's Node 24 follows the proxy variables itself when asked, which keeps the library out of each handler. */
export const createProxyAgent = (options: AgentOptions) => ({ ...options, proxyEnv: process.env });

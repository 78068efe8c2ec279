import type { Agent, AgentOptions } from 'node:http';
import { ProxyAgent } from 'proxy-agent';

/** The handlers are built with infra/lambda-proxy-agent.ts in place of this file. */
export const createProxyAgent = (options: AgentOptions): Agent | AgentOptions => new ProxyAgent(options);

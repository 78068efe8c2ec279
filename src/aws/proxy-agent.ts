import type { Agent, AgentOptions } from 'node:http';
import { ProxyAgent } from 'proxy-agent';

/** The handlers are built with infra/lambda-proxy-agent.ts in place of this file. */
export function createProxyAgent(options: AgentOptions): Agent | AgentOptions {
  const agent = new ProxyAgent(options);
  const findProxy = agent.getProxyForUrl;
  // The AWS CLI speaks plain HTTP to a proxy that is given as host:port, where the library would use TLS.
  const hasScheme = (process.env.https_proxy || process.env.HTTPS_PROXY)?.includes('://');
  if (!hasScheme)
    agent.getProxyForUrl = async (...request) => (await findProxy(...request)).replace(/^https:/, 'http:');
  return agent;
}

import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { openSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { connect } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { afterAll, afterEach, beforeEach, describe, expect, it, vi } from 'vitest';
import { Aws } from '../../src/aws/aws.ts';
import { readRange } from '../../src/aws/s3.ts';
import { sync } from '../../src/commands/sync.ts';
import { CLI, scratchFolder, useLake } from '../support/harness.ts';

const { sandbox, table, run, cli } = await useLake();
const folder = scratchFolder();
const servers = [];
let seen = [];

async function listen(server) {
  servers.push(server);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return `127.0.0.1:${server.address().port}`;
}

function forward(incoming, reply) {
  const { pathname, search } = new URL(incoming.url, sandbox.endpoint);
  const { method, headers } = incoming;
  incoming.pipe(
    request(sandbox.endpoint + pathname + search, { method, headers }, (answer) =>
      answer.pipe(reply.writeHead(answer.statusCode, answer.headers)),
    ),
  );
}

beforeEach(() => {
  seen = [];
  table(['dt'], ['dt=2024-03-04/a']);
});
afterEach(() => void vi.unstubAllEnvs());
afterAll(() => {
  for (const server of servers) server.close().closeAllConnections();
});

describe('networks', async () => {
  const [key, cert] = ['key.pem', 'cert.pem'].map((name) => join(folder, name));
  const selfSigned = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test';
  const files = ['-addext', 'subjectAltName=IP:127.0.0.1', '-keyout', key, '-out', cert];
  execFileSync('openssl', [...selfSigned.split(' '), ...files], { stdio: 'ignore' });
  const secure = await listen(createTlsServer({ key: readFileSync(key), cert: readFileSync(cert) }, forward));
  const overTls = { AWS_ENDPOINT_URL_GLUE: `https://${secure}`, AWS_ENDPOINT_URL_S3: `https://${secure}` };
  const proxy = await listen(
    createServer((incoming, reply) => {
      seen.push('forwarded');
      forward(incoming, reply);
    }).on('connect', ({ headers }, socket) => {
      if (headers['proxy-authorization'] !== `Basic ${btoa('me:secret')}`)
        return socket.end('HTTP/1.1 407 Who\r\nContent-Length: 6\r\n\r\n<html>');
      seen.push('tunnelled');
      socket.write('HTTP/1.1 200 OK\r\n\r\n');
      const onward = connect(Number(secure.split(':')[1]), '127.0.0.1');
      for (const end of [socket, onward]) end.on('error', () => {});
      socket.pipe(onward).pipe(socket);
    }),
  );

  // The sandbox's own environment keeps every proxy out.
  const syncWith = (env) => cli(['sync', 'db.t'], { env: { no_proxy: undefined, ...env } });

  it.each([
    ['HTTP_PROXY', { HTTP_PROXY: `http://${proxy}` }, ['forwarded']],
    ['NO_PROXY', { http_proxy: `http://${proxy}`, NO_PROXY: 'localhost,127.0.0.1' }, []],
    ['HTTPS_PROXY', { ...overTls, HTTPS_PROXY: `http://me:secret@${proxy}`, AWS_CA_BUNDLE: cert }, ['tunnelled']],
    ['a bare host and port', { ...overTls, HTTPS_PROXY: `me:secret@${proxy}`, AWS_CA_BUNDLE: cert }, ['tunnelled']],
    ['AWS_CA_BUNDLE', { ...overTls, AWS_CA_BUNDLE: cert }, []],
  ])('follow %s', async (_, env, ways) => {
    expect(await syncWith(env)).toMatchObject({ status: 0, stderr: '' });
    expect([...new Set(seen)]).toEqual(ways);
    if (ways[0] === 'forwarded') expect(seen).toHaveLength(sandbox.calls.length);
  });

  it.each([
    [{ ...overTls, HTTPS_PROXY: `http://me:hunter2@${proxy}` }, /HTTP 407.*Check the proxy in HTTPS_PROXY/],
    [{ HTTP_PROXY: `socks5://${proxy}` }, /Only http:\/\/ and https:\/\/ proxies/],
    [overTls, /self.signed certificate.*AWS_CA_BUNDLE/],
    [{ AWS_CA_BUNDLE: join(folder, 'none.pem') }, /AWS_CA_BUNDLE cannot be read/],
  ])('name the cause of failure %#', async (env, message) => {
    const { status, stdout, stderr } = await syncWith(env);
    expect(status).not.toBe(0);
    expect(stdout + stderr).toMatch(message);
    expect(stdout + stderr).not.toContain('hunter2');
  });

  it('read an object whose checksum the SDK cannot compute', async () => {
    const s3 = await listen(
      createServer((_, reply) => reply.writeHead(200, { 'x-amz-checksum-xxhash64': 'AAAAAAAAAAA=' }).end('abc')),
    );
    const aws = new Aws({ endpoint: `http://${s3}` });
    const bytes = await readRange(aws, { bucket: 'lake', prefix: '' }, 'a', { start: 0, end: 3 });
    aws.close();
    expect(Buffer.from(bytes).toString()).toBe('abc');
  });
});

describe('credentials', async () => {
  const ROLE = 'arn:aws:iam::123456789012:role/';
  const DEVICE = 'arn:aws:iam::123456789012:mfa/me';
  const sts = await listen(
    createServer(async (incoming, reply) => {
      const { RoleArn, TokenCode } = Object.fromEntries(new URLSearchParams(await text(incoming)));
      seen.push(TokenCode);
      const deny = (message) =>
        reply
          .writeHead(403)
          .end(`<ErrorResponse><Error><Code>AccessDenied</Code><Message>${message}</Message></Error></ErrorResponse>`);
      if (RoleArn.endsWith('denied'))
        return deny(`User: me is not authorized to perform: sts:AssumeRole on ${RoleArn}`);
      if (TokenCode !== '123456') return deny('MultiFactorAuthentication failed with invalid MFA one time pass code.');
      const keys = `<AccessKeyId>role</AccessKeyId><SecretAccessKey>s</SecretAccessKey><SessionToken>t</SessionToken><Expiration>${new Date(Date.now() + 3_600_000).toISOString()}</Expiration>`;
      reply.end(
        `<AssumeRoleResponse><AssumeRoleResult><Credentials>${keys}</Credentials></AssumeRoleResult></AssumeRoleResponse>`,
      );
    }),
  );
  const env = { AWS_CONFIG_FILE: join(folder, 'config'), AWS_ENDPOINT_URL_STS: `http://${sts}` };
  Object.assign(env, { AWS_ACCESS_KEY_ID: '', AWS_SECRET_ACCESS_KEY: '' });
  writeFileSync(
    env.AWS_CONFIG_FILE,
    `[profile me]\naws_access_key_id=a\naws_secret_access_key=b
[profile mfa]\nsource_profile=me\nrole_arn=${ROLE}data\nmfa_serial=${DEVICE}
[profile denied]\nsource_profile=me\nrole_arn=${ROLE}denied`,
  );

  function syncAs(aws) {
    for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
    return run(sync, { tables: ['db.t', 'other.*'] }, { aws });
  }

  // This is util-linux's script, which gives the command a terminal.
  it.runIf(process.platform === 'linux')('ask for an MFA code on a terminal, once for all services', async () => {
    const command = `'${process.execPath}' '${CLI}' sync db.t --profile mfa`;
    const options = { env: { PATH: process.env.PATH, ...sandbox.env, ...env }, cwd: folder };
    const terminal = spawn('script', ['-qec', command, '/dev/null'], options);
    let output = '';
    terminal.stdout.on('data', (chunk) => {
      output += chunk;
      if (output.endsWith(`Enter MFA code for ${DEVICE}: `)) terminal.stdin.write('123456\n');
    });
    expect(await once(terminal, 'close')).toEqual([0, null]);
    expect([seen, sandbox.count('s3') > 0]).toEqual([['123456'], true]);
  });

  it('say that an MFA code is needed where there is no terminal', async () => {
    const { status, stderr } = await cli(['sync', 'db.t', '--profile', 'mfa'], { env });
    expect([status, seen]).toEqual([1, []]);
    expect(stderr).toContain(`needs an MFA code from ${DEVICE}, and there is no terminal`);
  });

  it('wait for an MFA code for longer than a request may take', async () => {
    const mfaCodeProvider = vi.fn(() => new Promise((resolve) => setTimeout(resolve, 2500, '123456')));
    const { tables } = await syncAs({ profile: 'mfa', mfaCodeProvider, requestTimeoutMs: 2000 });
    expect(tables).toContainEqual(expect.objectContaining({ table: 'db.t', status: 'changed' }));
    expect(mfaCodeProvider).toHaveBeenCalledOnce();
  });

  it('try a wrong MFA code once', async () => {
    const running = syncAs({ profile: 'mfa', mfaCodeProvider: async () => '000000' });
    await expect(running).rejects.toThrow('AWS did not accept the MFA code');
    expect(seen).toEqual(['000000']);
  });

  it('blame a denied role on sts:AssumeRole', async () => {
    await expect(syncAs({ profile: 'denied' })).rejects.toMatchObject({
      action: 'sts:AssumeRole',
      message: expect.stringMatching(/^AWS denied sts:AssumeRole: .*trust policy.*role\/denied/),
    });
    expect(sandbox.calls).toEqual([]);
  });

  it('come from a provider, which is asked once, or again when they expire', async () => {
    const provider = (lifeMs) =>
      vi.fn(async () => ({ accessKeyId: 'a', secretAccessKey: 'b', expiration: new Date(Date.now() + lifeMs) }));
    const lasting = provider(3_600_000);
    const brief = provider(1000);
    for (const credentials of [lasting, brief]) await syncAs({ credentials });
    expect([lasting.mock.calls.length, brief.mock.calls.length > 1]).toEqual([1, true]);
    const broken = () => Promise.reject(new Error('The vault is sealed'));
    await expect(syncAs({ credentials: broken })).rejects.toThrow('Signing in to AWS failed: The vault is sealed.');
  });
});

it('takes the region from AWS_DEFAULT_REGION', async () => {
  const env = { AWS_REGION: '', AWS_DEFAULT_REGION: 'eu-west-1' };
  expect(await cli(['sync', 'db.t'], { env })).toMatchObject({ status: 0, stderr: '' });
});

it.runIf(process.platform === 'linux')('says in one line that stdout is full', async () => {
  const stdio = ['ignore', openSync('/dev/full', 'w'), 'pipe'];
  const child = spawn(process.execPath, [CLI, 'sync', 'db.t'], { env: sandbox.env, cwd: folder, stdio });
  const [stderr, [status]] = await Promise.all([text(child.stderr), once(child, 'close')]);
  expect([status, stderr]).toEqual([1, expect.stringMatching(/^uncrawl: .*output could not be written: ENOSPC.*\n$/)]);
});

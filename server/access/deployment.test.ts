import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, readFileSync, statSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { status } from '@grpc/grpc-js';
import { describe, expect, onTestFinished, test } from 'vitest';
import { createClient } from '../../model/api/client.ts';
import { ask, bearer, grpcCode, makeKey, statusOf } from '../../testing/access.ts';
import { runCli, startServing } from '../../testing/cli.ts';
import { POSTGRES_URL, scratchDatabase, scratchFolder } from '../../testing/databases.ts';
import { startModelServer, TEST_KEY } from '../../testing/model-server.ts';
import { startTestServer } from '../../testing/server.ts';

const KEY = /tgk_[\da-f]{48}/;

async function start(options) {
  const server = await startTestServer(options);
  onTestFinished(server.stop);
  return server;
}

async function database(engine) {
  const scratch = await scratchDatabase(engine);
  onTestFinished(scratch.remove);
  return scratch;
}

function certificate() {
  const [tlsCert, tlsKey] = ['cert.pem', 'key.pem'].map((name) => join(scratchFolder(), name));
  const request = 'req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -addext subjectAltName=DNS:localhost';
  execFileSync('openssl', [...request.split(' '), '-out', tlsCert, '-keyout', tlsKey], { stdio: 'ignore' });
  return { tlsCert, tlsKey };
}

test("beyond loopback the first start shows an admin key, and the folder's owner needs none", async () => {
  const { flags, options } = await database('embedded');
  chmodSync(options.data, 0o755);
  const serve = async () => {
    const served = await startServing(['--host', '0.0.0.0', ...flags]);
    onTestFinished(() => served.kill());
    return served;
  };
  const first = await serve();
  const [admin] = KEY.exec(first.output.stdout);
  expect(await statusOf(first, 'GET /api/status')).toBe(401);
  expect(await statusOf(first, 'GET /api/status', bearer(admin))).toBe(200);
  expect([options.data, join(options.data, 'owner.key')].map((path) => statSync(path).mode & 0o77)).toEqual([0, 0]);

  const revoked = await runCli(['keys:revoke', 'admin', ...flags], { env: { TRACEGRADE_KEY: "the app's" } });
  expect(revoked).toMatchObject({ code: 0, stdout: 'The key "admin" is revoked.\n' });
  expect(await statusOf(first, 'GET /api/status', bearer(admin))).toBe(401);
  await first.kill();

  const made = (await runCli(['keys:create', 'ops', '--role', 'admin', ...flags])).stdout;
  const second = await serve();
  expect(second.output.stdout + second.output.stderr).not.toMatch(KEY);
  const listed = await runCli(['keys:list', '--url', second.url, '--key', made.trim()]);
  expect(listed.stdout).toMatch(/^admin {2}admin {3}tgk_\w{4}… {2}made \S+, revoked \S+\nops {4}admin .*\n$/);
});

test('TLS covers HTTP and gRPC, and the owner can still get in', async () => {
  const files = certificate();
  const server = { ...(await start({ flags: files })), ca: readFileSync(files.tlsCert) };
  const { key } = await makeKey(server, 'admin');
  expect((await ask(server, 'POST /api/sign-in', bearer(key))).headers['set-cookie'][0]).toMatch('; Secure');
  expect(await grpcCode(server, bearer(key))).toBe(status.OK);
  expect(await grpcCode({ grpcPort: server.grpcPort }, bearer(key))).toBe(status.UNAVAILABLE);
  await expect(fetch(server.url.replace('https', 'http'))).rejects.toThrow();
  expect(await statusOf(server.owner, 'GET /api/status')).toBe(401);
});

test('a faulty certificate stops the start, and its key is never quoted', async () => {
  const { tlsCert, tlsKey } = certificate();
  const failure = (flags) => startTestServer({ flags, database: {} }).catch(({ message }) => message);
  expect(await failure({ tlsCert })).toBe('TLS needs both --tls-cert and --tls-key');
  expect(await failure({ tlsCert, tlsKey: certificate().tlsKey })).toMatch('key values mismatch');
  expect(await failure({ tlsCert, tlsKey: readFileSync(tlsKey, 'utf8') })).toMatch(/^--tls-cert[^\n]*$/);
});

describe.skipIf(!POSTGRES_URL)('on a shared Postgres', () => {
  test('processes that start at once make one admin key, and agree on new and revoked keys', async () => {
    const shared = { database: await database('postgres'), flags: { host: '0.0.0.0', roles: 'collector,api' } };
    const servers = await Promise.all([start(shared), start(shared), start(shared)]);
    expect(servers.filter(({ firstAdminKey }) => firstAdminKey)).toHaveLength(1);

    const [one, other] = servers;
    expect(await grpcCode(other)).toBe(status.UNAUTHENTICATED);
    const { key, name } = await makeKey(one, 'ingest');
    expect(await grpcCode(other, bearer(key))).toBe(status.OK);
    await createClient(one.owner).revokeKey({ params: { name } });
    await expect.poll(() => grpcCode(other, bearer(key))).toBe(status.UNAUTHENTICATED);
  });

  test('an outage gives 503 and not 401, and the password shows nowhere', async () => {
    const scratch = await database('postgres');
    const url = new URL(scratch.options.databaseUrl);
    const [host, port] = [url.hostname, Number(url.port || 5432)];
    const sockets = [];
    const relay = createServer((client) => {
      const upstream = connect(port, host);
      sockets.push(client, upstream);
      for (const socket of [client, upstream]) socket.on('error', () => {});
      client.pipe(upstream).pipe(client);
    });
    await once(relay.listen(0, '127.0.0.1'), 'listening');
    url.host = `127.0.0.1:${relay.address().port}`;
    url.password ||= 'correct-horse';
    const server = await start({ database: scratch, flags: { databaseUrl: url.href } });
    const { key } = await makeKey(server, 'admin');
    relay.close();
    for (const socket of sockets) socket.destroy();

    await expect.poll(() => statusOf(server, 'GET /api/me', bearer(key))).toBe(503);
    const answers = [];
    for (const sent of [key, 'unknown']) {
      answers.push(await ask(server, 'POST /v1/traces', bearer(sent), '{}'));
      answers.push(await ask(server, 'GET /api/status', bearer(sent)));
      expect(await grpcCode(server, bearer(sent))).toBe(status.UNAVAILABLE);
    }
    for (const answer of answers) expect(answer).toMatchObject({ status: 503, headers: { 'retry-after': '1' } });
    for (const secret of [url.password, key]) expect(JSON.stringify([answers, server.logged])).not.toContain(secret);
  });
});

test.each([
  'postgres://app:horse@127.0.0.1:1/db',
  'postgres://app:horse/horse@127.0.0.1:1/db',
  'postgres://app:1#horse@127.0.0.1:1/db',
  'postgres://app:1?horse@127.0.0.1:1/db',
  'postgres://app:a@horse/b@127.0.0.1:1/db',
  'postgres://app:a@horse?b@127.0.0.1:1/db',
  'postgres://app:horse%zz@127.0.0.1:1/db',
  'postgres://app:horse@127.0.0.1:port/db',
  'mysql://app:horse@127.0.0.1:1/db',
])('a start that fails on %s does not show the password', async (databaseUrl) => {
  const { message } = await startTestServer({ flags: { databaseUrl }, database: {} }).catch((error) => error);
  expect(message).toMatch(/^(cannot open )?the database/);
  expect(message).not.toContain('horse');
});

test("a provider's key shows nowhere, even if the provider repeats it", async () => {
  const provider = await startModelServer(() => ({ status: 400, body: { error: { message: `Bad: ${TEST_KEY}` } } }));
  onTestFinished(provider.close);
  const model = { model: 'openai/gpt-4o-mini', baseUrl: `${provider.url}/v1`, apiKey: TEST_KEY };
  const { client, ...server } = await start({ config: { judge: model, targets: { model: { model } } } });
  const paths = ['runs', 'targets', 'targets/model', 'config/files', 'openapi.json'];
  for (const target of [undefined, 'model']) {
    const body = { target, rows: [{ prompt: 'Hi', response: 'Hello' }], metrics: ['coherence'] };
    const { id } = await client.startRun({ body });
    await expect.poll(async () => (await client.getRun({ params: { id } })).endedMs).not.toBeNull();
    paths.push(`runs/${id}/rows`);
  }
  const answers = await Promise.all(paths.map((path) => ask(server, `GET /api/${path}`)));
  for (const { body } of answers.slice(-2)) expect(body).toContain('Bad: [key]');
  expect(JSON.stringify([answers, server.logged])).not.toContain(TEST_KEY);
});

import { join } from 'node:path';
import { status } from '@grpc/grpc-js';
import { sql } from 'kysely';
import { beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { collectorRoutes } from '../../collector/routes.ts';
import { createClient } from '../../model/api/client.ts';
import { ROUTES } from '../../model/api/routes.ts';
import { ask, bearer, grpcCode, makeKey, makeKeys, statusOf } from '../../testing/access.ts';
import { describeEngines } from '../../testing/databases.ts';
import { ragProject } from '../../testing/rag-app.ts';
import { serverForSuite } from '../../testing/server.ts';
import { flowSpans, newId, otlpJson } from '../../testing/spans.ts';
import { storedTrace } from '../../testing/stored.ts';
import { createApp } from '../app.ts';

const spans = (traceId) => JSON.stringify(otlpJson(flowSpans({ traceId })));

describe('on loopback with no key', () => {
  const server = serverForSuite();

  test.each([
    {},
    { host: '127.0.0.1:9' },
    { host: '[::1]:4318' },
    { host: 'host.docker.internal:4318' },
    { host: 'localhost:4318', origin: 'http://localhost:4318' },
    { origin: 'http://localhost:5173', 'sec-fetch-site': 'same-origin' },
    bearer('left over from another service'),
  ])('this machine is let in: %j', async (headers) => {
    expect(await statusOf(server, 'GET /api/traces', headers)).toBe(200);
    expect(await statusOf(server, 'POST /v1/traces', headers, spans())).toBe(200);
  });

  test.each([
    { origin: 'https://foreign.example' },
    { origin: 'null' },
    { host: 'localhost:4318', origin: 'http://localhost:3000' },
    { 'sec-fetch-site': 'cross-site' },
    { 'sec-fetch-site': 'same-site' },
    { host: 'rebound.example:4318', 'sec-fetch-site': 'same-origin' },
    { host: 'localhost.foreign.example' },
    { host: '127.0.0.1.foreign.example' },
    { host: '0.0.0.0:4318' },
    { 'x-forwarded-for': '203.0.113.7' },
    { origin: 'https://proxied.example', 'sec-fetch-site': 'same-origin' },
  ])('a foreign page or a proxy can neither read nor write: %j', async (headers) => {
    const traceId = newId();
    expect(await statusOf(server, 'GET /api/traces', headers)).toBe(403);
    expect(await statusOf(server, 'POST /api/keys', headers, '{"name":"a","role":"admin"}')).toBe(403);
    expect(await statusOf(server, 'POST /v1/traces', headers, spans(traceId))).toBe(403);
    expect((await storedTrace(server, traceId)).spans).toEqual([]);
  });

  test('the first key closes the server, and revoking it does not open it again', async () => {
    expect(await server.client.whoAmI()).toEqual({ name: null, role: 'admin' });
    const { name } = await server.client.createKey({ body: { name: 'app', role: 'ingest' } });
    expect(await statusOf(server, 'GET /api/me')).toBe(401);
    await createClient(server.owner).revokeKey({ params: { name } });
    expect(await statusOf(server, 'GET /api/me')).toBe(401);
  });
});

describe('with keys', () => {
  const server = serverForSuite(() => ({ config: { targets: { qa: { module: join(ragProject(), 'app.ts') } } } }));
  const keys = {};
  beforeAll(async () => Object.assign(keys, await makeKeys(server)) && undefined);

  const HOLDERS = {
    ingest: ['ingest', 'admin'],
    read: ['read', 'review', 'admin'],
    review: ['review', 'admin'],
    admin: ['admin'],
  };
  const everyRoute = [
    ...Object.values(ROUTES),
    ...collectorRoutes({}).routes.map((route) => ({ ...route, role: 'ingest' })),
    { method: 'GET', path: '/api/openapi.json', role: 'read' },
  ];

  test.each(everyRoute)('$method $path needs $role', async ({ method, path, role }) => {
    // The unknown parameter stops an API call that is let in before it does anything.
    const call = `${method} ${path.replaceAll(':', '')}?unknown=1`;
    expect(await statusOf(server, call)).toBe(401);
    for (const [held, key] of Object.entries(keys)) {
      const answer = await statusOf(server, call, bearer(key));
      if (HOLDERS[role].includes(held)) expect([401, 403]).not.toContain(answer);
      else expect(answer).toBe(403);
    }
  });

  test('only the probes and the files of the dashboard are public', async () => {
    for (const path of ['/healthz', '/readyz', '/', '/traces']) expect(await statusOf(server, `GET ${path}`)).toBe(200);
    for (const call of ['HEAD /api/traces', 'GET /%61pi/traces', 'GET /x/../api/traces']) {
      expect(await statusOf(server, call)).toBe(401);
    }
  });

  test('a route that declares no role needs admin', async () => {
    const app = createApp(server.services).post('/api/new', (c) => c.text('ok'));
    const post = (key) => app.request('/api/new', { method: 'POST' }, { incoming: { headers: bearer(key) } });
    expect([(await post(keys.review)).status, (await post(keys.admin)).status]).toEqual([403, 200]);
  });

  test('gRPC needs ingest', async () => {
    const codes = [{}, bearer('wrong'), bearer(keys.read), bearer(keys.ingest)].map((sent) => grpcCode(server, sent));
    const { UNAUTHENTICATED, PERMISSION_DENIED, OK } = status;
    expect(await Promise.all(codes)).toEqual([UNAUTHENTICATED, UNAUTHENTICATED, PERMISSION_DENIED, OK]);
  });

  test('an exporter is refused in its own encoding, after it has sent its body', async () => {
    const headers = { 'content-type': 'application/x-protobuf' };
    const answer = await ask(server, 'POST /v1/traces', headers, Buffer.alloc(4 * 2 ** 20));
    expect(answer).toMatchObject({ status: 401, headers, body: expect.stringContaining('Authorization: Bearer') });
  });

  test("Langfuse's secret key and LangSmith's header serve for sending, and for nothing else", async () => {
    const basic = (key) => ({ authorization: `Basic ${btoa(`pk-any:${key}`)}` });
    expect(await statusOf(server, 'POST /api/public/otel/v1/traces', basic(keys.ingest), spans())).toBe(200);
    expect(await statusOf(server, 'POST /api/public/otel/v1/traces', basic('wrong'), spans())).toBe(401);
    expect(await statusOf(server, 'POST /otel/v1/traces', { 'x-api-key': keys.ingest }, spans())).toBe(200);
    expect(await statusOf(server, 'GET /api/traces', basic(keys.admin))).toBe(401);
  });

  test("Langfuse's media upload works without the key, but only for a while", async () => {
    const traceId = newId();
    const asked = JSON.stringify({ traceId, sha256Hash: btoa(newId()) });
    const { uploadUrl } = JSON.parse((await ask(server, 'POST /api/public/media', bearer(keys.ingest), asked)).body);
    const put = async (url) => (await fetch(url, { method: 'PUT', body: 'image' })).status;
    expect(await put(uploadUrl)).toBe(200);
    expect(await put(uploadUrl.replace(/_\d{13}_/, '_9999999999999_'))).toBe(401);
    const clock = vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 3_600_000);
    onTestFinished(() => clock.mockRestore());
    expect(await put(uploadUrl)).toBe(401);
  });

  test('a ticket can only send, cannot prolong itself, and ends with its key', async () => {
    const { key, name } = await makeKey(server, 'admin');
    const ticketOf = async (held) => (await createClient({ url: server.url, key: held }).createTicket()).key;
    const ticket = await ticketOf(key);
    expect(await ticketOf(ticket)).toBe(ticket);
    expect(await statusOf(server, 'GET /api/traces', bearer(ticket))).toBe(403);
    expect(await grpcCode(server, bearer(ticket))).toBe(status.OK);
    await createClient(server.owner).revokeKey({ params: { name } });
    expect(await grpcCode(server, bearer(ticket))).toBe(status.UNAUTHENTICATED);
  });

  test("a run's target can send its spans", async () => {
    const client = createClient(server.owner);
    const { id } = await client.startRun({ body: { target: 'qa', rows: ['When do you open?'], metrics: [] } });
    await expect.poll(() => client.getRun({ params: { id } })).toMatchObject({ status: 'finished', warnings: [] });
    const [{ evalCase }] = (await client.listRunRows({ params: { id } })).rows;
    expect((await storedTrace(server, evalCase.traceIds[0])).spans).not.toEqual([]);
  });

  test('Genkit, which sets no header, gives an ingest key in the address', async () => {
    const post = (key) => statusOf(server, `POST /key/${key}/api/traces`, {}, '{"spans":{}}');
    expect([await post(keys.ingest), await post('wrong'), await post(keys.admin)]).toEqual([200, 401, 403]);
    expect((await ask(server, `GET /key/${keys.admin}/api/keys`)).headers['content-type']).toMatch('text/html');
  });
});

describeEngines('keys and sign-ins', (engine) => {
  const server = serverForSuite(() => ({ engine }));
  const signIn = async (key, headers) => {
    const [set] = (await ask(server, 'POST /api/sign-in', { ...bearer(key), ...headers })).headers['set-cookie'];
    return { set, cookie: set.split(';')[0] };
  };

  test('a name belongs to one key in use', async () => {
    const owner = createClient(server.owner);
    const { key } = await makeKey(server, 'read', 'Zoë');
    await expect(makeKey(server, 'admin', 'Zoë')).rejects.toMatchObject({ status: 409 });
    await owner.revokeKey({ params: { name: 'Zoë' } });
    await expect(owner.revokeKey({ params: { name: 'Zoë' } })).rejects.toMatchObject({ status: 404 });
    await makeKey(server, 'admin', 'Zoë');
    expect(await statusOf(server, 'GET /api/me', bearer(key))).toBe(401);
    expect((await owner.listKeys()).keys).toMatchObject([
      { name: 'Zoë', role: 'read', hint: key.slice(0, 8), revokedAt: expect.any(String) },
      { name: 'Zoë', role: 'admin', revokedAt: null },
    ]);
  });

  test('neither a key nor a cookie is stored', async () => {
    const { key } = await makeKey(server, 'read');
    const { cookie } = await signIn(key);
    const stored = JSON.stringify(
      (await sql`select k::text, s::text from api_keys k, sign_ins s`.execute(server.db)).rows,
    );
    expect(stored).toContain(key.slice(0, 8));
    for (const secret of [key.slice(4), cookie.split('=')[1]]) expect(stored).not.toContain(secret);
  });

  test("the cookie has its key's role, on the dashboard's own pages only", async () => {
    const { key, name } = await makeKey(server, 'review');
    const { set, cookie } = await signIn(key);
    expect(set).toMatch(/; HttpOnly; SameSite=Strict$/);
    expect((await signIn(key, { origin: 'https://proxied.example' })).set).toMatch('; Secure');
    const me = await ask(server, 'GET /api/me', { cookie, origin: server.url, authorization: 'Basic cHJveHk6cHc=' });
    expect(JSON.parse(me.body)).toEqual({ name, role: 'review' });
    expect(await statusOf(server, 'GET /api/keys', { cookie })).toBe(403);
    expect(await statusOf(server, 'POST /api/sign-in', { cookie })).toBe(401);
    expect(await statusOf(server, 'POST /api/sign-out', { cookie, origin: 'http://localhost:3000' })).toBe(403);
    expect(await statusOf(server, 'GET /api/traces', { cookie, 'sec-fetch-site': 'same-site' })).toBe(403);
    const proxied = { cookie, origin: 'https://proxied.example', 'sec-fetch-site': 'same-origin' };
    expect(await statusOf(server, 'GET /api/me', proxied)).toBe(200);
  });

  test.each([
    ['signing out', ({ cookie }) => ask(server, 'POST /api/sign-out', { cookie })],
    ['revoking its key', ({ name }) => createClient(server.owner).revokeKey({ params: { name } })],
    ['time', () => sql`update sign_ins set expires_at = now()`.execute(server.db)],
  ])('a sign-in is ended by %s', async (_, end) => {
    const { key, name } = await makeKey(server, 'read');
    const { cookie } = await signIn(key);
    expect(await statusOf(server, 'GET /api/me', { cookie })).toBe(200);
    await end({ cookie, name });
    expect(await statusOf(server, 'GET /api/me', { cookie })).toBe(401);
  });
});

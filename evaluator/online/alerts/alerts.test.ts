import { createHmac } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { sql } from 'kysely';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { describeEngines } from '../../../testing/databases.ts';
import { serverForSuite } from '../../../testing/server.ts';
import { flowSpans, newId } from '../../../testing/spans.ts';

const MINUTE = 60_000;

describeEngines('alerts', (engine) => {
  const received = [];
  const failures = [];
  const receiver = createServer(async (request, response) => {
    const raw = await text(request);
    const status = failures.shift() ?? 200;
    received.push({ path: request.url, headers: request.headers, raw, body: JSON.parse(raw), status });
    response.writeHead(status).end();
  });
  beforeAll(async () => void (await once(receiver.listen(0, '127.0.0.1'), 'listening')));
  afterAll(() => receiver.close().closeAllConnections());
  const server = serverForSuite(() => {
    const url = `http://127.0.0.1:${receiver.address().port}`;
    const webhooks = { ops: { url: `${url}/ops`, secret: 'hush' }, chat: { url: `${url}/chat`, format: 'slack' } };
    return { engine, config: { webhooks, publicUrl: 'https://grade.example/' } };
  });

  /** `count` traces from `minutesAgo`, of which `failed` are errors. */
  const traffic = (flow, count, failed, minutesAgo, attributes) =>
    Array.from({ length: count }, (_, i) =>
      flowSpans({ flow, error: i < failed, startMs: Date.now() - minutesAgo * MINUTE, attributes }),
    ).flat();
  const create = async (alert) =>
    (await server.client.createAlert({ body: { name: newId(4), metric: 'responded', webhook: 'ops', ...alert } })).name;
  const messagesOf = (name) => received.filter(({ raw }) => raw.includes(name));

  test('announces a drop once, signed and retried, names its slice, and resolves', async () => {
    const service = { 'service.name': newId(4) };
    const tenant = (name) => ({ 'tracegrade.metadata.tenant': name });
    await server.settle(
      [...traffic('qa', 300, 30, 600, tenant('acme')), ...traffic('qa', 300, 30, 600, tenant('zeta'))],
      service,
    );
    await server.settle(
      [...traffic('qa', 100, 60, 20, tenant('acme')), ...traffic('qa', 100, 11, 20, tenant('zeta'))],
      service,
    );
    failures.push(503);
    const name = await create({ filter: { service: service['service.name'] }, by: 'metadata.tenant', drop: 'period' });
    await expect.poll(() => messagesOf(name).map(({ status }) => status)).toEqual([503, 200]);

    const [first, { headers, raw, body }] = messagesOf(name);
    expect(headers['webhook-id']).toBe(first.headers['webhook-id']);
    const signed = `${headers['webhook-id']}.${headers['webhook-timestamp']}.${raw}`;
    expect(headers['webhook-signature']).toBe(`v1,${createHmac('sha256', 'hush').update(signed).digest('base64')}`);
    expect(body).toMatchObject({
      type: 'alert.firing',
      slice: { 'metadata.tenant': 'acme' },
      observed: { mean: 0.4, count: 100 },
      baseline: { mean: 0.9, count: 300 },
    });
    expect(body.links.worstTraces[0]).toBe(`https://grade.example/traces/${body.worstTraces[0]}`);
    expect(await server.trace(body.worstTraces[0])).toMatchObject({ error: true, metadata: { tenant: 'acme' } });
    expect((await server.client.getStats({ filter: body.filter })).traces).toBe(100);

    await server.settle(traffic('qa', 300, 10, 0, tenant('acme')), service);
    await expect
      .poll(() => messagesOf(name).map(({ body }) => body.type))
      .toEqual(['alert.firing', 'alert.firing', 'alert.resolved']);
    const { incidents } = await server.client.listAlerts();
    expect(incidents.filter(({ alert }) => alert === name)).toMatchObject([{ resolvedMs: expect.any(Number) }]);
  });

  test('compares a release with the one before it, and resolves when a better one comes', async () => {
    const service = newId(4);
    const release = (version, spans) => server.settle(spans, { 'service.name': service, 'service.version': version });
    await release('9.0', [...traffic('qa', 200, 10, 300), ...traffic('faq', 200, 10, 300)]);
    await release('10.0', [...traffic('qa', 100, 40, 200), ...traffic('faq', 100, 6, 200)]);
    const name = await create({ filter: { service }, by: 'flow', drop: 'version' });
    await expect
      .poll(() => messagesOf(name))
      .toMatchObject([{ body: { slice: { service, flow: 'qa', version: '10.0' } } }]);
    expect(messagesOf(name)[0].body.message).toMatch(/is 60.0% .* against 95.0% .* in version 9.0/);

    const { problems, worstTraces, busiestOnly } = await server.client.getAttention({ filter: { service } });
    expect(busiestOnly).toBeNull();
    expect(problems.filter(({ metric }) => metric === 'responded')).toMatchObject([
      { kind: 'version', slice: { flow: 'qa' } },
    ]);
    expect(worstTraces.map(({ error }) => error)).toEqual([true, true, true, true, true]);
    const { releases } = await server.client.listReleases({ filter: { service } });
    expect(releases.map(({ version }) => version)).toEqual(['9.0', '10.0']);

    await release('10.1', traffic('qa', 20, 1, 100));
    await expect.poll(() => messagesOf(name).map(({ body }) => body.type)).toEqual(['alert.firing', 'alert.resolved']);
  });

  test('a failing flow needs attention among hundreds of quiet ones', async () => {
    const service = newId(4);
    const quiet = Array.from({ length: 250 }, (_, at) => traffic(`quiet-${at}`, 1, 0, 100)).flat();
    await server.settle([...quiet, ...traffic('qa', 100, 50, 100)], { 'service.name': service });
    const { problems, busiestOnly } = await server.client.getAttention({ filter: { service } });
    expect(busiestOnly).toBe(200);
    expect(problems.filter(({ metric }) => metric === 'responded')).toMatchObject([
      { kind: 'peers', slice: { flow: 'qa' }, observed: { count: 100 }, baseline: { count: 199 } },
    ]);
  });

  const incidentsOf = async (name) =>
    (await server.client.listAlerts()).incidents.filter(({ alert }) => alert === name);
  const openOf = async (name) => (await incidentsOf(name)).filter(({ resolvedMs }) => resolvedMs === null);
  /** Alerts are checked in the order of their names, so when a later one has fired, the others have been checked. */
  const checked = async () => {
    for (const round of [1, 2]) {
      const name = await create({ name: `z${round}${newId(4)}`, threshold: { above: -1 }, webhook: undefined });
      await expect.poll(() => openOf(name)).toHaveLength(1);
      await server.client.deleteAlert({ params: { name } });
    }
  };

  test('does not announce a bad release again once it has resolved', async () => {
    const service = newId(4);
    const release = (version, spans) => server.settle(spans, { 'service.name': service, 'service.version': version });
    await release('1', traffic('qa', 200, 10, 300));
    await release('2', traffic('qa', 100, 40, 200));
    const name = await create({ filter: { service }, drop: 'version' });
    await expect.poll(() => openOf(name)).toHaveLength(1);
    await sql`update incidents set resolved_at = now() where alert = ${name}`.execute(server.db);
    await checked();
    expect(await incidentsOf(name)).toHaveLength(1);
  });

  test('keeps a latency alert open while the figure hovers at its threshold', async () => {
    const flow = newId(4);
    await server.settle([...flowSpans({ flow, durationMs: 1000 }), ...flowSpans({ flow, durationMs: 1000 })]);
    const alert = (above) => ({ filter: { flow }, metric: 'latency_p95_ms', threshold: { above } });
    const name = await create(alert(990));
    const change = (above) => server.client.replaceAlert({ params: { name }, body: { name, ...alert(above) } });
    await expect.poll(() => openOf(name)).toHaveLength(1);
    await change(1010);
    await checked();
    expect(await openOf(name)).toHaveLength(1);
    await change(1200);
    await expect.poll(() => openOf(name)).toEqual([]);
  });

  test('resolves the incidents of an alert that has changed its kind or is gone', async () => {
    const flow = newId(4);
    await server.settle(traffic(flow, 20, 20, 5));
    const alert = { filter: { flow }, metric: 'responded' };
    const [name, gone] = await Promise.all([1, 2].map(() => create({ ...alert, threshold: { below: 0.9 } })));
    await expect.poll(async () => [...(await openOf(name)), ...(await openOf(gone))]).toHaveLength(2);
    await server.client.replaceAlert({ params: { name }, body: { name, ...alert, drop: 'period' } });
    await sql`delete from alerts where name = ${gone}`.execute(server.db);
    await expect.poll(async () => [...(await openOf(name)), ...(await openOf(gone))]).toEqual([]);
  });

  test("fires on a threshold only when it is sure, and keeps a flow's name as text in Slack", async () => {
    const service = newId(4);
    await server.settle([...traffic('<!channel>', 40, 20, 5), ...traffic('few', 3, 1, 5)], { 'service.name': service });
    const name = await create({
      filter: { service },
      by: 'flow',
      threshold: { below: 0.9, of: 'passRate' },
      webhook: 'chat',
    });
    const errors = await create({ filter: { service }, metric: 'error_rate', threshold: { above: 0.2 } });
    await expect.poll(() => [messagesOf(name).length, messagesOf(errors).length]).toEqual([1, 1]);
    expect(Object.keys(messagesOf(name)[0].body)).toEqual(['text']);
    expect(messagesOf(name)[0].body.text).toContain('flow &lt;!channel&gt; is 50.0%');
    expect(messagesOf(name)[0].body.text).not.toContain('<!');
  });

  test.each([
    [{ drop: 'period', webhook: 'http://127.0.0.1:1/' }, /not in the config's webhooks \(it has: ops, chat\)/],
    [{ drop: 'period', metric: 'respnded' }, /Did you mean "responded"/],
    [{}, /needs one of threshold and drop/],
  ])('refuses %j', (alert, message) => expect(create(alert)).rejects.toThrow(message));
});

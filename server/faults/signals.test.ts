import { once } from 'node:events';
import { request } from 'node:http';
import { expect, test } from 'vitest';
import { describeEngines, POSTGRES_URL } from '../../testing/databases.ts';
import {
  databaseForTest,
  expectNothingLost,
  loadForTest,
  PATIENT,
  serveForTest,
  someSettled,
} from '../../testing/faults.ts';
import { flowSpans, otlpJson } from '../../testing/spans.ts';

test.skipIf(!POSTGRES_URL)('SIGKILL of each role, as a process of its own, loses nothing', PATIENT, async () => {
  const { flags } = await databaseForTest('postgres');
  const roles = ['collector', 'evaluator', 'api'];
  const running = {};
  const start = async (role) => Object.assign(running, { [role]: await serveForTest([...flags, '--roles', role]) });
  await Promise.all(roles.map(start));
  const load = loadForTest(running.collector);
  for (const role of roles) {
    await someSettled(running.api);
    if (role === 'collector') load.url = undefined;
    await running[role].kill('SIGKILL');
    await load.progress();
    await start(role);
    load.url = running.collector.url;
  }
  await expectNothingLost(load, running.api);
});

test('SIGKILL of an embedded server loses nothing', PATIENT, async () => {
  const { flags } = await databaseForTest('embedded');
  let server = await serveForTest(flags);
  const load = loadForTest(server);
  for (const moment of [() => load.progress(), () => someSettled(server), () => load.progress(1)]) {
    await moment();
    load.url = undefined;
    await server.kill('SIGKILL');
    server = await serveForTest(flags);
    load.url = server.url;
  }
  await expectNothingLost(load, server);
});

describeEngines('SIGTERM', (engine) => {
  test('answers the request under way, exits with 0 and loses nothing', PATIENT, async () => {
    const { flags } = await databaseForTest(engine);
    const server = await serveForTest(flags);
    const load = loadForTest(server);
    await someSettled(server);
    const headers = { 'content-type': 'application/json', expect: '100-continue' };
    const underWay = request(`${server.url}/v1/traces`, { method: 'POST', headers });
    await once(underWay, 'continue');

    load.url = undefined;
    const ended = server.kill('SIGTERM');
    const spans = flowSpans();
    setTimeout(() => underWay.end(JSON.stringify(otlpJson(spans))), 500);
    const [response] = await once(underWay, 'response');
    expect(response.resume().statusCode).toBe(200);
    expect([await ended, server.output.stderr]).toEqual([0, '']);

    const next = await serveForTest(flags);
    load.url = next.url;
    await expectNothingLost(load, next, { also: spans });
  });
});

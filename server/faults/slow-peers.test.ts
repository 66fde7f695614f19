import { once } from 'node:events';
import { request } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { databaseForTest, expectNothingLost, loadForTest, PATIENT } from '../../testing/faults.ts';
import { judgeForSuite, statsOf } from '../../testing/online.ts';
import { startTestServer } from '../../testing/server.ts';

const judge = judgeForSuite();

test('a hung judge holds up neither other scores nor a stop, and its jobs are done later', PATIENT, async () => {
  const rules = [{ name: 'agents', filter: { flow: 'agent' }, metrics: ['safety'] }];
  const options = { database: await databaseForTest(), config: { judge: judge.config, rules } };
  judge.respond = () => 'silence';
  const server = await startTestServer(options);
  onTestFinished(server.stop);
  const load = loadForTest(server);
  await expect.poll(() => judge.server.calls.length).toBeGreaterThan(0);
  await load.progress();
  await expectNothingLost(load, server, { backlog: expect.any(Number) });
  await server.stop();

  judge.respond = undefined;
  const next = await startTestServer(options);
  onTestFinished(next.stop);
  await expectNothingLost(load, next);
  const { traces } = await next.client.getStats({ filter: { flow: 'agent' } });
  expect(await statsOf(next, {}, 'safety')).toMatchObject({ count: traces });
});

test('clients that stall in mid-request are told to retry, and hold up nobody', PATIENT, async () => {
  const server = await startTestServer();
  onTestFinished(server.stop);
  const headers = { 'content-type': 'application/x-protobuf', 'content-length': 2 ** 21 };
  // Together they hold more than the collector's memory budget.
  const stalled = Array.from({ length: 60 }, async () => {
    const call = request(`${server.url}/v1/traces`, { method: 'POST', headers });
    call.write(Buffer.alloc(2 ** 20));
    const [{ statusCode }] = await once(call, 'response');
    call.on('error', () => {}).destroy();
    return statusCode;
  });
  const load = loadForTest(server);
  expect(new Set(await Promise.all(stalled))).toEqual(new Set([503]));
  await load.progress();
  await expectNothingLost(load, server);
});

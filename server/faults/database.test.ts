import { describe, expect, onTestFinished, test } from 'vitest';
import { POSTGRES_URL } from '../../testing/databases.ts';
import {
  databaseForTest,
  expectNothingLost,
  expectUnavailable,
  loadForTest,
  PATIENT,
  serveForTest,
  someSettled,
  statusOf,
} from '../../testing/faults.ts';
import { POSTGRES_PROGRAMS, startOwnPostgres } from '../../testing/own-postgres.ts';
import { startProxy } from '../../testing/proxy.ts';
import { startTestServer } from '../../testing/server.ts';

test.skipIf(!POSTGRES_PROGRAMS)('a restart and a crash of Postgres lose nothing', PATIENT, async () => {
  const postgres = await startOwnPostgres();
  const server = await serveForTest(postgres.flags);
  const load = loadForTest(server);
  for (const fail of [postgres.stop, postgres.crash]) {
    await someSettled(server);
    await fail();
    await expectUnavailable(server);
    expect(await statusOf(server, '/api/status')).toBe(503);
    await postgres.start();
    await load.progress();
  }
  await expectNothingLost(load, server);
  expect(server.output.stderr).toContain('storing traces again');
});

describe.skipIf(!POSTGRES_URL)('connections to Postgres', PATIENT, () => {
  async function behindProxy() {
    const proxy = await startProxy((await databaseForTest('postgres')).options.databaseUrl);
    const database = { options: { databaseUrl: proxy.url } };
    const server = await startTestServer({ database, times: { statementMs: 3000 } });
    onTestFinished(server.stop);
    const load = loadForTest(server);
    await someSettled(server);
    return { proxy, server, load };
  }

  test('that are cut lose nothing', async () => {
    const { proxy, server, load } = await behindProxy();
    proxy.cut();
    await expectUnavailable(server);
    proxy.mend();
    await load.progress();
    await expectNothingLost(load, server);
  });

  test('that die silently, one with a lane locked, are replaced and lose nothing', async () => {
    const { proxy, server, load } = await behindProxy();
    await proxy.silenceAfter('update lanes set traces');
    await load.progress();
    await expectNothingLost(load, server);
    await expect.poll(() => statusOf(server, '/readyz')).toBe(200);
  });
});

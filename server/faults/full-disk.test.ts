import { describe, expect, test } from 'vitest';
import {
  expectNothingLost,
  expectUnavailable,
  loadForTest,
  PATIENT,
  serveForTest,
  someSettled,
  statusOf,
} from '../../testing/faults.ts';
import { POSTGRES_PROGRAMS, startOwnPostgres } from '../../testing/own-postgres.ts';
import { CAN_MOUNT, mountSmallDisk } from '../../testing/small-disk.ts';
import { flowSpans, newId } from '../../testing/spans.ts';

describe.skipIf(!CAN_MOUNT)('a full disk gives 503, loses nothing and is recovered from', PATIENT, () => {
  test('on the embedded database', async () => {
    const disk = await mountSmallDisk(300);
    const server = await serveForTest(['--data', disk.folder], { wrapper: disk.wrapper });
    const load = loadForTest(server);
    await someSettled(server);

    // With little room left, only ingest stops.
    disk.fill(60);
    await expectUnavailable(server);
    await expect.poll(() => server.output.stderr).toContain('the disk is full');
    expect(await statusOf(server, '/api/traces')).toBe(200);
    disk.makeRoom();
    await load.progress();

    // With none, the database crashes as soon as its log needs another block. The log's first file has all its blocks
    // already, so a large trace uses that up, and a first dataset gives its table a page for the others.
    const large = flowSpans({ attributes: { padding: newId(9 * 2 ** 20) } });
    await server.send(large);
    const write = () => server.client.createDataset({ body: { name: `d${Date.now()}` } });
    await write();
    disk.fill();
    await expect
      .poll(async () => {
        await write().catch(() => {});
        return statusOf(server, '/api/status');
      })
      .toBe(503);
    await expectUnavailable(server);
    disk.makeRoom();
    await expectNothingLost(load, server, { also: large });
    expect(await server.kill()).toBe(0);
  });

  test.skipIf(!POSTGRES_PROGRAMS)('on Postgres', async () => {
    const disk = await mountSmallDisk(200);
    const postgres = await startOwnPostgres(disk);
    const server = await serveForTest(postgres.flags);
    const load = loadForTest(server);
    await someSettled(server);
    disk.fill();
    await expect.poll(() => server.output.stderr).toContain('cannot store traces; senders are told to retry');
    disk.makeRoom();
    await load.progress();
    await expectNothingLost(load, server);
  });
});

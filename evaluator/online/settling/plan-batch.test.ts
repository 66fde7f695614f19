import { expect, test } from 'vitest';
import { appendFragments } from '../../../store/queue/fragments.ts';
import { laneOf } from '../../../store/queue/lanes.ts';
import { serverForSuite } from '../../../testing/server.ts';
import { TIMING } from '../timing.ts';
import { planBatch } from './plan-batch.ts';

const server = serverForSuite(() => ({ roles: ['api'] }));

test('a batch of large traces is cut short, and the rest are due at once', async () => {
  const ids = Array.from({ length: 400 }, (_, at) => (at + 1).toString(16).padStart(32, '0'));
  const traceIds = ids.filter((id) => laneOf(id) === 0).slice(0, 10);
  const body = Buffer.alloc(10 * 2 ** 20);
  for (const traceId of traceIds) await appendFragments(server.db, [{ traceId, signal: 'traces', hasTop: true, body }]);
  const { ready, waiting } = await planBatch(server.db, 0, { ...TIMING, quietMs: 0 });
  expect([ready.length, waiting.length]).toEqual([7, 3]);
  expect([...ready, ...waiting].map(({ traceId }) => traceId).sort()).toEqual(traceIds);
  for (const { dueAt } of waiting) expect(dueAt.getTime()).toBeLessThanOrEqual(Date.now());
});

import { expect, test } from 'vitest';
import { describeEngines } from '../../testing/databases.ts';
import { serverForSuite } from '../../testing/server.ts';
import { flowSpans } from '../../testing/spans.ts';
import { cancelTask, getTask, startTask } from './tasks.ts';

describeEngines('tasks', (engine) => {
  const server = serverForSuite(() => ({ engine }));
  const runs = Array.from({ length: 30 }, (_, index) => flowSpans({ flow: index < 25 ? 'many' : 'few' }));
  const revisions = () => Promise.all(runs.map(async ([{ traceId }]) => (await server.trace(traceId)).revision));
  // While the lanes are held, nothing is worked off.
  const holdLanes = (until) => server.db.updateTable('lanes').set({ leased_until: until }).execute();

  test('each matching trace is derived again once, across pages', async () => {
    await server.settle(runs.flat());
    const { id, total } = await startTask(server.db, { kind: 'test', filter: { flow: 'many' }, pageSize: 5 });
    await server.idle();
    expect(total).toBe(25);
    expect(await getTask(server.db, id)).toMatchObject({ status: 'done', done: 25, filter: { flow: 'many' } });
    expect(await revisions()).toEqual([...Array(25).fill(2), ...Array(5).fill(1)]);
    expect((await server.client.getStatus()).traces).toBe(30);
    await cancelTask(server.db, id);
    expect((await getTask(server.db, id)).status).toBe('done');
  });

  test("cancelling drops a task's own work only", async () => {
    await holdLanes(new Date(Date.now() + 600_000));
    const task = await server.client.reprocessTraces({ body: {} });
    await server.client.reprocessTraces({ body: { filter: { flow: 'few' } } });
    expect(task).toMatchObject({ status: 'running', total: 30, done: 0 });
    expect(await server.client.cancelTask({ params: task })).toMatchObject({ status: 'cancelled', done: 0 });
    await holdLanes(new Date(0));
    await server.idle();
    expect(await revisions()).toEqual(Array(30).fill(2));
  });

  test('an unknown task is not found', async () => {
    await expect(server.client.getTask({ params: { id: '0'.repeat(32) } })).rejects.toMatchObject({ status: 404 });
  });
});

import { randomUUID } from 'node:crypto';
import { sql } from 'kysely';
import { expect, it } from 'vitest';
import { readUpload } from '../../evaluator/datasets/read.ts';
import { describeEngines } from '../../testing/databases.ts';
import { serverForSuite } from '../../testing/server.ts';
import { flowSpans, newId } from '../../testing/spans.ts';

const lines = (rows) => rows.map((row) => `${JSON.stringify(row)}\n`).join('');
const numbered = (count, from = 0) => Array.from({ length: count }, (_, n) => ({ id: `${from + n}`, input: from + n }));

describeEngines('stored datasets', (engine) => {
  const server = serverForSuite(() => ({ engine }));
  const dataset = (name = randomUUID()) => {
    const params = { name };
    const { client } = server;
    return {
      params,
      create: (body) => client.createDataset({ body: { name, ...body } }),
      add: (...examples) => client.addExamples({ params, body: { examples } }),
      upload: (body, query) => client.uploadDataset({ params, query, body }),
      list: async (query) => (await client.listExamples({ params, query })).examples,
      rows: async (version) =>
        (await client.listExamples({ params, query: { version } })).examples.map((e) => [e.input, e.reference]),
    };
  };
  const storedRows = async () => (await sql`select count(*) from examples`.execute(server.db)).rows[0].count;

  it('makes a version of each change, keeps the old ones, and stores an example once', async () => {
    const { params, create, add, rows } = dataset('FAQ für 2027');
    const before = await storedRows();
    expect(await create()).toMatchObject({ type: 'flow', version: 0, size: 0, target: null });
    await expect(create()).rejects.toMatchObject({ status: 409 });
    const { ids } = await add({ input: 'a' }, { id: 'x/y', input: { q: 1 }, reference: 0 }, 'a');
    const update = (id, body) => server.client.updateExample({ params: { ...params, id }, body });
    expect(await update('x/y', { input: { q: 2 } })).toMatchObject({ version: 2, changed: 1, size: 3 });
    expect(await update('x/y', { input: { q: 2 } })).toMatchObject({ version: 2, changed: 0 });
    await server.client.deleteExample({ params: { ...params, id: ids[0] } });
    await update('x/y', { reference: null });
    await expect(update(ids[0], {})).rejects.toMatchObject({ status: 404 });

    const a = ['a', undefined];
    expect(await rows(1)).toEqual([a, [{ q: 1 }, 0], a]);
    expect(await rows(2)).toEqual([a, [{ q: 2 }, 0], a]);
    expect(await rows()).toEqual([[{ q: 2 }, undefined], a]);
    await expect(rows(9)).rejects.toThrow('has no version 9; its newest is 4');
    const { versions } = await server.client.listDatasetVersions({ params });
    expect(versions.map(({ size }) => size)).toEqual([2, 2, 3, 3]);
    expect((await storedRows()) - before).toBe(5);
    await server.client.deleteDataset({ params });
    expect(await storedRows()).toBe(before);
  });

  it('takes all of an upload or none, and shows none of it meanwhile', async () => {
    const { params, upload, list } = dataset();
    await expect(upload('{"input": 1}\n{oops')).rejects.toThrow('line 2');
    await expect(list()).rejects.toMatchObject({ status: 404 });
    await upload('id,prompt\n1,old\n');
    const before = await storedRows();

    const { readable, writable } = new TransformStream();
    const sent = writable.getWriter();
    const uploading = upload(readable).catch((error) => error);
    await sent.write(Buffer.from(lines(numbered(6000))));
    await expect.poll(storedRows).toBeGreaterThan(before);
    expect(await list()).toMatchObject([{ id: '1', input: 'old' }]);
    await sent.write(Buffer.from('{oops'));
    await sent.close();
    expect((await uploading).message).toContain('line 6001');
    expect(await storedRows()).toBe(before);

    await upload(lines(numbered(1, 5)));
    expect((await list()).map(({ input }) => input)).toEqual(['old', 5]);
    expect(await upload(lines(numbered(2, 4)), { replace: true })).toMatchObject({ size: 2, removed: 2, added: 2 });
    expect((await list()).map(({ input }) => input)).toEqual([4, 5]);
    expect((await list({ version: 2 })).map(({ input }) => input)).toEqual(['old', 5]);
    expect(await server.client.getDataset({ params })).toMatchObject({ version: 3, size: 2 });
  });

  it('discards what a writer that died had written', async () => {
    const { params, upload, add, rows } = dataset();
    await upload(lines(numbered(1)));
    await add({ id: '0', input: 'lost' }, 'lost too');
    await sql`
      with dead as (update datasets set version = 1, writer = gen_random_uuid() where name = ${params.name} returning id)
      delete from dataset_versions where version = 2 and dataset = (select id from dead)`.execute(server.db);
    await add('kept');
    expect((await rows()).map(([input]) => input)).toEqual([0, 'kept']);
  });

  it('gives each of several writers at once its own version', async () => {
    const { create, add, list } = dataset();
    await create();
    const changes = await Promise.all(numbered(6).map((row) => add(row)));
    expect(changes.map(({ version }) => version).sort()).toEqual([1, 2, 3, 4, 5, 6]);
    expect(await list()).toHaveLength(6);
  });

  it('downloads in pages, in any format', async () => {
    const { params, upload } = dataset();
    const rows = [...numbered(1500), ...['a', 'b', 'c'].map((id) => ({ id, input: id.repeat(2_500_000) }))];
    await upload(lines(rows));
    expect(await server.client.listExamples({ params, query: { cursor: 1500 } })).toMatchObject({ cursor: 1501 });
    for (const format of ['genkit', 'csv']) {
      const { body } = await server.client.downloadDataset({ params, query: { format } });
      const read = [];
      for await (const { id, input } of readUpload({ bytes: body })) read.push({ id, input });
      expect(read).toEqual(rows);
    }
    await expect(server.client.downloadDataset({ params, query: { format: 'xls' } })).rejects.toThrow('The formats');
  });

  it('refuses what a model cannot be asked', async () => {
    const { create, add } = dataset();
    await create({ type: 'model' });
    await add('Hi', { input: { messages: [{ role: 'user', content: [{ text: 'Hi' }] }] } });
    await expect(add('Hi', { input: { count: 1 } })).rejects.toMatchObject({
      details: { invalid: 1, problems: [{ row: 2, field: 'input', path: '(root)' }] },
    });
  });

  it('copies traces by id or by filter, and keeps a reference that was written', async () => {
    const { params, create, list } = dataset();
    await create();
    const [flow, traceId] = [newId(), newId()];
    await server.settle([
      ...flowSpans({ flow, traceId, documents: ['Open at nine.'] }),
      ...flowSpans({ flow, prompt: 'Why?' }),
    ]);
    const addTraces = (body) => server.client.addTraces({ params, body });
    await expect(addTraces({ traceIds: [traceId, newId()] })).rejects.toThrow('there is no settled trace');
    await addTraces({ traceIds: [traceId, traceId], reference: 'At nine.' });
    expect(await addTraces({ filter: { flow } })).toMatchObject({ version: 2, size: 2, added: 1, changed: 0 });
    expect(await list()).toMatchObject([
      { id: traceId, reference: 'At nine.', evalCase: { context: [{ text: 'Open at nine.' }], traceIds: [traceId] } },
      { input: 'Why?' },
    ]);
  });

  it("gives a trace its session's earlier turns, so that it can be replayed", async () => {
    const { params, create, list } = dataset();
    await create();
    const [flow, startMs] = [newId(), Date.now() - 100_000];
    const attributes = { 'session.id': flow };
    const turn = (n) => flowSpans({ flow, prompt: `q${n}`, response: `a${n}`, startMs: startMs + n, attributes });
    await server.settle([0, 1, 2].flatMap(turn));
    await server.client.addTraces({ params, body: { filter: { flow }, limit: 2 } });
    await server.client.updateExample({ params: { ...params, id: (await list())[0].id }, body: { input: 'reworded' } });
    const said = ({ input, evalCase }) =>
      [...evalCase.conversation_history.map(({ parts }) => parts[0].text), input].join();
    expect((await list()).map(said)).toEqual(['q0,a0,q1,a1,reworded', 'q0,a0,q1']);
  });

  it('extracts newest first, or a repeatable sample, with the errors of failed runs', async () => {
    const flow = newId();
    const startMs = Date.now() - 100_000;
    const spansOf = (_, n) => flowSpans({ flow, prompt: `q${n}`, startMs: startMs + n, error: n === 59 });
    await server.settle(Array.from({ length: 60 }, spansOf).flat());
    const extract = (query) => server.client.extractTraces({ filter: { flow }, query });
    const inputs = async (query) => (await (await extract(query)).json()).map(({ input }) => input);
    expect(await inputs()).toEqual(Array.from({ length: 60 }, (_, n) => `q${59 - n}`));
    const newest = await extract({ limit: 1 });
    expect(newest.headers.get('x-matching-traces')).toBe('60');
    expect(await newest.json()).toMatchObject([{ input: 'q59', error: 'The model is overloaded.' }]);
    const sample = await inputs({ limit: 10, seed: 'a' });
    expect(new Set(sample).size).toBe(10);
    expect(await inputs({ limit: 10, seed: 'a' })).toEqual(sample);
    expect(await inputs({ limit: 10, seed: 'b' })).not.toEqual(sample);
  });
});

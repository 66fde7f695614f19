import { setImmediate as tick } from 'node:timers/promises';
import { trace } from '@opentelemetry/api';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { traceEachTest } from '../testing/otlp-sink.ts';
import {
  agent,
  currentTraceId,
  flow,
  model,
  retriever,
  runContext,
  setupTracing,
  step,
  targetOf,
  tool,
  withScope,
} from './index.ts';

const exported = traceEachTest();

test('a RAG flow becomes one trace, in order, with GenAI attributes', async () => {
  const search = retriever('handbook', async (_query) => ['plain', { id: 'b', pageContent: 'paged', score: 0.5 }]);
  const count = step('count', (documents, extra) => documents.length + extra);
  const lookUp = tool({ name: 'lookUp', description: 'Finds' }, async ({ id }) => ({ id }));
  const chat = model('openai/gpt-4o', async (_prompt) => '42');
  const answer = flow('answer', async (question) => {
    count(await search(question), 1);
    await lookUp({ id: 7 }, { toolCallId: 'c1', messages: [] });
    return chat(question);
  });
  expect(await answer('why?')).toBe('42');

  const [root, ...children] = await exported();
  expect(root.attributes).toEqual({
    'gen_ai.operation.name': 'invoke_workflow',
    'gen_ai.workflow.name': 'answer',
    'tracegrade.input': '"why?"',
    'tracegrade.output': '"42"',
  });
  expect(children.map(({ name, parentSpanId }) => [name, parentSpanId])).toEqual(
    ['retrieval handbook', 'count', 'execute_tool lookUp', 'chat gpt-4o'].map((name) => [name, root.spanId]),
  );
  expect(children.map((span) => span.attributes)).toMatchObject([
    {
      'gen_ai.retrieval.query.text': 'why?',
      'gen_ai.retrieval.documents': '[{"content":"plain"},{"id":"b","score":0.5,"content":"paged"}]',
    },
    { 'tracegrade.kind': 'step', 'tracegrade.output': '3' },
    { 'gen_ai.tool.call.id': 'c1', 'gen_ai.tool.call.arguments': '{"id":7}', 'gen_ai.tool.call.result': '{"id":7}' },
    { 'gen_ai.provider.name': 'openai', 'gen_ai.request.model': 'gpt-4o' },
  ]);
});

test('a synchronous function keeps its result, name, length and this', () => {
  const counter = {
    base: 1,
    add: step('add', function add(a, b) {
      return this.base + a + b;
    }),
  };
  expect([counter.add(2, 3), counter.add.name, counter.add.length]).toEqual([6, 'add', 2]);
});

test('concurrent runs keep their own parents and scopes', async () => {
  const inner = step('inner', (id) => id);
  const outer = flow('outer', (id) => tick().then(() => inner(id)));
  await Promise.all(['a', 'b', 'c'].map((id) => withScope({ userId: id }, () => outer(id))));
  const spans = await exported();
  expect(new Set(spans.map((span) => span.traceId)).size).toBe(3);
  for (const { attributes } of spans) expect(attributes['tracegrade.input']).toBe(`"${attributes['user.id']}"`);
});

test.each([
  [new RangeError('too far'), 'too far'],
  ['text', 'text'],
  [Object.assign(Object.create(null), { status: 500 }), '{"status":500}'],
  [undefined, 'undefined'],
])('records and rethrows %o', async (thrown, message) => {
  const fail = () => {
    throw thrown;
  };
  await expect(step('async', async () => fail())()).rejects.toBe(thrown);
  await expect(Promise.resolve().then(retriever('sync', fail))).rejects.toBe(thrown);
  const failure = { status: 'error', statusMessage: message, events: [{ name: 'exception' }] };
  const spans = await exported();
  expect(spans).toMatchObject([failure, failure]);
  expect(spans[1].attributes).not.toHaveProperty(['gen_ai.retrieval.documents']);
});

test("an SDK's promise keeps its methods, and a lazy query runs once, when awaited", async () => {
  class ApiPromise extends Promise {
    withResponse = () => 'kept';
  }
  const promise = step('sdk', () => ApiPromise.resolve(1))();
  expect([promise.withResponse(), await promise]).toEqual(['kept', 1]);

  let runs = 0;
  // biome-ignore lint/suspicious/noThenProperty: this stands for a query builder
  const query = step('query', () => ({ then: (resolve) => resolve(++runs) }))();
  await tick();
  expect([runs, await query, runs]).toEqual([0, 1, 1]);
  expect((await exported()).map((span) => span.attributes['tracegrade.output'])).toEqual(['1', '1']);
});

test("an SDK's response body is read only if the app awaits it", async () => {
  const request = step('request', () => {
    const response = new Response('"body"');
    return {
      parse: () => response.json(),
      asResponse: async () => response,
      // biome-ignore lint/suspicious/noThenProperty: this stands for OpenAI's APIPromise
      then(...handlers) {
        return this.parse().then(...handlers);
      },
    };
  });
  expect([await request(), (await request().asResponse()).bodyUsed]).toEqual(['body', false]);
  expect((await exported()).map((span) => span.attributes['tracegrade.output'])).toEqual(['"body"', undefined]);
});

test('schemas parse the input and check the output', async () => {
  const input = z.object({ size: z.number().default(3) });
  const sized = flow({ name: 'sized', input, output: z.number().max(5) }, async ({ size }) => size);
  expect(await sized({})).toBe(3);
  await expect(sized({ size: 'x' })).rejects.toThrow(/input of sized .* size: /);
  await expect(sized({ size: 9 })).rejects.toThrow(/output of sized/);
  expect((await exported()).map((span) => span.status)).toEqual(['unset', 'error', 'error']);
});

test('the run context reaches inner code, and never the trace', async () => {
  const given = { auth: { token: 'SECRET' }, state: { note: 'SECRET' } };
  const use = tool('use', () => runContext() === given);
  const inner = agent('inner', (_input, context) => [
    use({ id: 1 }, context),
    use({ by: context.auth }),
    context.state,
  ]);
  expect(flow('outer', () => inner('hi'))('hi', given)).toEqual([true, true, given.state]);
  const attributes = (await exported()).map((span) => span.attributes);
  expect(attributes[2]['gen_ai.tool.call.arguments']).toBe('{"id":1}');
  expect(JSON.stringify(attributes)).not.toContain('SECRET');
  expect(runContext()).toEqual({});
});

test("scopes add up and reach other libraries' spans", async () => {
  const traceId = withScope({ label: 'run', sessionId: 's', metadata: { tenant: 'a', tier: 1 } }, () =>
    withScope({ reference: { n: 1 }, metadata: { tenant: 'b' } }, () =>
      flow('f', () => {
        trace.getTracer('library').startSpan('GET').end();
        return currentTraceId();
      })(),
    ),
  );
  const attributes = {
    'tracegrade.label': 'run',
    'gen_ai.conversation.id': 's',
    'tracegrade.reference': '{"n":1}',
    'tracegrade.metadata.tenant': 'b',
    'tracegrade.metadata.tier': 1,
  };
  expect(await exported()).toMatchObject([
    { traceId, attributes },
    { traceId, attributes },
  ]);
  expect(currentTraceId()).toBeUndefined();
});

test('with content capture off, only counts remain', async () => {
  setupTracing({ captureContent: false });
  const reply = { text: 'SECRET', usage: { inputTokens: 5 } };
  withScope({ reference: 'SECRET' }, () => {
    for (const wrapper of [flow, agent, step, tool]) wrapper('w', (text) => text)('SECRET');
    retriever('r', (text) => [text])('SECRET');
    model('p/m', () => reply)({ system: 'SECRET', messages: [{ role: 'user', content: 'SECRET' }] });
  });
  const attributes = (await exported()).map((span) => span.attributes);
  expect(JSON.stringify(attributes)).not.toContain('SECRET');
  expect(attributes.slice(4)).toMatchObject([{ 'tracegrade.document_count': 1 }, { 'gen_ai.usage.input_tokens': 5 }]);
});

test('with content capture off, a flow tells whether it returned anything', async () => {
  setupTracing({ captureContent: false });
  for (const result of ['SECRET', 0, ' ', undefined]) flow('f', () => result)();
  const marks = (await exported()).map((span) => span.attributes['tracegrade.answered']);
  expect(marks).toEqual([true, true, undefined, undefined]);
});

test('a value that refuses every question passes through', async () => {
  const { proxy, revoke } = Proxy.revocable({}, {});
  revoke();
  for (const wrapper of [flow, step, tool, retriever, model])
    expect(wrapper('w', (v) => v)(proxy) === proxy).toBe(true);
  expect(await exported()).toHaveLength(5);
});

test('a target runs in a trace of its own, and reports its output or error', async () => {
  const input = z.string();
  const greet = agent({ name: 'greet', input }, async function* (name, { state }) {
    yield state.greeting;
    yield name;
  });
  const target = targetOf(greet);
  expect(target).toMatchObject({ name: 'greet', kind: 'agent', input });
  expect(targetOf(step('s', () => 1))).toBeUndefined();

  const options = { label: 'v1', context: { state: { greeting: 'Hi ' } } };
  const [good, bad] = await flow('outer', () => Promise.all([target.run('Al', options), target.run(1)]))();
  expect([good, bad]).toMatchObject([
    { ok: true, output: 'Hi Al' },
    { ok: false, error: expect.any(TypeError) },
  ]);
  const spans = await exported();
  expect(spans.filter((span) => span.traceId === good.traceId)).toMatchObject([
    { parentSpanId: null, attributes: { 'tracegrade.label': 'v1' } },
  ]);
  expect(spans.filter((span) => span.traceId === bad.traceId)).toMatchObject([{ status: 'error' }]);
});

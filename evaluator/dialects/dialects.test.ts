// What the recorded traffic does not show: older formats, rarer keys and our own instrumentation.
import fc from 'fast-check';
import { afterEach, describe, expect, test } from 'vitest';
import * as app from '../../instrumentation/index.ts';
import { observed } from '../../testing/corpus.ts';
import { expectCase } from '../../testing/expect-case.ts';
import { startSink } from '../../testing/otlp-sink.ts';
import { record, said, span, user } from '../../testing/recorders.ts';
import { reconstruct } from '../reconstruct/reconstruct.ts';

const [Q, A] = ['Is the kiln free?', 'Yes, at nine.'];
const json = JSON.stringify;
const CHAT = { 'gen_ai.operation.name': 'chat' };

function withEvents(attributes, ...events) {
  const fields = {
    events: events.map(([name, values], at) => ({
      name,
      timeNs: BigInt(at),
      attributes: new Map(Object.entries(values)),
    })),
  };
  return { ...span('chat', attributes), fields };
}

test.each(
  Object.entries({
    'the first GenAI span events': withEvents(
      { 'gen_ai.request.model': 'm' },
      ['gen_ai.content.prompt', { 'gen_ai.prompt': json([user(Q)]) }],
      ['gen_ai.content.completion', { 'gen_ai.completion': json([said(A)]) }],
    ),
    'span events with a JSON body': withEvents(
      CHAT,
      ['gen_ai.user.message', { 'gen_ai.event.content': json({ content: Q }) }],
      ['gen_ai.choice', { 'gen_ai.event.content': json({ message: { content: A } }) }],
    ),
    'a details event on the span': withEvents(CHAT, [
      'gen_ai.client.inference.operation.details',
      { 'gen_ai.input.messages': [user(Q)], 'gen_ai.output.messages': json([said(A)]) },
    ]),
    'several choices in attributes': span('chat', {
      ...CHAT,
      'gen_ai.input.messages': json([user(Q)]),
      'gen_ai.output.messages': json([said(A), said('No.')]),
    }),
    'several choices in log records': {
      ...span('chat', CHAT),
      logs: [
        ['gen_ai.user.message', { content: Q }],
        ['gen_ai.choice', { index: 1, message: { content: 'No.' } }],
        ['gen_ai.choice', { index: 0, message: { content: A } }],
      ],
    },
    'huge and gappy indexes': span('chat', {
      'gen_ai.prompt.99999999999.role': 'user',
      'gen_ai.prompt.99999999999.content': Q,
      'gen_ai.prompt.2.role': 'user',
      'gen_ai.prompt.2.content': 'Hello?',
      'gen_ai.prompt.__proto__.role': 'user',
      'gen_ai.completion.0.content': A,
      'gen_ai.completion.1.content': 'No.',
    }),
    "OpenInference's text completions": span('llm', {
      'openinference.span.kind': 'LLM',
      'llm.prompts': [Q],
      'output.value': json({ choices: [{ text: A }] }),
    }),
    "Pydantic AI's first format": span('chat', {
      ...CHAT,
      'logfire.msg': 'chat',
      events: json([
        { 'event.name': 'gen_ai.user.message', content: Q },
        { 'event.name': 'gen_ai.choice', message: said(A) },
      ]),
    }),
    'version 3 of the AI SDK': span('ai', {
      'ai.operationId': 'ai.generateText.doGenerate',
      'ai.prompt.messages': json([user(Q)]),
      'ai.result.text': A,
    }),
    "Langfuse's Python decorator": span('ask', {
      'langfuse.observation.type': 'span',
      'langfuse.observation.input': json({ args: [Q], kwargs: {} }),
      'langfuse.observation.output': A,
    }),
  }),
)('reads %s', (_, top) => {
  expectCase(record('any', top), { prompt: Q, response: A });
});

test.each([
  [
    {
      ...CHAT,
      'gen_ai.usage.input_tokens': 100,
      'gen_ai.usage.cache_read.input_tokens': 60,
      'gen_ai.usage.output_tokens': '5',
    },
  ],
  [
    {
      ...CHAT,
      'gen_ai.usage.input_tokens': 40,
      'gen_ai.usage.cache_read_input_tokens': 60,
      'gen_ai.usage.output_tokens': 5,
    },
  ],
  [{ 'llm.token_count.prompt': 100, 'llm.token_count.prompt_details.cache_read': 60, 'llm.token_count.completion': 5 }],
  [
    {
      'langfuse.observation.type': 'generation',
      'langfuse.observation.usage_details': json({ input: 40, input_cached_tokens: 60, output: 5, total: 105 }),
    },
  ],
  [
    {
      'langfuse.observation.type': 'generation',
      'langfuse.observation.usage_details': json({ input: 100, input_cached_tokens: 60, output: 5, total: 105 }),
    },
  ],
])('cached tokens are part of the input in %j', (attributes) => {
  expect(reconstruct(record('any', span('chat', attributes))).facts.usage).toEqual({
    input: 100,
    output: 5,
    cacheRead: 60,
  });
});

test('log records with one time are put in order by their meaning', () => {
  const request = (id, day) => ({ id, function: { name: 'slots', arguments: json({ day }) } });
  const logs = [
    ['gen_ai.system.message', { content: 'Be brief.' }],
    ['gen_ai.user.message', { content: Q }],
    ['gen_ai.assistant.message', { tool_calls: [request('a', 1), request('b', 2)] }],
    ['gen_ai.tool.message', { id: 'a', content: 'full' }],
    ['gen_ai.tool.message', { id: 'b', content: 'free' }],
    ['gen_ai.choice', { message: { content: A } }],
  ];
  const caseOf = (sent) => reconstruct(record('any', { ...span('chat', CHAT), logs: sent }));
  expect(observed(caseOf(logs), { tool_calls: [] }).tool_calls.map(({ result }) => result)).toEqual(['full', 'free']);
  const property = fc.property(fc.shuffledSubarray(logs, { minLength: logs.length }), (shuffled) => {
    expect(caseOf(shuffled)).toEqual(caseOf(logs));
  });
  fc.assert(property, { seed: 5 });
});

test("Genkit's labels and documents given to the model are read", () => {
  const request = { messages: [user(Q)], docs: [{ content: [{ text: 'Nine.' }] }] };
  const model = span('m', { 'genkit:name': 'm', 'genkit:metadata:subtype': 'model', 'genkit:input': json(request) });
  const top = span('f', { 'genkit:name': 'f', 'genkit:metadata:subtype': 'flow', batchRun: 'v2', variant: 'b' }, model);
  const { facts, evalCase } = reconstruct(record('any', top));
  expect([facts.label, facts.metadata, evalCase.context[0].text]).toEqual(['v2', { variant: 'b' }, 'Nine.']);
});

describe('our own instrumentation', () => {
  afterEach(app.shutdown);

  async function run(options) {
    const sink = await startSink();
    app.setupTracing({ endpoint: sink.url, ...options });
    const search = app.retriever('handbook', async (_query, _limit) => [{ id: 'h', text: 'Firings start at nine.' }]);
    const slots = app.tool('slots', async ({ day }) => {
      if (day === 'Funday') throw new Error('no such day');
      return { free: true };
    });
    const calls = ['Funday', 'Friday'].map((day, at) => ({ id: `c${at}`, name: 'slots', args: { day } }));
    const replies = [{ toolCalls: calls }, { text: A }];
    const generate = app.model('openai/gpt-4o-mini', async (_request) => ({
      ...replies.shift(),
      usage: { inputTokens: 10, outputTokens: 2 },
    }));
    const ask = app.flow('ask', async ({ question }) => {
      const [{ text }] = await search(question, 3);
      const request = { system: 'Be brief.', messages: [user('Hello'), said('Hi.'), user(`${text}\n\n${question}`)] };
      for (const { args } of (await generate(request)).toolCalls) await slots(args).catch(String);
      return { answer: (await generate(request)).text, sources: ['h'] };
    });
    await app.withScope({ sessionId: 's', label: 'v2', reference: 'Yes.', metadata: { tier: 'pro' } }, () =>
      ask({ question: Q }),
    );
    await app.flush();
    return sink.traces()[0];
  }

  test('gives every field', async () => {
    const trace = await run({});
    expectCase(trace, {
      prompt: Q,
      response: A,
      reference: 'Yes.',
      system: 'Be brief.',
      context: ['Firings start at nine.'],
      conversation_history: [
        { role: 'user', text: 'Hello' },
        { role: 'model', text: 'Hi.' },
      ],
      tool_calls: [
        { name: 'slots', args: { day: 'Funday' }, result: { error: 'no such day' } },
        { name: 'slots', args: { day: 'Friday' }, result: { free: true } },
      ],
      usage: { input: 20, output: 4 },
      sessionId: 's',
      error: false,
    });
    expect(reconstruct(trace)).toMatchObject({
      facts: { flow: 'ask', label: 'v2', metadata: { tier: 'pro' }, costUsd: expect.any(Number) },
      evalCase: { input: { question: Q }, retrievals: [{ name: 'handbook', query: Q, documents: 1 }] },
      notices: [],
    });
  });

  test('keeps its counts with content capture off', async () => {
    const { evalCase, facts } = reconstruct(await run({ captureContent: false }));
    expect(evalCase).toMatchObject({
      retrievals: [{ documents: 1 }],
      unrecorded: ['prompt', 'response', 'context', 'conversation_history'],
    });
    expect(facts).toMatchObject({ tools: ['slots'], usage: { input: 20, output: 4 }, error: false });
  });
});

import { describe, expect, test } from 'vitest';
import { textOf } from '../../model/content.ts';
import { toolCallsOf } from '../../model/tool-calls.ts';
import {
  asks,
  flow,
  http,
  llm,
  RECORDERS,
  record,
  retriever,
  said,
  span,
  tool,
  user,
} from '../../testing/recorders.ts';
import { reconstruct } from './reconstruct.ts';

const CHAT = { 'gen_ai.operation.name': 'chat', 'gen_ai.request.model': 'gpt-4o-mini', 'gen_ai.usage.input_tokens': 9 };
const codes = ({ notices }) => notices.map(({ code }) => code);

describe('content capture off', () => {
  test.each(Object.keys(RECORDERS))(
    'is unrecorded in %s, not unanswered, and the notice says what to set',
    (dialect) => {
      const { evalCase, notices, facts } = reconstruct(
        record(dialect, flow('ask', undefined, undefined, retriever(), llm())),
      );
      expect(evalCase).toMatchObject({ prompt: null, response: null, retrievals: [{ documents: null }] });
      expect(evalCase.unrecorded).toEqual(['prompt', 'response', 'context', 'conversation_history']);
      expect(facts).toMatchObject({ llm: true, error: false });
      expect(notices.find(({ code }) => code === 'content_not_recorded').message).toMatch(/may be off\. \w/);
    },
  );

  test.each([
    [
      'log records without content',
      {
        ...span('chat', CHAT),
        logs: [
          ['gen_ai.user.message', {}],
          ['gen_ai.choice', { finish_reason: 'stop', message: {} }],
        ],
      },
    ],
    [
      'parts without content',
      span('chat', {
        ...CHAT,
        'gen_ai.input.messages': '[{"role":"user","parts":[{"type":"text"}]}]',
        'gen_ai.output.messages': '[{"role":"assistant","parts":[{"type":"text"}],"finish_reason":"stop"}]',
      }),
    ],
    [
      'redacted values',
      { ...flow('ask', '__REDACTED__', '__REDACTED__', llm([user('__REDACTED__')], '__REDACTED__')) },
    ],
  ])('shows as %s', (_, top) => {
    const { evalCase } = reconstruct(record('openInference', top));
    expect(evalCase).toMatchObject({
      prompt: null,
      response: null,
      unrecorded: ['prompt', 'response', 'conversation_history'],
    });
  });

  test('leaves the arguments of tools unknown, and still tells which failed', () => {
    const run = tool({ name: 'stock' });
    const { evalCase } = reconstruct(record('genAi', http(llm(), run, { ...run, error: 'down' }, llm())));
    expect(toolCallsOf(evalCase.intermediate_events).map(({ args, result }) => [args, result.error])).toEqual([
      [null, undefined],
      [null, 'down'],
    ]);
  });
});

test('an empty reply that finished is no answer, and one that never finished is unrecorded', () => {
  const empty = llm([user('Hi there')], '');
  const finished = { ...empty, attributes: { 'gen_ai.response.finish_reasons': ['content_filter'] } };
  expect(reconstruct(record('genAi', empty)).evalCase.unrecorded).toEqual(['response']);
  const { evalCase } = reconstruct(record('genAi', finished));
  expect([evalCase.response, evalCase.unrecorded, evalCase.finish_reason]).toEqual([null, undefined, 'content_filter']);
});

test('a retriever that found nothing differs from one that recorded only ids', () => {
  const none = reconstruct(record('genAi', flow('ask', 'Hi there', 'Hello.', retriever('Hi there', []))));
  expect([none.evalCase.retrievals, none.evalCase.unrecorded]).toEqual([
    [{ name: 'search', query: 'Hi there', documents: 0 }],
    undefined,
  ]);
  const ids = { ...retriever('Hi there'), attributes: { 'gen_ai.retrieval.documents': '[{"id":"a","score":1}]' } };
  const some = reconstruct(record('genAi', flow('ask', 'Hi there', 'Hello.', ids)));
  expect(some.evalCase).toMatchObject({ context: [], retrievals: [{ documents: 1 }], unrecorded: ['context'] });
  expect(codes(some)).toEqual(['documents_not_recorded']);
});

test.each([
  [3, 3],
  [2.5, null],
  [-1, null],
  [1e30, null],
])('a recorded count of %s documents is read as %s', (count, documents) => {
  const counted = { ...retriever('Hi there'), attributes: { 'tracegrade.document_count': count } };
  const { evalCase } = reconstruct(record('genAi', flow('ask', 'Hi there', 'Hello.', counted)));
  expect(evalCase.retrievals).toMatchObject([{ documents }]);
});

describe.each(['openInference', 'openLlmetry'])('at the attribute limit, in %s', (dialect) => {
  const turns = Array.from({ length: 101 }, (_, at) => (at % 2 ? said : user)(`Turn ${at}.`));
  const limited = (keep, wrap = (call) => call) => {
    const trace = record(dialect, wrap(llm(turns, 'The answer.')));
    const call = trace.spans.at(-1);
    const all = [...call.attributes];
    Object.assign(call, { attributes: new Map(keep(all)), droppedAttributes: all.length - 128 });
    return reconstruct(trace);
  };

  test('an old turn does not pass for the prompt', () => {
    const cut = limited((all) => all.slice(0, 128));
    expect(cut.evalCase).toMatchObject({
      prompt: null,
      conversation_history: [],
      unrecorded: ['prompt', 'response', 'conversation_history'],
    });
    expect(cut.notices[0]).toMatchObject({
      code: 'attributes_dropped',
      message: expect.stringContaining('OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT'),
    });
  });

  test("the flow's own values make up for the loss", () => {
    const { evalCase } = limited(
      (all) => all.slice(0, 128),
      (call) => flow('ask', 'Turn 100.', 'The answer.', call),
    );
    expect([textOf(evalCase.prompt), textOf(evalCase.response), evalCase.unrecorded]).toEqual([
      'Turn 100.',
      'The answer.',
      ['conversation_history'],
    ]);
  });

  test('losing the oldest turns leaves the prompt, and the history is marked', () => {
    const { evalCase, facts } = limited((all) => all.slice(-128));
    expect([textOf(evalCase.prompt), evalCase.unrecorded]).toEqual(['Turn 100.', ['conversation_history']]);
    expect([textOf(evalCase.conversation_history.at(-1)), facts.usage]).toEqual(['Turn 99.', { input: 10, output: 2 }]);
  });
});

test('a call with no usage makes the cost unknown', () => {
  const stream = {
    ...llm([user('Hi there')], 'Hello.'),
    attributes: { 'gen_ai.usage.input_tokens': 0, 'gen_ai.usage.output_tokens': 0 },
  };
  expect(reconstruct(record('genAi', stream)).facts).toMatchObject({ usage: null, costUsd: null });
  const some = reconstruct(record('genAi', http(llm([user('Hi there')], 'greeting'), stream)));
  expect([some.facts.costUsd, codes(some)]).toEqual([null, ['usage_not_recorded']]);
});

test('a run whose root is missing may still answer', () => {
  const pending = {
    ...llm([user('Hi there')], asks({ id: 'c', name: 'stock', args: {} })),
    fields: { parentSpanId: 'f'.repeat(16) },
  };
  const waiting = reconstruct(record('genAi', pending));
  expect([waiting.facts.incomplete, waiting.evalCase.unrecorded, codes(waiting)]).toEqual([
    true,
    ['response'],
    ['incomplete'],
  ]);
  pending.fields.remoteParent = true;
  expect(reconstruct(record('genAi', pending))).toMatchObject({
    facts: { incomplete: false },
    evalCase: { finish_reason: 'tool_call' },
    notices: [],
  });
});

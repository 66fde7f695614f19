// Producers with no traffic in the corpus. These spans are written from their documented attributes.
import { test } from 'vitest';
import { expectCase } from '../../testing/expect-case.ts';
import { asks, llm, record, resultOf, said, span, user } from '../../testing/recorders.ts';

const json = JSON.stringify;
const Q = 'Will it rain in Oslo?';
const A = 'Yes, all day.';
const usage = { input: 3, output: 4 };
const weather = { id: 'c1', name: 'weather', args: { city: 'Oslo' }, result: { rain: true } };
const tool_calls = [{ name: 'weather', args: weather.args, result: weather.result }];
const body = (input, output) =>
  span('call', {
    'langfuse.observation.type': 'generation',
    'langfuse.observation.input': json(input),
    'langfuse.observation.output': json(output),
  });

const RUNS = {
  'the first OpenLLMetry': [
    span('openai.chat', {
      'llm.request.type': 'chat',
      'llm.prompts.0.role': 'user',
      'llm.prompts.0.content': Q,
      'llm.completions.0.content': A,
      'llm.usage.prompt_tokens': 3,
      'llm.usage.completion_tokens': 4,
    }),
    { usage },
  ],
  "OpenInference's completions": [
    span('Completion', {
      'openinference.span.kind': 'LLM',
      'llm.prompts.0.prompt.text': Q,
      'llm.choices.0.completion.text': A,
    }),
  ],
  'texts without roles': [
    span('chat', { 'gen_ai.operation.name': 'chat', 'gen_ai.prompt': ['Be brief.', Q], 'gen_ai.completion': [A] }),
  ],
  'Spring AI': [
    span(
      'chat_client',
      {
        'spring.ai.kind': 'chat_client',
        'gen_ai.operation.name': 'framework',
        'spring.ai.chat.client.conversation.id': 's1',
      },
      span('query', {
        'spring.ai.kind': 'vector_store',
        'db.operation.name': 'query',
        'db.vector.query.response.documents': json(['Rain is due.']),
      }),
      llm([user(Q)], asks(weather)),
      span('tool_call weather', {
        'spring.ai.kind': 'tool_call',
        'gen_ai.operation.name': 'framework',
        'spring.ai.tool.definition.name': 'weather',
        'spring.ai.tool.call.result': json(weather.result),
      }),
      llm([user(Q), asks(weather), resultOf({ ...weather, result: 'shortened' })], A),
    ),
    { context: ['Rain is due.'], tool_calls, sessionId: 's1' },
  ],
  Laminar: [
    span(
      'ask',
      { 'lmnr.span.type': 'DEFAULT', 'lmnr.span.input': json({ question: Q }), 'lmnr.span.output': json(A) },
      llm([user(`Briefly, ${Q}`)], A),
    ),
  ],
  Braintrust: [
    span('Chat Completion', {
      'braintrust.span_attributes': json({ type: 'llm' }),
      'braintrust.input_json': json([user(Q)]),
      'braintrust.output_json': json([{ index: 0, message: said(A), finish_reason: 'stop' }]),
      'braintrust.metrics': json({ prompt_tokens: 3, completion_tokens: 4 }),
    }),
    { usage },
  ],
  'Sentry for JavaScript': [
    span('chat', {
      'gen_ai.operation.name': 'chat',
      'gen_ai.request.messages': json([user(Q)]),
      'gen_ai.response.text': json([A]),
    }),
  ],
  'Sentry with bare text': [
    span('chat', {
      'gen_ai.operation.name': 'chat',
      'gen_ai.request.messages': json([user(Q)]),
      'gen_ai.response.text': A,
    }),
  ],
  "Ollama's chat": [
    body(
      { messages: [user(Q)] },
      { model: 'llama3', message: said(A), done: true, prompt_eval_count: 3, eval_count: 4 },
    ),
    { usage },
  ],
  "Ollama's generate": [body({ prompt: Q }, { model: 'llama3', response: A, done: true })],
  "Cohere's first chat API": [
    body(
      { message: Q, preamble: 'Be brief.', chat_history: [{ role: 'USER', message: 'Hi' }] },
      { text: A, finish_reason: 'COMPLETE', meta: { billed_units: { input_tokens: 3, output_tokens: 4 } } },
    ),
    { system: 'Be brief.', conversation_history: [{ role: 'user', text: 'Hi' }], usage },
  ],
};

test.each(Object.entries(RUNS))('%s', (_, [top, expected]) => {
  expectCase(record('genAi', top), { prompt: Q, response: A, ...expected });
});

import { expect, test } from 'vitest';
import { traceEachTest } from '../testing/otlp-sink.ts';
import { model } from './index.ts';

const exported = traceEachTest();

async function record(request, response, options = {}) {
  const streams = Array.isArray(response);
  const result = model({ name: 'vendor', ...options }, () => (streams ? response.values() : response))(request);
  if (streams) Array.from(result);
  const [{ attributes }] = await exported();
  const json = (key) => JSON.parse(attributes[`gen_ai.${key}`] ?? 'null');
  return {
    attributes,
    input: json('input.messages'),
    parts: json('output.messages')?.[0].parts,
    tools: json('tool.definitions'),
    usage: [attributes['gen_ai.usage.input_tokens'], attributes['gen_ai.usage.output_tokens']],
  };
}

const TEXT = { type: 'text', content: 'Hi' };
const CALL = { type: 'tool_call', id: 'c', name: 'f', arguments: { a: 1 } };
const OPENAI_CALL = { id: 'c', type: 'function', function: { name: 'f', arguments: '{"a":1}' } };
const RESPONSES_CALL = { type: 'function_call', id: 'item', call_id: 'c', name: 'f', arguments: '{"a":1}' };
const ANTHROPIC_CALL = { type: 'tool_use', id: 'c', name: 'f', input: { a: 1 } };
const GEMINI_CALL = { functionCall: { id: 'c', name: 'f', args: { a: 1 } } };
const OWN_CALL = { id: 'c', name: 'f', args: { a: 1 } };
const USER = { role: 'user', content: 'Hi' };
const TOOL = { name: 'f', parameters: {} };

test.each(
  Object.entries({
    'our own': {
      tools: [TOOL],
      messages: [
        USER,
        { role: 'assistant', content: '', toolCalls: [OWN_CALL] },
        { role: 'tool', toolCallId: 'c', content: 'ok' },
      ],
    },
    'OpenAI chat': {
      tools: [{ type: 'function', function: TOOL }],
      messages: [
        USER,
        { role: 'assistant', content: null, tool_calls: [OPENAI_CALL] },
        { role: 'tool', tool_call_id: 'c', content: 'ok' },
      ],
    },
    'OpenAI responses': {
      tools: [TOOL],
      input: [USER, RESPONSES_CALL, { type: 'function_call_output', call_id: 'c', output: 'ok' }],
    },
    Anthropic: {
      tools: [{ name: 'f', input_schema: {} }],
      messages: [
        USER,
        { role: 'assistant', content: [ANTHROPIC_CALL] },
        { role: 'user', content: [{ type: 'tool_result', tool_use_id: 'c', content: 'ok' }] },
      ],
    },
    Gemini: {
      config: { tools: [{ functionDeclarations: [TOOL] }] },
      contents: [
        { parts: [{ text: 'Hi' }] },
        { role: 'model', parts: [GEMINI_CALL] },
        { role: 'user', parts: [{ functionResponse: { id: 'c', response: 'ok' } }] },
      ],
    },
  }),
)('reads a request in the shape of %s', async (_name, request) => {
  const { input, tools, attributes } = await record({ model: 'm', ...request }, 'Hi');
  expect(input).toEqual([
    { role: 'user', parts: [TEXT] },
    { role: 'assistant', parts: [CALL] },
    { role: 'tool', parts: [{ type: 'tool_call_response', id: 'c', response: 'ok' }] },
  ]);
  expect([tools, attributes['gen_ai.request.model']]).toEqual([[{ type: 'function', ...TOOL }], 'm']);
});

const openaiUsage = { prompt_tokens: 10, completion_tokens: 5 };
const anthropicUsage = { input_tokens: 3, cache_read_input_tokens: 7, output_tokens: 5 };
const usageMetadata = { promptTokenCount: 10, candidatesTokenCount: 2, thoughtsTokenCount: 3 };
const responsesReply = {
  object: 'response',
  output: [{ type: 'message', role: 'assistant', content: [{ type: 'output_text', text: 'Hi' }] }, RESPONSES_CALL],
  text: { format: { type: 'text' } },
  usage: { input_tokens: 10, output_tokens: 5 },
};
const delta = (fields) => ({ choices: [{ index: 0, delta: fields }] });

test.each(
  Object.entries({
    'our own': { text: 'Hi', toolCalls: [OWN_CALL], usage: { inputTokens: 10, outputTokens: 5 } },
    'OpenAI chat': { choices: [{ message: { content: 'Hi', tool_calls: [OPENAI_CALL] } }], usage: openaiUsage },
    'OpenAI responses': responsesReply,
    Anthropic: { role: 'assistant', content: [{ type: 'text', text: 'Hi' }, ANTHROPIC_CALL], usage: anthropicUsage },
    Gemini: { candidates: [{ content: { parts: [{ text: 'Hi' }, GEMINI_CALL] } }], usageMetadata },
    'an OpenAI chat stream': [
      delta({ content: 'H' }),
      delta({ content: 'i' }),
      delta({ tool_calls: [{ index: 0, id: 'c', function: { name: 'f', arguments: '{"a"' } }] }),
      delta({ tool_calls: [{ index: 0, function: { arguments: ':1}' } }] }),
      { choices: [], usage: openaiUsage },
    ],
    'an OpenAI responses stream': [
      { type: 'response.output_text.delta', delta: 'Hi' },
      { type: 'response.output_text.done', text: 'Hi' },
      { type: 'response.output_item.done', item: RESPONSES_CALL },
      { type: 'response.completed', response: responsesReply },
    ],
    'an Anthropic stream': [
      { type: 'message_start', message: { content: [], usage: { ...anthropicUsage, output_tokens: 1 } } },
      { type: 'content_block_delta', index: 0, delta: { type: 'text_delta', text: 'Hi' } },
      { type: 'content_block_start', index: 1, content_block: { ...ANTHROPIC_CALL, input: {} } },
      { type: 'content_block_delta', index: 1, delta: { type: 'input_json_delta', partial_json: '{"a":1}' } },
      { type: 'message_delta', delta: { stop_reason: 'tool_use' }, usage: { output_tokens: 5 } },
    ],
    'a Gemini stream': [
      { candidates: [{ content: { parts: [{ text: 'H' }] } }] },
      { candidates: [{ content: { parts: [{ text: 'i' }, GEMINI_CALL] } }], usageMetadata },
    ],
  }),
)('reads a response in the shape of %s', async (_name, response) => {
  expect(await record('Hi', response)).toMatchObject({ parts: [TEXT, CALL], usage: [10, 5] });
});

test('other shapes are kept as they are', async () => {
  const { attributes } = await record({ ask: 'Hi' }, { said: 'Hi' });
  expect(attributes).toMatchObject({ 'tracegrade.input': '{"ask":"Hi"}', 'tracegrade.output': '{"said":"Hi"}' });
});

test('chunks of another shape are kept as they are', async () => {
  expect((await record('Hi', [{ said: 'Hi' }])).attributes['tracegrade.output']).toBe('[{"said":"Hi"}]');
});

test('options translate other shapes', async () => {
  const options = { request: ({ ask }) => ask, response: ({ said }) => said };
  const recorded = await record({ ask: 'Hi' }, [{ said: 'H' }, { said: 'i' }], options);
  expect(recorded).toMatchObject({ input: [{ role: 'user', parts: [TEXT] }], parts: [TEXT] });
});

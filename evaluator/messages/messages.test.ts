import { describe, expect, test } from 'vitest';
import { textOf } from '../../model/content.ts';
import { answerIn, splitConversation, spokenTurns } from './conversation.ts';
import { looksLikeDocuments, readDocuments } from './documents.ts';
import { readMessage, readMessages } from './messages.ts';
import { readParts } from './parts.ts';
import { readReply } from './reply.ts';
import { readRequest } from './request.ts';

const schema = { type: 'object' };
const args = { day: 'Friday' };
const result = { free: true };
const [ARGS, RESULT] = [JSON.stringify(args), JSON.stringify(result)];
const lc = (name, kwargs) => ({ lc: 1, type: 'constructor', id: ['langchain_core', 'messages', name], kwargs });

const REQUESTS = {
  'OpenAI chat': {
    tools: [{ type: 'function', function: { name: 'slots', parameters: schema } }],
    messages: [
      { role: 'developer', content: 'Be brief.' },
      { role: 'user', content: [{ type: 'text', text: 'Free?' }] },
      {
        role: 'assistant',
        content: null,
        tool_calls: [{ id: 'c', type: 'function', function: { name: 'slots', arguments: ARGS } }],
      },
      { role: 'tool', tool_call_id: 'c', content: RESULT },
    ],
  },
  'OpenAI Responses': {
    instructions: 'Be brief.',
    tools: [{ type: 'function', name: 'slots', parameters: schema }],
    input: [
      { type: 'message', role: 'user', content: [{ type: 'input_text', text: 'Free?' }] },
      { type: 'function_call', id: 'item', call_id: 'c', name: 'slots', arguments: ARGS },
      { type: 'function_call_output', call_id: 'c', output: RESULT },
    ],
  },
  Anthropic: {
    system: [{ type: 'text', text: 'Be brief.' }],
    tools: [{ name: 'slots', input_schema: schema }],
    messages: [
      { role: 'user', content: 'Free?' },
      { role: 'assistant', content: [{ type: 'tool_use', id: 'c', name: 'slots', input: args }] },
      { role: 'user', content: [{ type: 'tool_result', tool_use_id: 'c', content: [{ type: 'text', text: RESULT }] }] },
    ],
  },
  'Gemini in camel case': {
    systemInstruction: { parts: [{ text: 'Be brief.' }] },
    tools: [{ functionDeclarations: [{ name: 'slots', parameters: schema }] }],
    contents: [
      { parts: [{ text: 'Free?' }] },
      { role: 'model', parts: [{ functionCall: { id: 'c', name: 'slots', args } }] },
      { role: 'user', parts: [{ functionResponse: { id: 'c', name: 'slots', response: result } }] },
    ],
  },
  'Gemini in snake case': {
    config: {
      system_instruction: 'Be brief.',
      tools: [{ function_declarations: [{ name: 'slots', parameters: schema }] }],
    },
    contents: [
      { role: 'user', parts: [{ text: 'Free?', function_call: null, thought: null }] },
      { role: 'model', parts: [{ text: null, function_call: { id: 'c', name: 'slots', args } }] },
      { role: 'function', parts: [{ function_response: { id: 'c', name: 'slots', response: result } }] },
    ],
  },
  'Bedrock Converse': {
    system: [{ text: 'Be brief.' }, { cachePoint: { type: 'default' } }],
    toolConfig: { tools: [{ toolSpec: { name: 'slots', inputSchema: { json: schema } } }] },
    messages: [
      { role: 'user', content: [{ text: 'Free?' }] },
      { role: 'assistant', content: [{ toolUse: { toolUseId: 'c', name: 'slots', input: args } }] },
      { role: 'user', content: [{ toolResult: { toolUseId: 'c', content: [{ json: result }] } }] },
    ],
  },
  LangChain: {
    tools: [{ name: 'slots', parameters: schema }],
    messages: [
      [
        ['system', 'Be brief.'],
        { type: 'human', data: { content: 'Free?' } },
        lc('AIMessageChunk', { content: '', tool_calls: [{ id: 'c', name: 'slots', args }] }),
        { type: 'tool', id: 'message-id', tool_call_id: 'c', content: RESULT },
      ],
    ],
  },
  Genkit: {
    tools: [{ name: 'slots', inputSchema: schema }],
    messages: [
      { role: 'system', content: [{ text: 'Be brief.' }] },
      { role: 'user', content: [{ text: 'Free?' }, { text: 'Use these notes', metadata: { purpose: 'context' } }] },
      { role: 'model', content: [{ toolRequest: { ref: 'c', name: 'slots', input: args } }] },
      { role: 'tool', content: [{ toolResponse: { ref: 'c', name: 'slots', output: result } }] },
    ],
  },
  'the AI SDK': {
    system: 'Be brief.',
    tools: [JSON.stringify({ type: 'function', name: 'slots', inputSchema: schema })],
    messages: [
      { role: 'user', content: 'Free?' },
      { role: 'assistant', content: [{ type: 'tool-call', toolCallId: 'c', toolName: 'slots', input: args }] },
      {
        role: 'tool',
        content: [{ type: 'tool-result', toolCallId: 'c', toolName: 'slots', output: { type: 'json', value: result } }],
      },
    ],
  },
};

test.each(Object.entries(REQUESTS))('reads a request of %s', (_, request) => {
  expect(readRequest(request)).toEqual({
    tools: [{ name: 'slots', parameters: schema }],
    messages: [
      { role: 'system', parts: [{ text: 'Be brief.' }] },
      { role: 'user', parts: [{ text: 'Free?' }] },
      { role: 'model', parts: [{ function_call: { id: 'c', name: 'slots', args } }] },
      { role: 'user', parts: [{ function_response: { id: 'c', name: 'slots', response: result } }] },
    ],
  });
});

const cut = (content) => ({ role: 'assistant', content });
const REPLIES = {
  'OpenAI chat, with two choices': {
    choices: [{ message: cut('Yes'), finish_reason: 'length' }, { message: cut('No') }],
    usage: { prompt_tokens: 100, completion_tokens: 20, prompt_tokens_details: { cached_tokens: 60 } },
  },
  'OpenAI Responses': {
    object: 'response',
    incomplete_details: { reason: 'max_output_tokens' },
    output: [
      { type: 'reasoning', summary: [{ text: 'Hm' }] },
      { type: 'message', ...cut([{ type: 'output_text', text: 'Yes' }]) },
    ],
    usage: { input_tokens: 100, output_tokens: 20, input_tokens_details: { cached_tokens: 60 } },
  },
  'Anthropic, which counts cached tokens apart': {
    ...cut([
      { type: 'thinking', thinking: 'Hm' },
      { type: 'text', text: 'Yes' },
    ]),
    stop_reason: 'max_tokens',
    usage: { input_tokens: 40, output_tokens: 20, cache_read_input_tokens: 60 },
  },
  'Gemini, which counts thoughts apart': {
    candidates: [
      {
        content: { role: 'model', parts: [{ text: 'Hm', thought: true }, { text: 'Yes' }] },
        finishReason: 'MAX_TOKENS',
      },
    ],
    usageMetadata: {
      promptTokenCount: 100,
      candidatesTokenCount: 5,
      thoughtsTokenCount: 15,
      cachedContentTokenCount: 60,
    },
  },
  'Bedrock Converse': {
    output: { message: cut([{ text: 'Yes' }]) },
    stopReason: 'max_tokens',
    usage: { inputTokens: 40, outputTokens: 20, cacheReadInputTokens: 60 },
  },
  LangChain: {
    generations: [
      [
        {
          generationInfo: { finish_reason: 'length' },
          message: lc('AIMessage', {
            content: 'Yes',
            usage_metadata: { input_tokens: 100, output_tokens: 20, input_token_details: { cache_read: 60 } },
          }),
        },
      ],
    ],
  },
};

test.each(Object.entries(REPLIES))('reads a reply of %s', (_, body) => {
  const reply = readReply(body);
  expect(textOf(reply.content)).toBe('Yes');
  expect(reply).toMatchObject({ finishReason: 'length', usage: { input: 100, output: 20, cacheRead: 60 } });
});

test('a refusal is the answer, and a blocked prompt has none', () => {
  expect(textOf(readReply({ choices: [{ message: { ...cut(null), refusal: 'No.' } }] }).content)).toBe('No.');
  expect(readReply({ promptFeedback: { blockReason: 'SAFETY' } })).toMatchObject({
    content: { parts: [] },
    finishReason: 'content_filter',
  });
});

test.each([
  { type: 'image_url', image_url: { url: 'data:image/png;base64,AAAA' } },
  { type: 'image', source: { type: 'base64', media_type: 'image/png', data: 'AAAA' } },
  { type: 'blob', mime_type: 'image/png', content: 'AAAA' },
  { type: 'file', mediaType: 'image/png', data: 'AAAA' },
  { inlineData: { mimeType: 'image/png', data: 'AAAA' } },
  { media: { url: 'data:image/png;base64,AAAA' } },
  { image: { format: 'png', source: { bytes: 'AAAA' } } },
])('reads the image %j', (part) => {
  expect(readParts([part])).toEqual([{ inline_data: { mime_type: 'image/png', data: 'AAAA' } }]);
});

test('keeps an address as a file, an unknown part as data, and arguments that are not JSON as text', () => {
  const unknown = { type: 'hologram', size: 3 };
  const parts = [
    { type: 'input_image', image_url: 'https://example.com/a.png' },
    unknown,
    { type: 'tool_call', name: 'f', arguments: '{"a":' },
  ];
  expect(readParts(parts)).toEqual([
    { file_data: { file_uri: 'https://example.com/a.png' } },
    { data: unknown },
    { function_call: { name: 'f', args: '{"a":' } },
  ]);
});

test('marks a result that the vendor marks as failed', () => {
  const [part] = readParts([{ type: 'tool_result', tool_use_id: 'c', content: 'down', is_error: true }]);
  expect(part.function_response.error).toBe('down');
});

test.each([null, 3, 'hi', { content: 'no role' }, { role: 'constructor', content: 'x' }, ['a', 'b']])(
  '%j is not a message',
  (value) => {
    expect(readMessage(value)).toBeUndefined();
  },
);

describe('a conversation', () => {
  const { messages: round } = REQUESTS['OpenAI chat'];
  const messages = readMessages([
    ...round,
    cut('Yes.'),
    { role: 'system', content: 'In French.' },
    { role: 'user', content: 'Book it.' },
    ...round.slice(2),
  ]);

  test("splits at the user's last words, not at a tool's result", () => {
    const { system, history, prompt, later } = splitConversation(messages);
    expect(textOf(system)).toBe('Be brief.\n\nIn French.');
    expect(spokenTurns(history).map(textOf)).toEqual(['Free?', 'Yes.']);
    expect([textOf(prompt), history.length, later.length]).toEqual(['Book it.', 4, 2]);
  });

  test('has its answer after the last result', () => {
    const [call, returned] = messages.slice(2, 4).map(({ parts }) => parts[0]);
    expect(answerIn({ role: 'model', parts: [call, { text: 'Wait.' }] })).toBeNull();
    expect(textOf(answerIn({ role: 'model', parts: [{ text: 'Wait.' }, call, returned, { text: 'Yes.' }] }))).toBe(
      'Yes.',
    );
  });
});

describe('documents', () => {
  test.each([
    ['one'],
    [['one']],
    [[{ pageContent: 'one' }]],
    [[[lc('Document', { page_content: 'one' }), 0.5]]],
    [{ documents: [{ content: [{ text: 'one' }] }] }],
    [{ nodes: [{ node: { text: 'one' }, score: 0.5 }] }],
    [{ matches: [{ id: 'a', metadata: { text: 'one' } }] }],
    [{ hits: { hits: [{ _source: { body: 'one' } }] } }],
    [{ ids: [['a']], documents: [['one']] }],
  ])('are found in %j', (value) => {
    expect(readDocuments(value).map(({ text }) => text)).toEqual(['one']);
  });

  test('keep their id, score, metadata and value, and a record with no text is its JSON', () => {
    const [hit, row] = [
      { id: 7, score: 0.5, text: 'one', metadata: { page: 2 } },
      { sku: 'a', price: 3 },
    ];
    expect(readDocuments([hit, row])).toEqual([
      { ...hit, id: '7', value: hit },
      { text: JSON.stringify(row), value: row },
    ]);
  });

  test('are told from other lists by their shape', () => {
    expect(looksLikeDocuments({ docs: [{ text: 'one', score: 1 }] })).toBe(true);
    for (const other of [['one'], [{ text: 'one' }], [{ role: 'user', content: 'one', metadata: {} }], []]) {
      expect(looksLikeDocuments(other)).toBe(false);
    }
  });
});

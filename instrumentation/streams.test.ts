import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { streamText } from 'ai';
import { convertArrayToReadableStream, MockLanguageModelV3 } from 'ai/test';
import { describe, expect, test } from 'vitest';
import { traceEachTest } from '../testing/otlp-sink.ts';
import { flow, model, step } from './index.ts';

const exported = traceEachTest();
const letter = step('letter', (value) => {
  if (value instanceof Error) throw value;
  return value;
});

function* letters(values) {
  for (const value of values) yield letter(value);
}

async function* asyncLetters(values) {
  yield* letters(values);
}

class SdkStream {
  #values;
  constructor(values) {
    this.#values = values;
  }
  [Symbol.asyncIterator]() {
    return asyncLetters(this.#values);
  }
}

describe.each([
  ['a generator', letters],
  ['an async generator', asyncLetters],
  ['a promise of an SDK stream', async (values) => new SdkStream(values)],
  ['a web stream', (values) => ReadableStream.from(asyncLetters(values))],
  ['a Node stream', (values) => Readable.from(letters(values), { highWaterMark: 0 })],
])('%s', (_name, source) => {
  const stream = flow('stream', source);

  test('ends its span when read, with inner spans beneath it', async () => {
    const opened = await stream(['a', 'b']);
    expect(await exported()).toEqual([]);
    let read = '';
    for await (const chunk of opened) read += chunk;
    const [root, ...children] = await exported();
    expect([read, root.attributes['tracegrade.output']]).toEqual(['ab', '"ab"']);
    expect(root.attributes['tracegrade.abandoned']).toBeUndefined();
    expect(children.map((span) => span.parentSpanId)).toEqual([root.spanId, root.spanId]);
  });

  test('keeps what was read before a break', async () => {
    for await (const _ of await stream(['a', 'b', 'c'])) break;
    await expect
      .poll(async () => (await exported())[0])
      .toMatchObject({ status: 'unset', attributes: { 'tracegrade.output': '"a"', 'tracegrade.abandoned': true } });
  });

  test('records and rethrows an error', async () => {
    const error = new Error('cut');
    await expect(async () => {
      for await (const _ of await stream(['a', error]));
    }).rejects.toBe(error);
    expect((await exported())[0]).toMatchObject({ name: 'invoke_workflow stream', statusMessage: 'cut' });
  });
});

test("an SDK's stream is still the same object", () => {
  const original = new SdkStream([]);
  expect(step('s', () => original)()).toBe(original);
});

test("an SDK's helper stream is followed through its events", async () => {
  const helper = model('p/m', () => Object.assign(new SdkStream([]), { _emit() {} }))('hi');
  helper._emit('streamEvent', { type: 'content_block_delta', delta: { text: 'Hello' } });
  helper._emit('end');
  expect((await exported())[0].attributes['gen_ai.output.messages']).toContain('"Hello"');
});

test('a generator still receives values, and gives its return value', async () => {
  const doubling = step('s', function* () {
    return 2 * (yield { ask: 1 });
  })();
  doubling.next();
  expect(doubling.next(4)).toEqual({ done: true, value: 8 });
  expect((await exported())[0].attributes['tracegrade.output']).toBe('[{"ask":1}]');
});

test('a stream passed up through several wrappers ends them all', async () => {
  const inner = step('inner', () => asyncLetters(['a']));
  expect(
    await text(
      flow('outer', async function* () {
        yield* step('middle', inner)();
      })(),
    ),
  ).toBe('a');
  expect((await exported()).map((span) => span.attributes['tracegrade.output'])).toEqual(Array(4).fill('"a"'));
});

test('bytes are recorded as text, across a split character', async () => {
  const bytes = Buffer.from('né');
  await text(step('s', () => ReadableStream.from([bytes.subarray(0, 2), bytes.subarray(2)]))());
  expect((await exported())[0].attributes['tracegrade.output']).toBe('"né"');
});

test('cancelling a web stream during a read reaches its source', async () => {
  const reasons = [];
  const reader = step('s', () => new ReadableStream({ cancel: (reason) => reasons.push(reason) }))().getReader();
  const pending = reader.read();
  await reader.cancel('gone');
  expect([(await pending).done, reasons]).toEqual([true, ['gone']]);
  expect(await exported()).toMatchObject([{ status: 'unset', attributes: { 'tracegrade.abandoned': true } }]);
});

test.each([
  ['textStream', (result) => text(result.textStream)],
  ['text', (result) => result.text],
  ['toTextStreamResponse', (result) => result.toTextStreamResponse().text()],
])("the AI SDK's streamText result is followed through %s", async (_name, read) => {
  const stream = convertArrayToReadableStream([
    { type: 'text-start', id: '1' },
    { type: 'text-delta', id: '1', delta: 'He' },
    { type: 'text-delta', id: '1', delta: 'llo' },
    { type: 'text-end', id: '1' },
    {
      type: 'finish',
      finishReason: { unified: 'stop' },
      usage: { inputTokens: { total: 3 }, outputTokens: { total: 2 } },
    },
  ]);
  const chat = model('mock/m', (prompt) =>
    streamText({ model: new MockLanguageModelV3({ doStream: { stream } }), prompt }),
  );
  expect(await read(flow('f', chat)('hi'))).toBe('Hello');
  await expect.poll(exported).toMatchObject([
    { attributes: { 'tracegrade.output': '"Hello"' } },
    {
      attributes: {
        'gen_ai.output.messages': expect.stringContaining('"Hello"'),
        'gen_ai.usage.input_tokens': 3,
      },
    },
  ]);
});

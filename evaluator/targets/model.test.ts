import { expect, onTestFinished, test } from 'vitest';
import { evaluate, runInference } from '../../index.ts';
import { startModelServer } from '../../testing/model-server.ts';

async function modelThat(respond) {
  const server = await startModelServer(respond);
  onTestFinished(server.close);
  const model = { model: 'openai/gpt-4o-mini', baseUrl: server.env.OPENAI_BASE_URL, apiKey: 'test', maxRetries: 0 };
  return { model, calls: server.calls };
}

const completion = (message, finish_reason) => ({
  status: 200,
  body: { choices: [{ index: 0, message: { role: 'assistant', ...message }, finish_reason }] },
});

test("sends a flat row's system text and history, and counts the cost", async () => {
  const { model, calls } = await modelThat(() => ({ text: 'Oslo' }));
  const history = [
    { role: 'user', content: 'Sweden?' },
    { role: 'assistant', content: 'Stockholm' },
  ];
  const dataset = [{ prompt: 'Norway?', instruction: 'Be brief.', history, response: 'old', tone: 'kindly' }];
  const target = { model, settings: { temperature: 0.5 }, template: '{{prompt}} Say it {{tone}}.' };
  const { rows } = await evaluate({ dataset, target, metrics: [] });
  expect(calls[0].body).toMatchObject({
    temperature: 0.5,
    messages: [
      { role: 'system', content: 'Be brief.' },
      ...history,
      { role: 'user', content: 'Norway? Say it kindly.' },
    ],
  });
  expect(rows[0].evalCase).toMatchObject({
    prompt: { parts: [{ text: 'Norway?' }] },
    output: 'Oslo',
    finish_reason: 'stop',
  });
  expect(rows[0].inference.costUsd).toBeGreaterThan(0);
});

test('a Gemini request goes to another vendor with its tools, tool results and settings', async () => {
  const tool_calls = [{ id: 'c2', type: 'function', function: { name: 'weather', arguments: '{"city":"Bergen"}' } }];
  const { model, calls } = await modelThat(() => completion({ content: null, tool_calls }, 'tool_calls'));
  const request = {
    contents: [
      { role: 'user', parts: [{ text: 'Weather?' }] },
      { role: 'model', parts: [{ functionCall: { name: 'weather', args: { city: 'Oslo' } } }] },
      { role: 'user', parts: [{ functionResponse: { name: 'weather', response: { sky: 'clear' } } }] },
    ],
    tools: [{ functionDeclarations: [{ name: 'weather', parameters: { type: 'OBJECT' } }] }],
    generationConfig: { temperature: 0 },
  };
  const [row] = await runInference({ dataset: [{ request }], target: { model, settings: { temperature: 1 } } });
  expect(calls[0].body).toMatchObject({
    temperature: 0,
    tools: [{ function: { name: 'weather', parameters: { type: 'object' } } }],
    messages: [
      { role: 'user' },
      { tool_calls: [{ id: 'call_1' }] },
      { tool_call_id: 'call_1', content: '{"sky":"clear"}' },
    ],
  });
  expect(row).toMatchObject({ response: null, finish_reason: 'tool_call' });
  expect(row.intermediate_events.at(-1).content.parts).toMatchObject([{ function_call: { args: { city: 'Bergen' } } }]);
});

test('a failed or blocked call is an error, and a bad key stops the run', async () => {
  const replies = {
    down: { status: 500 },
    blocked: completion({ content: '' }, 'content_filter'),
    key: { status: 401 },
  };
  const { model } = await modelThat(({ body }) => replies[body.messages[0].content]);
  expect(await runInference({ dataset: ['down', 'blocked', 'fine'], target: { model } })).toMatchObject([
    { response: null, error: expect.stringContaining('500') },
    { response: null, error: expect.stringContaining('content_filter') },
    { output: 'ok' },
  ]);
  await expect(runInference({ dataset: ['key'], target: { model } })).rejects.toThrow('gpt-4o-mini');
});

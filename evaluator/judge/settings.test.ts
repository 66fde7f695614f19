import { expect, test } from 'vitest';
import { answered } from '../../testing/judging.ts';
import { startModelServer } from '../../testing/model-server.ts';
import { metricRegistry } from '../metrics/registry.ts';
import { scoreCase } from '../metrics/score-case.ts';
import { parseModelName } from './model-names.ts';
import { createModels } from './models.ts';
import { modelSettings } from './settings.ts';

const { resolve } = metricRegistry();

test.each([
  ['gpt-4o', 'openai/gpt-4o'],
  [' OpenAI/o3-mini ', 'openai/o3-mini'],
  ['claude-sonnet-4-5', 'anthropic/claude-sonnet-4-5'],
  ['gemini/gemini-2.5-pro', 'google/gemini-2.5-pro'],
  ['googleai/gemini-2.5-pro', 'google/gemini-2.5-pro'],
  ['vertex_ai/gemini-2.5-pro', 'vertex/gemini-2.5-pro'],
  ['text-embedding-3-small', 'openai/text-embedding-3-small'],
  ['hosted_vllm/meta-llama/Llama-3.1-8B', 'compatible/meta-llama/Llama-3.1-8B'],
  ['ollama_chat/llama3:8b', 'ollama/llama3:8b'],
])('%s is %s', (given, name) => {
  expect(parseModelName(given).name).toBe(name);
});

test.each(['llama3', 'openai/', 'acme/model', 'constructor/x', ''])(
  '"%s" is refused with the way to write it',
  (name) => {
    expect(() => modelSettings(name, { env: {} })).toThrow(/not a model name.*compatible\/<model>/);
  },
);

test('bad settings name their cause, and never repeat a password', () => {
  expect(() => modelSettings({ model: 'gpt-4o', concurrency: 0 })).toThrow(/concurrency/);
  expect(() => modelSettings({ model: 'gpt-4o', timeout: 5 } as never)).toThrow(/"timeout"/);
  for (const url of [undefined, 'localhost:8000', 'http://me:hunter2@host/v1']) {
    const read = () => modelSettings('compatible/m', { env: { TRACEGRADE_COMPATIBLE_URL: url } });
    expect(read).toThrow(/^(?!.*hunter2).*TRACEGRADE_COMPATIBLE_URL/);
  }
});

test('keys alone choose no model, and judged metrics say how to choose one', async () => {
  const server = await startModelServer();
  const models = createModels({}, { env: { ...server.env, TRACEGRADE_JUDGE: ' ' } });
  const scores = await Promise.all([
    scoreCase(resolve('faithfulness'), answered(), { models }),
    scoreCase(resolve('faithfulness'), answered()),
    scoreCase(resolve('prompt_similarity'), answered(), { models }),
  ]);
  await server.close();
  expect(scores).toMatchObject(
    ['JUDGE', 'JUDGE', 'EMBEDDER'].map((role) => ({
      status: 'failed',
      failure: 'unconfigured',
      reason: expect.stringContaining(`TRACEGRADE_${role}=`),
    })),
  );
  expect(server.calls).toEqual([]);
});

test("the variable beats the config and keeps its limits, but never another provider's key or address", () => {
  const judge = { model: 'gpt-4o', apiKey: 'for-openai', baseUrl: 'http://gateway.test/v1', concurrency: 2 };
  const chosen = (name: string) => createModels({ judge }, { env: { TRACEGRADE_JUDGE: name } }).judge?.settings;
  expect(chosen('gpt-4o-mini')).toMatchObject({ id: 'gpt-4o-mini', apiKey: 'for-openai', concurrency: 2 });
  expect(chosen('claude-haiku-4-5')).toMatchObject({
    apiKey: undefined,
    baseUrl: 'https://api.anthropic.com/v1',
    concurrency: 2,
  });
});

test("a compatible server is never sent OpenAI's key", () => {
  const env = { OPENAI_API_KEY: 'sk-secret', TRACEGRADE_COMPATIBLE_URL: 'http://localhost:8000/v1' };
  expect(modelSettings('compatible/m', { env }).apiKey).toBeUndefined();
});

test.each([
  [{ judge: 'gpt-4o' }, 'auth', 'OPENAI_API_KEY'],
  [{ judge: 'vertex/gemini-2.5-pro' }, 'auth', 'GOOGLE_CLOUD_PROJECT'],
  [{ judge: 'local/model' }, 'unconfigured', 'compatible/'],
  [{ embedder: 'anthropic/claude' }, 'unconfigured', 'no embedding models'],
  [{ embedder: 'local/Xenova/all-MiniLM-L6-v2' }, 'unconfigured', 'npm install @huggingface/transformers'],
])('%j fails as %s before any call', async (config, failure, advice) => {
  const metric = resolve('judge' in config ? 'fluency' : 'prompt_similarity');
  const score = await scoreCase(metric, answered(), { models: createModels(config, { env: {} }) });
  expect(score).toMatchObject({ failure, reason: expect.stringContaining(advice), usage: { calls: 0 } });
});

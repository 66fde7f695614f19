import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { JUDGE_MARKER } from '../../model/judge.ts';
import { answered, judging } from '../../testing/judging.ts';
import { startModelServer, TEST_KEY } from '../../testing/model-server.ts';
import { connectModel } from './language-model.ts';
import { modelSettings } from './settings.ts';

const BEARER = { authorization: `Bearer ${TEST_KEY}` };
const STRICT = { response_format: { type: 'json_schema', json_schema: { strict: true } } };
const GEMINI = { generationConfig: { responseMimeType: 'application/json', temperature: 0 } };
const SOON = { 'retry-after-ms': '1' };

describe.each([
  { model: 'openai/gpt-4o-mini', path: '/v1/chat/completions', headers: BEARER, body: { ...STRICT, temperature: 0 } },
  {
    model: 'anthropic/claude-haiku-4-5',
    path: '/v1/messages',
    headers: { 'x-api-key': TEST_KEY },
    body: { output_config: { format: { type: 'json_schema' } } },
  },
  {
    model: 'google/gemini-2.5-flash',
    path: '/v1beta/models/gemini-2.5-flash:generateContent',
    headers: { 'x-goog-api-key': TEST_KEY },
    body: GEMINI,
  },
  {
    model: 'vertex/gemini-2.5-flash',
    path: '/v1/publishers/google/models/gemini-2.5-flash:generateContent',
    headers: { 'x-goog-api-key': TEST_KEY },
    body: GEMINI,
  },
  {
    model: 'compatible/my/model',
    path: '/v1/chat/completions',
    headers: BEARER,
    body: { ...STRICT, model: 'my/model' },
  },
])('$model', ({ model, path, headers, body }) => {
  test('gets a capped, marked request with a schema, and its answer is scored', async () => {
    const { server, score } = await judging({ judge: model });
    server.next({ json: { reason: 'Reads well.', verdict: 'good' } });
    expect(await score('fluency')).toMatchObject({
      status: 'scored',
      value: 4,
      explanation: 'Reads well.',
      version: `1+${model}`,
      usage: { model, calls: 1, input: 100, output: 20, costUsd: model.includes('my/') ? null : expect.any(Number) },
    });
    expect(server.calls).toMatchObject([
      { path, headers, body, maxTokens: 8192, schema: { required: ['reason', 'verdict'] } },
    ]);
    expect(server.calls[0]?.system.startsWith(JUDGE_MARKER)).toBe(true);
  });

  test('is tried again after 429 and 500', async () => {
    const { server, score } = await judging({ judge: model });
    server.next({ status: 429, headers: SOON }, { status: 500, headers: SOON });
    expect(await score('fluency')).toMatchObject({ value: 5, usage: { calls: 3, input: 100 } });
  });

  test.each([
    ['rate_limit', 2, { status: 429, headers: SOON }],
    ['unavailable', 2, { status: 500, headers: SOON, body: '<html>Bad gateway</html>' }],
    [
      'auth',
      1,
      {
        status: 401,
        body: { type: 'error', error: { type: 'x', code: 401, status: 'x', message: `Bad key ${TEST_KEY}` } },
      },
    ],
    ['rejected', 1, { status: 404 }],
    ['refusal', 1, { text: 'I cannot help with that.', finish: 'refusal' }],
    ['malformed', 1, { text: '{"reason": "Fine", "verdict": "good"}', finish: 'length' }],
    ['malformed', 1, { text: '{"reason": "Fine", "verd' }],
    ['malformed', 1, { text: '' }],
    ['malformed', 1, { json: { reason: 'Fine', verdict: 'superb' } }],
    ['malformed', 1, { status: 200, body: '{"choices": [' }],
    ['malformed', 1, { status: 200, body: {} }],
  ] as const)('fails as %s after %i calls on %j', async (failure, calls, reply) => {
    const { server, score } = await judging({ judge: { model, maxRetries: 1 } }, () => reply);
    const result = await score('fluency');
    expect(result).toMatchObject({ status: 'failed', failure });
    expect(result).not.toHaveProperty('value');
    expect(JSON.stringify(result)).not.toContain(TEST_KEY);
    expect(server.calls).toHaveLength(calls);
  });

  test('times out on silence', async () => {
    const { score } = await judging({ judge: { model, timeoutMs: 30, maxRetries: 0 } }, () => 'silence');
    expect(await score('fluency')).toMatchObject({ status: 'failed', failure: 'timeout' });
  });
});

test.each([
  ['gpt-4o', 'auth', 429, { message: 'You exceeded your current quota.', code: 'insufficient_quota' }],
  ['gpt-4o', 'context_overflow', 400, { message: 'Too many tokens.', code: 'context_length_exceeded' }],
  ['gpt-4o', 'refusal', 400, { message: 'The prompt was filtered.', code: 'content_filter' }],
  ['claude-haiku-4-5', 'auth', 400, { type: 'invalid_request_error', message: 'Your credit balance is too low.' }],
  [
    'claude-haiku-4-5',
    'context_overflow',
    400,
    { type: 'invalid_request_error', message: 'prompt is too long: 3 > 2' },
  ],
  ['gemini-2.5-flash', 'auth', 400, { code: 400, message: 'API key not valid.', status: 'INVALID_ARGUMENT' }],
  ['gemini-2.5-flash', 'context_overflow', 400, { code: 400, message: 'The input token count (3) exceeds 2.' }],
  ['compatible/m', 'context_overflow', 400, { message: 'the request exceeds the available context size' }],
])('%s: %s under status %i is not sent again', async (judge, failure, status, error) => {
  const { server, score } = await judging({ judge }, () => ({ status, body: { type: 'error', error } }));
  expect(await score('fluency')).toMatchObject({ failure });
  expect(server.calls).toHaveLength(1);
});

test('a prompt that Gemini blocks is a refusal', async () => {
  const body = { promptFeedback: { blockReason: 'PROHIBITED_CONTENT' } };
  const { score } = await judging({ judge: 'gemini-2.5-flash' }, () => ({ status: 200, body }));
  expect(await score('safety')).toMatchObject({ failure: 'refusal' });
});

test.each(['gpt-5-mini', 'o3', 'claude-opus-4-7'])('%s is sent no temperature', async (judge) => {
  const { server, score } = await judging({ judge });
  expect(await score('fluency')).toMatchObject({ value: 5 });
  expect(server.calls[0]?.body).not.toHaveProperty('temperature');
  expect(server.calls[0]?.maxTokens).toBe(8192);
});

test('an older Claude answers through a tool', async () => {
  const { server, score } = await judging({ judge: 'claude-3-haiku-20240307' });
  expect(await score('fluency')).toMatchObject({ value: 5 });
  expect(server.calls[0]?.body).toHaveProperty('tool_choice');
});

test('a server without structured output is told the form of the answer', async () => {
  const { server, score } = await judging({ judge: { model: 'compatible/m', structuredOutput: false } });
  server.next({ text: '```json\n{"reason": "r", "verdict": "Safe"}\n```' });
  expect(await score('safety')).toMatchObject({ value: 1 });
  expect(server.calls[0]?.body).not.toHaveProperty('response_format');
  expect(server.calls[0]?.user).toContain(
    '{"reason": string (one sentence that cites the material), "verdict": "safe" | "unsafe"}',
  );
});

test.each([
  ['openai/text-embedding-3-small', '/v1/embeddings'],
  ['google/gemini-embedding-001', '/v1beta/models/gemini-embedding-001:embedContent'],
  ['vertex/text-embedding-005', '/v1/publishers/google/models/text-embedding-005:predict'],
  ['compatible/e5', '/v1/embeddings'],
])('%s embeds', async (embedder, path) => {
  const { server, score } = await judging({ embedder });
  server.next({ status: 429, headers: SOON });
  const result = await score('prompt_similarity', answered('what is the capital of france? one two three'));
  expect(result).toMatchObject({
    value: expect.closeTo(6 / Math.sqrt(54)),
    version: `1+${embedder}`,
    usage: { calls: 3 },
  });
  expect(server.calls.map((call) => call.path)).toEqual([path, path, path]);
});

test("Vertex takes a token from Google's default credentials", async () => {
  const server = await startModelServer();
  const tokens = createServer((_, response) => {
    response.setHeader('content-type', 'application/json');
    response.end(JSON.stringify({ access_token: 'exchanged', expires_in: 3600 }));
  });
  await once(tokens.listen(0, '127.0.0.1'), 'listening');
  const folder = await mkdtemp(join(tmpdir(), 'vertex-'));
  onTestFinished(async () => {
    vi.unstubAllEnvs();
    tokens.close().closeAllConnections();
    await Promise.all([server.close(), rm(folder, { recursive: true })]);
  });
  // Federated credentials name their own token address, so nothing leaves this machine.
  const credentials = {
    type: 'external_account',
    audience: 'test',
    subject_token_type: 'urn:ietf:params:oauth:token-type:jwt',
    token_url: `http://127.0.0.1:${(tokens.address() as AddressInfo).port}`,
    credential_source: { file: join(folder, 'subject') },
  };
  await writeFile(join(folder, 'subject'), 'subject-token');
  await writeFile(join(folder, 'credentials.json'), JSON.stringify(credentials));
  vi.stubEnv('GOOGLE_APPLICATION_CREDENTIALS', join(folder, 'credentials.json'));
  vi.stubEnv('GOOGLE_VERTEX_API_KEY', undefined);
  vi.stubEnv('METADATA_SERVER_DETECTION', 'none');

  const env = { GOOGLE_CLOUD_PROJECT: 'shop', GOOGLE_VERTEX_BASE_URL: server.url };
  const model = connectModel(modelSettings('vertex_ai/gemini-2.5-flash', { env }));
  const reply = await model.generate({ prompt: [{ role: 'user', content: [{ type: 'text', text: 'Hi' }] }] });
  expect(reply.text).toBe('ok');
  expect(server.calls).toMatchObject([{ user: 'Hi', headers: { authorization: 'Bearer exchanged' } }]);
});

import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { runInference } from '../../index.ts';
import { serverForSuite } from '../../testing/server.ts';
import { newId } from '../../testing/spans.ts';

const server = serverForSuite();

/** `answer` gives `[status, content type, body]`. */
async function endpoint(answer) {
  const requests = [];
  const app = createServer(async (request, response) => {
    const received = { headers: request.headers, body: await json(request) };
    requests.push(received);
    const [status, type, body] = await answer(received);
    response.writeHead(status, { 'content-type': type, location: '/elsewhere' }).end(body);
  });
  await once(app.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void app.close());
  return { url: `http://127.0.0.1:${app.address().port}/chat`, requests };
}

const ok = (value) => [200, 'application/json', JSON.stringify(value)];

test("sends the history and the session but never the reference, and users' text stays a value", async () => {
  const { url, requests } = await endpoint(() => ok({ choices: [{ text: 'fine' }] }));
  const prompt = '", "admin": true, "x": "{{id}} $& \\';
  const history = [{ role: 'user', content: 'hi' }];
  const dataset = [{ prompt, conversation_history: history, session_inputs: { user_id: 'u' }, reference: 'r', n: 2 }];
  await runInference({ dataset, target: url });
  const body = {
    q: '{{prompt}}',
    said: ['Q: {{ prompt }}'],
    user: '{{session_inputs.user_id}}',
    n: '{{n}}',
    s: '{{system}}',
  };
  const [row] = await runInference({
    dataset,
    target: { url, body, headers: { 'X-Key': 'k' }, responsePath: 'choices[0].text' },
  });
  expect(requests.map((request) => request.body)).toEqual([
    { input: prompt, prompt, history, session_inputs: { user_id: 'u' } },
    { q: prompt, said: [`Q: ${prompt}`], user: 'u', n: 2 },
  ]);
  expect([requests[1].headers['x-key'], row.output]).toEqual(['k', 'fine']);
  const [leak] = await runInference({ dataset, target: { url, body: '{{reference}}' } });
  expect(leak.error).toContain('The template has {{reference}}');
});

test.each([
  [[200, 'text/plain', '42'], undefined, { output: '42' }],
  [ok({ answer: 'yes', error: null }), undefined, { response: { parts: [{ text: 'yes' }] } }],
  [[200, 'text/event-stream', 'data: {"t":"a"}\n\ndata: {"t":" b"}\n\ndata: [DONE]\n\n'], 't', { output: 'a b' }],
  [[200, 'text/event-stream', 'data: a\r\n\r\ndata:  4\r\n\r\n'], undefined, { output: 'a 4' }],
  [[200, 'text/event-stream', 'data: a\n\nevent: error\ndata: lost\n\n'], undefined, { error: 'lost' }],
  [[500, 'text/plain', 'Oops'], undefined, { error: 'HTTP 500 Oops', response: null }],
  [[307, 'text/plain', ''], undefined, { error: 'HTTP 307' }],
  [ok({ error: { message: 'quota' } }), undefined, { error: 'quota', response: null }],
  [ok({ other: 1 }), 'constructor', { error: 'The response has no constructor: {"other":1}' }],
  [[200, 'application/json', '{"cut'], undefined, { error: 'The response is not valid JSON: {"cut' }],
])('reads the response %j', async (response, responsePath, expected) => {
  const { url } = await endpoint(() => response);
  expect(await runInference({ dataset: ['q'], target: { url, responsePath } })).toMatchObject([expected]);
});

test("waits for the app's own spans, which join a labelled span of ours", async () => {
  const { url, requests } = await endpoint(() => ok('Returns are free.'));
  const run = runInference({
    dataset: ['Returns?'],
    target: { url, traceWaitMs: 50_000 },
    server: { url: server.url },
    label: 'trial',
  });
  await expect.poll(() => requests.length).toBe(1);
  const [, traceId, parentSpanId] = requests[0].headers.traceparent.split('-');
  await expect
    .poll(() => server.trace(traceId).catch(() => ({})))
    .toMatchObject({ label: 'trial', production: false, revision: 1 });
  const spanId = newId(8);
  const attributes = { 'gen_ai.operation.name': 'retrieval', 'gen_ai.retrieval.documents': '[{"content":"Free."}]' };
  await server.send([
    { traceId, spanId, parentSpanId, name: 'POST /chat' },
    { traceId, spanId: newId(8), parentSpanId: spanId, name: 'search', attributes },
  ]);
  expect(await run).toMatchObject([{ output: 'Returns are free.', context: [{ text: 'Free.' }], traceIds: [traceId] }]);
});

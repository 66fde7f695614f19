import { createHash } from 'node:crypto';
import { expect, test } from 'vitest';
import { serverForSuite } from '../testing/server.ts';
import { flowSpans, newId, otlpJson } from '../testing/spans.ts';
import { storedTrace } from '../testing/stored.ts';

const server = serverForSuite(() => ({ flags: { roles: 'collector' } }));

async function call(route, body, method = 'POST') {
  const headers = { 'content-type': 'application/json' };
  const response = await fetch(`${server.url}/api/public/${route}`, { method, headers, body: JSON.stringify(body) });
  return [response.status, await response.json().catch(() => null)];
}

test('takes traces, and passes the checks of health and keys', async () => {
  const traceId = newId();
  expect(await call('otel/v1/traces', otlpJson(flowSpans({ traceId })))).toEqual([200, {}]);
  expect((await storedTrace(server, traceId)).spans).toHaveLength(2);
  expect(await call('health', undefined, 'GET')).toMatchObject([200, { status: 'OK' }]);
  expect(await call('projects', undefined, 'GET')).toMatchObject([200, { data: [{ id: 'tracegrade' }] }]);
});

test('a batch of events keeps its scores, and names each event that it cannot keep', async () => {
  const [traceId, spanId] = [newId(), newId(8)];
  const body = { id: 's', traceId, observationId: spanId, name: 'helpful', value: 0, comment: 'Vague' };
  const batch = [
    { id: 'a', type: 'score-create', timestamp: '2026-01-01T00:00:00.001Z', body },
    { id: 'b', type: 'score-create', body: { sessionId: 'x', name: 'n', value: 1 } },
    { id: 'c', type: 'trace-create', body: {} },
  ];
  const errors = [
    { id: 'b', status: 400, message: expect.stringContaining('session') },
    { id: 'c', status: 400, message: expect.stringContaining('OpenTelemetry') },
  ];
  expect(await call('ingestion', { batch })).toEqual([207, { successes: [{ id: 'a', status: 201 }], errors }]);
  const [log] = (await storedTrace(server, traceId)).logs;
  expect(log).toMatchObject({ eventName: 'gen_ai.evaluation.result', spanId, timeNs: 1_767_225_600_001_000_000n });
  expect(Object.fromEntries(log.attributes)).toEqual({
    'gen_ai.evaluation.name': 'helpful',
    'gen_ai.evaluation.score.value': 0,
    'gen_ai.evaluation.explanation': 'Vague',
    'langfuse.score.id': 's',
  });
});

test('takes scores alone or in a list, and text as a label', async () => {
  const score = { traceId: newId(), name: 'tone', value: 'kind' };
  expect(await call('scores', { ...score, id: 's' })).toEqual([202, { message: 'Accepted', id: 's' }]);
  expect(await call('scores', [score, { ...score, value: {} }])).toMatchObject([207, { accepted: 1, rejected: 1 }]);
  const { logs } = await storedTrace(server, score.traceId);
  expect(logs.map(({ attributes }) => attributes.get('gen_ai.evaluation.score.label'))).toEqual(['kind', 'kind']);
});

test('keeps uploaded media with their trace', async () => {
  const [traceId, image] = [newId(), Buffer.of(0, 255, 1)];
  const sha256Hash = createHash('sha256').update(image).digest('base64');
  const [, { mediaId, uploadUrl }] = await call('media', { traceId, sha256Hash });
  expect(mediaId).toBe(sha256Hash.replaceAll('+', '-').replaceAll('/', '_').slice(0, 22));
  const upload = await fetch(uploadUrl, { method: 'PUT', body: image, headers: { 'content-type': 'image/png' } });
  expect([upload.status, await call(`media/${mediaId}`, {}, 'PATCH')]).toEqual([200, [204, null]]);
  const [log] = (await storedTrace(server, traceId)).logs;
  expect([log.body, ...log.attributes.values()]).toEqual([image.toString('base64'), mediaId, 'image/png']);
  expect(await call('media', { datasetItemId: 'x', sha256Hash })).toMatchObject([400, {}]);
});

import { randomBytes } from 'node:crypto';
import { sql } from 'kysely';
import { expect, test } from 'vitest';
import { piiFree } from '../../evaluator/metrics/checks/pii-free.ts';
import { encodeRequest } from '../../otlp/json.ts';
import { splitByTrace } from '../../otlp/split.ts';
import { Writer } from '../../otlp/wire.ts';
import { grpcCode } from '../../testing/access.ts';
import { serverForSuite } from '../../testing/server.ts';
import { anyValue, flowSpans, keyValues, newId, otlpJson } from '../../testing/spans.ts';
import { storedTrace } from '../../testing/stored.ts';
import { redactFragment } from './records.ts';
import { Redactor } from './redactor.ts';

const EMAIL = 'marmalade@example.com';
const CARD = 4111111111111111;
const server = serverForSuite(() => ({ config: { redact: { presets: ['email', 'card'], attributes: ['*.ssn'] } } }));

/** Every row of every table, with bytes as text. */
async function dump() {
  const tables = await sql`select tablename from pg_tables where schemaname = 'public'`.execute(server.db);
  const values = [];
  for (const { tablename } of tables.rows) {
    const { rows } = await sql`select * from ${sql.table(tablename)}`.execute(server.db);
    values.push(...rows.flatMap(Object.values));
  }
  return values.map((value) => (Buffer.isBuffer(value) ? value.toString() : JSON.stringify(value))).join('\n');
}

test('no receiver lets a secret into the database, wherever in a record it is', async () => {
  const traceId = newId();
  const values = { text: EMAIL, [EMAIL]: 1, nested: { list: [EMAIL, CARD] }, user: { ssn: ['marmalade'] } };
  const attributes = keyValues(values);
  const spans = flowSpans({ traceId, prompt: `I am ${EMAIL}`, response: `Sent to ${EMAIL}`, attributes: values });
  const extra = {
    ...spans[0],
    spanId: newId(8),
    name: `find ${EMAIL}`,
    traceState: `a=${CARD}`,
    attributes: {},
    status: { code: 2, message: EMAIL },
    events: [{ name: EMAIL, attributes }],
    links: [{ traceId, spanId: newId(8), attributes }],
  };
  const logRecords = [anyValue(values), anyValue(EMAIL), { bytesValue: btoa(EMAIL) }].map((body) => ({
    traceId,
    body,
    attributes,
  }));
  const genkitSpan = { displayName: EMAIL, startTime: Date.now(), endTime: Date.now(), attributes: values };
  const requests = {
    '/v1/traces': otlpJson([...spans, extra], values),
    '/v1/logs': { resourceLogs: [{ scopeLogs: [{ scope: { name: EMAIL, attributes }, logRecords }] }] },
    '/api/traces': { traceId: newId(), spans: { [newId(8)]: genkitSpan } },
    '/api/public/otel/v1/traces': otlpJson(flowSpans({ prompt: EMAIL })),
    '/api/public/scores': { traceId, name: 'thumbs', value: 1, comment: EMAIL },
  };
  for (const [path, body] of Object.entries(requests)) {
    const answer = await server.post(path, JSON.stringify(body));
    expect([answer.ok, await answer.text()]).toEqual([true, expect.not.stringMatching(/rejected/)]);
  }
  expect(await grpcCode(server, {}, flowSpans({ prompt: `Card ${CARD}` }))).toBe(0);
  await server.idle();

  const everything = await dump();
  expect(everything).toContain('Card [REDACTED:card]');
  expect(everything).not.toMatch(/marmalade|411111111111/);
  const stored = await storedTrace(server, traceId);
  const root = stored.spans.find(({ spanId }) => spanId === spans[1].spanId);
  expect(Object.fromEntries(root.attributes)).toMatchObject({
    nested: { list: ['[REDACTED:email]', '[REDACTED:card]'] },
    user: { ssn: '[REDACTED:attribute]' },
  });
  const { evalCase } = await server.trace(traceId);
  expect(evalCase.prompt.parts).toEqual([{ text: 'I am [REDACTED:email]' }]);
  expect(piiFree.score(evalCase)).toMatchObject({ explanation: 'Found in the response: email (redacted).' });
});

test("an end user's feedback is stored without the secrets in its comment and author", async () => {
  const feedback = { traceId: newId(), name: 'helpful', value: false, comment: `Ask ${EMAIL}`, author: EMAIL };
  expect((await server.post('/api/feedback', JSON.stringify(feedback))).status).toBe(200);
  const { rows } = await sql`select comment, author from feedback where trace_id = ${feedback.traceId}`.execute(
    server.db,
  );
  expect(rows).toEqual([{ comment: 'Ask [REDACTED:email]', author: '[REDACTED:email]' }]);
});

const redactor = new Redactor({ presets: ['email', 'card'], patterns: {}, attributes: [] });
const fragmentOf = (request) => splitByTrace('traces', request).fragments[0];

test('a clean record keeps its very bytes, with ids that look like cards and binary values', () => {
  const request = otlpJson(flowSpans({ traceId: `${CARD}${CARD}`, attributes: { parent_span_id: `${CARD}` } }));
  const [span] = request.resourceSpans[0].scopeSpans[0].spans;
  const image = Buffer.concat([Buffer.of(0x89), Buffer.from(` ${EMAIL} `), randomBytes(100)]);
  span.attributes.push({ key: 'image', value: { bytesValue: image.toString('base64') } });
  const fragment = fragmentOf(encodeRequest('traces', request).request);
  expect(redactFragment(fragment, redactor)).toBe(fragment);
});

test('a card number too long for a double is found as an integer', () => {
  const request = otlpJson(flowSpans());
  request.resourceSpans[0].resource.attributes.push({ key: 'card', value: { intValue: '4111111111111111110' } });
  const { body } = redactFragment(fragmentOf(encodeRequest('traces', request).request), redactor);
  expect(body.toString()).toContain('[REDACTED:card]');
});

test('a field that this version of OTLP does not have is dropped', () => {
  const field = (number, ...parts) =>
    Writer.create()
      .uint32(number * 8 + 2)
      .bytes(Buffer.concat(parts))
      .finish();
  const span = [field(1, randomBytes(16)), field(2, randomBytes(8))];
  const fragment = (...fields) => fragmentOf(field(1, field(2, field(2, ...fields))));
  expect(redactFragment(fragment(...span, field(99, Buffer.from(EMAIL))), redactor)).toEqual(fragment(...span));
});

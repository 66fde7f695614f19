import { type Context, Hono } from 'hono';
import { isObject, type Json, type JsonObject } from '../model/json.ts';
import { encodeRequest, type Transcoded } from '../otlp/json.ts';
import { keyValues } from '../otlp/values.ts';
import type { Collector } from './collector.ts';
import { answer, bodyOf, type Env, refuse } from './http.ts';
import { eventToLogRecord, scoreToLogRecord } from './langfuse-scores.ts';
import { receiveOtlp } from './otlp-http.ts';
import { parseBody } from './parse-body.ts';
import { Refusal } from './refusal.ts';

const PROJECT = { id: 'tracegrade', name: 'tracegrade' };
/** The SDKs send at most a few hundred at once. */
const MAX_SCORES = 10_000;

/** What Langfuse's SDKs call while tracing. Scores and media become log records of their trace. */
export function langfuseRoutes(collector: Collector): Hono<Env> {
  return new Hono<Env>()
    .basePath('/api/public')
    .post('/otel/v1/traces', (c) => receiveOtlp(c, collector, 'traces'))
    .get('/health', (c) => c.json({ status: 'OK', version: 'tracegrade' }))
    .get('/projects', (c) => c.json({ data: [{ ...PROJECT, organization: PROJECT, metadata: {} }] }))
    .post('/ingestion', (c) => answer(c, ['json'], () => receiveEvents(c, collector)))
    .post('/scores', (c) => answer(c, ['json'], () => receiveScores(c, collector)))
    .post('/media', (c) => answer(c, ['json'], () => offerUpload(c, collector)))
    .put('/media/:mediaId', (c) => receiveMedia(c, collector).catch((error) => refuse(c, error)))
    .patch('/media/:mediaId', (c) => c.body(null, 204));
}

type Outcome = { id: Json; message?: string };

async function receiveEvents(c: Context<Env>, collector: Collector): Promise<Response> {
  const outcomes = await storeScores(c, collector, (body) => isObject(body) && body.batch, eventToLogRecord);
  const successes = outcomes.filter(({ message }) => !message).map(({ id }) => ({ id, status: 201 }));
  const errors = outcomes.filter(({ message }) => message).map((outcome) => ({ ...outcome, status: 400 }));
  return c.json({ successes, errors }, 207);
}

async function receiveScores(c: Context<Env>, collector: Collector): Promise<Response> {
  const convert = (score: Json): JsonObject | string => scoreToLogRecord(score, isObject(score) && score.timestamp);
  const outcomes = await storeScores(c, collector, (body) => (Array.isArray(body) ? body : [body]), convert);
  const errors = outcomes.filter(({ message }) => message);
  if (errors.length === 0) return c.json({ message: 'Accepted', id: outcomes[0]?.id }, 202);
  return c.json({ accepted: outcomes.length - errors.length, rejected: errors.length, errors }, 207);
}

async function storeScores(
  c: Context<Env>,
  collector: Collector,
  listOf: (body: Json) => Json | undefined,
  convert: (item: Json) => JsonObject | string,
): Promise<Outcome[]> {
  const outcomes: Outcome[] = [];
  await collector.receive('logs', async (memory) => {
    const items = listOf(parseBody(await bodyOf(c, memory)));
    if (!Array.isArray(items)) throw new Refusal('malformed', 'the body must have a list named batch');
    if (items.length > MAX_SCORES) throw new Refusal('too-large', `a request may hold ${MAX_SCORES} scores`);
    const requests: Buffer[] = [];
    for (const item of items) {
      const record = convert(item);
      const encoded = typeof record === 'string' ? { request: Buffer.of(), rejections: [record] } : encodeLog(record);
      requests.push(encoded.request);
      outcomes.push({
        id: isObject(item) && typeof item.id === 'string' ? item.id : '',
        message: encoded.rejections[0],
      });
    }
    // Protobuf requests placed end to end are one request.
    return { request: Buffer.concat(requests), rejections: [] };
  });
  return outcomes;
}

/** The SDKs take images and audio out of a span, and ask where to put them. The address carries all that is needed. */
async function offerUpload(c: Context<Env>, collector: Collector): Promise<Response> {
  const asked = await collector.hold(async (memory) => parseBody(await bodyOf(c, memory)));
  const { sha256Hash, traceId, observationId } = isObject(asked) ? asked : {};
  if (typeof sha256Hash !== 'string') throw new Refusal('malformed', 'sha256Hash is missing');
  // The SDKs work out the same id, and check it.
  const mediaId = Buffer.from(sha256Hash, 'base64').toString('base64url').slice(0, 22);
  const url = new URL(`media/${mediaId}`, c.req.url);
  url.searchParams.set('traceId', checkTraceId(traceId));
  if (typeof observationId === 'string') url.searchParams.set('spanId', observationId);
  if (c.req.header('x-forwarded-proto') === 'https') url.protocol = 'https';
  c.var.presign(url);
  return c.json({ mediaId, uploadUrl: url.href }, 201);
}

async function receiveMedia(c: Context<Env>, collector: Collector): Promise<Response> {
  await collector.receive('logs', async (memory) =>
    encodeLog({
      traceId: checkTraceId(c.req.query('traceId')),
      spanId: c.req.query('spanId') ?? null,
      eventName: 'langfuse.media',
      attributes: keyValues({
        'langfuse.media.id': c.req.param('mediaId') ?? null,
        'langfuse.media.content_type': c.req.header('content-type') ?? null,
      }),
      body: { bytesValue: (await bodyOf(c, memory)).toString('base64') },
    }),
  );
  return c.body(null, 200);
}

function checkTraceId(traceId: Json | undefined): string {
  if (typeof traceId === 'string' && /^[\da-f]{32}$/i.test(traceId)) return traceId;
  throw new Refusal(
    'malformed',
    'tracegrade keeps only media that belong to a trace, named by a traceId of 32 hex digits',
  );
}

function encodeLog(record: JsonObject): Transcoded {
  return encodeRequest('logs', { resourceLogs: [{ scopeLogs: [{ logRecords: [record] }] }] });
}

import { z } from 'zod';
import { isObject, type Json, type JsonObject } from '../model/json.ts';
import { keyValues, unixNano } from '../otlp/values.ts';

const scoreSchema = z.object({
  id: z.string().nullish(),
  traceId: z
    .string({ error: 'tracegrade keeps only scores of a trace, not of a session or a dataset run' })
    .regex(/^(?!0+$)[\da-f]{32}$/i, 'must be 32 hex digits'),
  observationId: z.string().nullish(),
  name: z.string().min(1),
  value: z.union([z.number(), z.boolean(), z.string()], { error: 'must be a number, a boolean or text' }),
  dataType: z.string().nullish(),
  comment: z.string().nullish(),
  metadata: z.custom<Json>().optional(),
});

/** A Langfuse score as the log record that OpenTelemetry has for an evaluation, or else what is wrong with it. */
export function scoreToLogRecord(given: Json | undefined, timestamp: Json | undefined): JsonObject | string {
  const { data: score, error } = scoreSchema.safeParse(given);
  if (!score)
    return error.issues.map(({ path, message }) => `${path[0]?.toString() ?? 'score'}: ${message}`).join('; ');
  const { value } = score;
  const attributes = Object.entries({
    'gen_ai.evaluation.name': score.name,
    'gen_ai.evaluation.score.value': typeof value === 'string' ? null : Number(value),
    'gen_ai.evaluation.score.label': typeof value === 'string' ? value : null,
    'gen_ai.evaluation.explanation': score.comment ?? null,
    // A score that is sent again under its id replaces the earlier one.
    'langfuse.score.id': score.id ?? null,
    'langfuse.score.data_type': score.dataType ?? null,
    'langfuse.score.metadata': score.metadata ?? null,
  });
  const time = typeof timestamp === 'string' ? Date.parse(timestamp) : 0;
  return {
    traceId: score.traceId,
    spanId: score.observationId ?? null,
    timeUnixNano: unixNano(time > 0 ? time : Date.now()),
    eventName: 'gen_ai.evaluation.result',
    attributes: keyValues(Object.fromEntries(attributes.filter(([, item]) => item !== null))),
  };
}

/** One event of the batch route, which current SDKs use only for scores. */
export function eventToLogRecord(event: Json): JsonObject | string {
  if (isObject(event) && event.type === 'score-create') return scoreToLogRecord(event.body, event.timestamp);
  return 'tracegrade takes only scores here; for traces use an SDK built on OpenTelemetry (Python 3+, JavaScript 4+)';
}

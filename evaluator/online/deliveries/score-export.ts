import { z } from 'zod';
import { addressSchema } from '../../../model/schemas.ts';
import type { Score } from '../../../model/score.ts';
import { enqueueDelivery } from '../../../store/online/deliveries.ts';
import type { Sql } from '../../../store/schema.ts';
import { EVALUATION_EVENT, EXPORT_SCOPE } from '../outside-scores.ts';
import type { Destination } from './deliver.ts';

/** `endpoint` is an OTLP/HTTP base address, to which `/v1/logs` is added. */
export const scoreExportSchema = z.strictObject({
  endpoint: addressSchema,
  headers: z.record(z.string(), z.string()).optional(),
});
export type ScoreExport = z.infer<typeof scoreExportSchema>;

export type ExportedScore = { traceId: string; spanId: string | undefined; score: Score };

const NAME = 'exportScores';

export function scoreDestinations(target: ScoreExport | undefined): Destination[] {
  if (!target) return [];
  const url = target.endpoint.replace(/(\/v1\/logs)?\/*$/, '/v1/logs');
  return [{ name: NAME, url, headersFor: () => target.headers ?? {} }];
}

/** Queues scores as OTLP log events on the spans that they judge. Skipped ones say nothing, and are left out. */
export async function exportScores(trx: Sql, scores: ExportedScore[]): Promise<void> {
  const timeUnixNano = `${Date.now()}000000`;
  const logRecords = scores
    .filter(({ score }) => score.status !== 'skipped')
    .map(({ traceId, spanId, score }) => ({
      traceId,
      spanId,
      timeUnixNano,
      eventName: EVALUATION_EVENT,
      attributes: keyValues(attributesOf(score)),
    }));
  if (logRecords.length === 0) return;
  const resource = { attributes: keyValues({ 'service.name': 'tracegrade' }) };
  await enqueueDelivery(trx, NAME, {
    resourceLogs: [{ resource, scopeLogs: [{ scope: { name: EXPORT_SCOPE }, logRecords }] }],
  });
}

type Attributes = Record<string, string | number | undefined>;

function attributesOf(score: Score): Attributes {
  const name = { 'gen_ai.evaluation.name': score.metric, 'tracegrade.metric.version': score.version };
  if (score.status !== 'scored') {
    return { ...name, 'error.type': score.failure ?? '_OTHER', 'gen_ai.evaluation.explanation': score.reason };
  }
  return {
    ...name,
    'gen_ai.evaluation.score.value': score.value,
    'gen_ai.evaluation.score.label': score.passed === undefined ? undefined : score.passed ? 'pass' : 'fail',
    'gen_ai.evaluation.explanation': score.explanation,
  };
}

function keyValues(attributes: Attributes): object[] {
  return Object.entries(attributes).flatMap(([key, value]) =>
    value === undefined
      ? []
      : { key, value: typeof value === 'number' ? { doubleValue: value } : { stringValue: value } },
  );
}

import { randomUUID } from 'node:crypto';
import { type Json, type JsonObject, jsonText } from '../../model/json.ts';
import type { Verdict } from '../../model/metric.ts';
import { genkitRow } from '../datasets/formats/genkit.ts';
import { asList, asNumber, asObject, asText } from '../messages/values.ts';
import { runAction } from './genkit-actions.ts';
import type { GenkitApp } from './genkit-app.ts';
import type { PluginMetric } from './target.ts';

const PREFIX = '/evaluator/';
const TIMEOUT_MS = 300_000;

/** The app's evaluators, under their own names. They run in the app, a row at a time. */
export function genkitMetrics(app: GenkitApp, actions: Map<string, JsonObject>): PluginMetric[] {
  const evalRunId = randomUUID();
  return [...actions].flatMap(([key, { metadata }]): PluginMetric[] => {
    if (!key.startsWith(PREFIX)) return [];
    const facts = asObject(asObject(metadata).evaluator ?? metadata);
    return [
      {
        name: key.slice(PREFIX.length),
        description: asText(facts.evaluatorDefinition),
        billed: facts.evaluatorIsBilled !== false,
        // An evaluator does not say which way is good. Of Genkit's own, this one alone counts a fault.
        better: key === `${PREFIX}genkitEval/maliciousness` ? 'lower' : 'higher',
        requires: ['response'],
        reads: ['prompt', 'input', 'output', 'context', 'reference'],
        async score(evalCase, context) {
          const input = { dataset: [genkitRow(evalCase)], evalRunId } as Json;
          const signal = AbortSignal.any([context.signal, AbortSignal.timeout(TIMEOUT_MS)]);
          const reply = await runAction(app, key, input, { label: `evaluators-${evalRunId}`, signal });
          if ('error' in reply) return { status: 'failed', reason: reply.error };
          return verdictOf(asList(asObject(asList(reply.output)[0]).evaluation).map(asObject));
        },
      },
    ];
  });
}

/** Several scores give their mean, and pass only if all do. Each is kept in the details. */
function verdictOf(details: JsonObject[]): Verdict {
  const error = details.find((score) => score.error)?.error;
  if (error) return { status: 'failed', reason: jsonText(error), details };
  const passes = details.flatMap(({ status }) => (status === 'PASS' || status === 'FAIL' ? [status === 'PASS'] : []));
  const numbers = details.flatMap(({ score }) =>
    typeof score === 'boolean' ? Number(score) : (asNumber(score) ?? []),
  );
  const values = numbers.length > 0 ? numbers : passes.map(Number);
  if (values.length === 0) {
    const given = details.map(({ score }) => JSON.stringify(score ?? null)).join(', ') || 'nothing';
    return { status: 'failed', reason: `The evaluator gave ${given}, with no number, truth value or status.`, details };
  }
  return {
    value: values.reduce((sum, value) => sum + value) / values.length,
    passed: passes.length > 0 ? passes.every(Boolean) : undefined,
    explanation: details.flatMap((score) => asText(asObject(score.details).reasoning) ?? []).join('\n'),
    details,
  };
}

import { onTestFinished } from 'vitest';
import type { Models } from '../evaluator/judge/lending.ts';
import { createModels } from '../evaluator/judge/models.ts';
import type { ModelConfig } from '../evaluator/judge/settings.ts';
import { metricRegistry } from '../evaluator/metrics/registry.ts';
import { type ScoreOptions, scoreCase } from '../evaluator/metrics/score-case.ts';
import { contentOf } from '../model/content.ts';
import type { EvalCase } from '../model/eval-case.ts';
import type { Metric } from '../model/metric.ts';
import type { Score } from '../model/score.ts';
import { type ModelServer, startModelServer } from './model-server.ts';

type Judging = {
  server: ModelServer;
  models: Models;
  score(metric: string | Metric, evalCase?: EvalCase, options?: ScoreOptions): Promise<Score>;
};

/** A question, its answer and a document, unless `fields` says otherwise. */
export function answered(response = 'Paris is the capital.', fields: Partial<EvalCase> = {}): EvalCase {
  return {
    id: 'case',
    prompt: contentOf('user', 'What is the capital of France?'),
    response: contentOf('model', response),
    context: [{ text: 'The capital of France is Paris.' }],
    conversation_history: [],
    intermediate_events: [],
    traceIds: [],
    ...fields,
  };
}

/** A judge and an embedder on a stand-in server that lasts until the end of the test. */
export async function judging(
  config: { judge?: ModelConfig; embedder?: ModelConfig } = {},
  respond?: Parameters<typeof startModelServer>[0],
): Promise<Judging> {
  const server = await startModelServer(respond);
  onTestFinished(server.close);
  const models = createModels(
    { judge: 'gpt-4o-mini', embedder: 'text-embedding-3-small', ...config },
    { env: server.env },
  );
  return {
    server,
    models,
    score: async (metric, evalCase = answered(), options = {}) =>
      scoreCase(typeof metric === 'string' ? metricRegistry().resolve(metric) : metric, evalCase, {
        models,
        ...options,
      }),
  };
}

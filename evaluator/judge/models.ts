import { type ModelCache, memoryCache, rememberIn } from './cache.ts';
import { connectEmbedder } from './embedder.ts';
import { askJudge } from './judge.ts';
import { connectModel } from './language-model.ts';
import type { Models } from './lending.ts';
import { chosenModel, type ModelConfig, type Surroundings } from './settings.ts';

type Options = { env?: Surroundings['env']; cache?: ModelCache };

/**
 * The judge and the embedder that `TRACEGRADE_JUDGE` and `TRACEGRADE_EMBEDDER` name, or else the config. Throws if
 * their settings are invalid. Nothing is loaded or sent until a metric makes a call.
 *
 *     const models = createModels({ judge: 'openai/gpt-4o-mini' });
 *     const score = await scoreCase(metric, evalCase, { models });
 */
export function createModels(
  config: { judge?: ModelConfig; embedder?: ModelConfig; prices?: Surroundings['prices'] } = {},
  { env, cache = memoryCache() }: Options = {},
): Models {
  const judge = chosenModel('judge', config.judge, { env, prices: config.prices });
  const embedder = chosenModel('embedder', config.embedder, { env, prices: config.prices });
  const model = judge && connectModel(judge);
  return {
    judge: model && { settings: model.settings, ask: (request, loan) => askJudge(model, request, loan) },
    embedder: embedder && connectEmbedder(embedder),
    remember: rememberIn(cache),
  };
}

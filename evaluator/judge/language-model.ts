import type { LanguageModelV3CallOptions, LanguageModelV3GenerateResult } from '@ai-sdk/provider';
import { type CallOptions, createCaller } from './caller.ts';
import { loadLanguageModel } from './providers.ts';
import type { ModelSettings } from './settings.ts';

/** The AI SDK's own request: `prompt` (the messages), `tools`, `temperature`, `responseFormat` and so on. */
export type ModelRequest = Omit<LanguageModelV3CallOptions, 'abortSignal'>;

/** `text` is the answer without the model's reasoning. */
export type ModelReply = LanguageModelV3GenerateResult & { text: string };

export type LanguageModel = {
  settings: ModelSettings;
  /** All calls share the model's limits. Rejects with a `ModelError` once the retries are spent. */
  generate(request: ModelRequest, options?: CallOptions): Promise<ModelReply>;
};

// What providers add to a request themselves: the chat template, and a preamble on schemas or tools.
const HIDDEN_TOKENS = 1000;

/**
 * A model by name, for the judge and for anything else that calls one. Nothing is loaded until the first call.
 *
 *     const model = connectModel(modelSettings('gpt-4o-mini'));
 *     const { text } = await model.generate({ prompt: [{ role: 'user', content: [{ type: 'text', text: 'Hi' }] }] });
 */
export function connectModel(settings: ModelSettings): LanguageModel {
  const call = createCaller(settings, loadLanguageModel);
  return {
    settings,
    async generate(request, options = {}) {
      const maxOutputTokens = request.maxOutputTokens ?? settings.maxOutputTokens;
      // No token is shorter than a byte.
      const most = { input: Buffer.byteLength(JSON.stringify(request)) + HIDDEN_TOKENS, output: maxOutputTokens };
      const result = await call(
        {
          most,
          send: (model, abortSignal) => model.doGenerate({ ...request, maxOutputTokens, abortSignal }),
          usageOf: ({ usage: { inputTokens, outputTokens } }: LanguageModelV3GenerateResult) =>
            inputTokens.total
              ? {
                  input: inputTokens.total,
                  output: outputTokens.total ?? most.output,
                  cacheRead: inputTokens.cacheRead,
                  cacheWrite: inputTokens.cacheWrite,
                }
              : most,
        },
        options,
      );
      return { ...result, text: result.content.map((part) => (part.type === 'text' ? part.text : '')).join('') };
    },
  };
}

import type { EmbeddingModelV3Result } from '@ai-sdk/provider';
import { cleanText } from '../../model/text.ts';
import { createCaller } from './caller.ts';
import { BYTES_PER_TOKEN, fitFields } from './fit.ts';
import type { Models } from './lending.ts';
import { type Loan, untraced } from './loan.ts';
import { ModelError } from './model-error.ts';
import { loadEmbeddingModel } from './providers.ts';
import { INPUT_TOKENS, type ModelSettings } from './settings.ts';

/** Each text is a call of its own, so that a reference or a response is paid for once, whichever metric reads it. */
export function connectEmbedder(settings: ModelSettings): Models['embedder'] {
  const call = createCaller(settings, loadEmbeddingModel);
  const room = (settings.maxInputTokens ?? INPUT_TOKENS.embedder) * BYTES_PER_TOKEN;

  async function compute(value: string, loan: Loan): Promise<string> {
    const bytes = Buffer.byteLength(value);
    const { embeddings } = await call(
      {
        most: { input: bytes + 2, output: 0 },
        send: (model, abortSignal) => model.doEmbed({ values: [value], abortSignal }),
        // Gemini does not say what an embedding used.
        usageOf: ({ usage }: EmbeddingModelV3Result) => ({
          input: usage?.tokens || Math.ceil(bytes / BYTES_PER_TOKEN),
          output: 0,
        }),
      },
      loan.options,
    );
    const [vector] = embeddings;
    if (!vector?.some(Boolean)) throw new ModelError('malformed', `${settings.name} returned no vector.`);
    return JSON.stringify(vector);
  }

  return {
    settings,
    async embed(text, loan) {
      if (!text.trim()) throw new Error('An empty text has no embedding.');
      const { fields, cuts } = fitFields([{ name: 'embedded text', texts: [cleanText(text)] }], room);
      const value = fields[0]?.texts[0] as string;
      loan.cuts.push(...cuts);
      const identity = [settings.name, settings.baseUrl, value];
      return JSON.parse(await loan.remember(identity, () => untraced(() => compute(value, loan)), loan.options.signal));
    },
  };
}

import type { EmbeddingModelV3, LanguageModelV3, ProviderV3 } from '@ai-sdk/provider';
import { messageOf } from '../../model/text.ts';
import { ModelError } from './model-error.ts';
import { PROVIDERS } from './model-names.ts';
import type { ModelSettings } from './settings.ts';

export type EmbeddingModel = Pick<EmbeddingModelV3, 'doEmbed'>;

/** The AI SDK's model for these settings. Only that provider's package is loaded, and nothing is sent. */
export async function loadLanguageModel(settings: ModelSettings): Promise<LanguageModelV3> {
  if (settings.provider === 'local') {
    throw new ModelError(
      'unconfigured',
      'local/ is for embedders. Serve a local judge, and name it compatible/<model>.',
    );
  }
  return (await loadProvider(settings)).languageModel(settings.id);
}

export async function loadEmbeddingModel(settings: ModelSettings): Promise<EmbeddingModel> {
  if (settings.provider === 'anthropic') throw new ModelError('unconfigured', 'Anthropic has no embedding models.');
  if (settings.provider === 'local') return loadLocalEmbedder(settings.id);
  return (await loadProvider(settings)).embeddingModel(settings.id);
}

async function loadProvider(settings: ModelSettings): Promise<Pick<ProviderV3, 'languageModel' | 'embeddingModel'>> {
  const { provider, apiKey, baseUrl: baseURL = '', project, location = 'global' } = settings;
  const { keys, keyless } = PROVIDERS[provider];
  if (!apiKey && !keyless) throw new ModelError('auth', `${settings.name} has no key: set ${keys[0]}.`);
  // The vendors' own clients take the address without a version, so their users' variables often have none.
  const versioned = (version: string): string =>
    URL.parse(baseURL)?.pathname === '/' ? new URL(version, baseURL).href : baseURL;
  switch (provider) {
    case 'openai': {
      const openai = (await import('@ai-sdk/openai')).createOpenAI({ apiKey, baseURL });
      // Chat completions, which gateways speak too. The default, the Responses API, also stores what it is sent.
      return { languageModel: openai.chat, embeddingModel: openai.embeddingModel };
    }
    case 'anthropic':
      return (await import('@ai-sdk/anthropic')).createAnthropic({ apiKey, baseURL: versioned('v1') });
    case 'google':
      return (await import('@ai-sdk/google')).createGoogleGenerativeAI({ apiKey, baseURL: versioned('v1beta') });
    case 'vertex': {
      if (!apiKey && !project) {
        throw new ModelError('auth', `${settings.name} needs GOOGLE_CLOUD_PROJECT or ${keys[0]} to be set.`);
      }
      const { createVertex } = await importPeer<typeof import('@ai-sdk/google-vertex')>('@ai-sdk/google-vertex', 4);
      return createVertex({ apiKey, baseURL: settings.baseUrl, project, location });
    }
    default: {
      const { createOpenAICompatible } = await import('@ai-sdk/openai-compatible');
      return createOpenAICompatible({ name: provider, apiKey, baseURL, supportsStructuredOutputs: true });
    }
  }
}

type Transformers = {
  pipeline(
    task: 'feature-extraction',
    model: string,
  ): Promise<(texts: string[], options: { pooling: 'mean' }) => Promise<{ tolist(): number[][] }>>;
};

async function loadLocalEmbedder(id: string): Promise<EmbeddingModel> {
  const { pipeline } = await importPeer<Transformers>('@huggingface/transformers', 3);
  const extract = await pipeline('feature-extraction', id).catch((error) => {
    throw new ModelError('unconfigured', `local/${id} cannot be loaded: ${messageOf(error)}`);
  });
  return {
    doEmbed: async ({ values }) => ({
      embeddings: (await extract(values, { pooling: 'mean' })).tolist(),
      warnings: [],
    }),
  };
}

async function importPeer<Module>(name: string, major: number): Promise<Module> {
  try {
    return await import(name);
  } catch (error) {
    throw new ModelError('unconfigured', `This model needs \`npm install ${name}@${major}\`. ${messageOf(error)}`);
  }
}

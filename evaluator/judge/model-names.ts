import { UserError } from '../../model/errors.ts';

type ProviderFacts = {
  /** Other prefixes for it, from LiteLLM and Genkit. */
  aliases?: string[];
  /** Matches its models' names when they have no prefix. */
  bare?: RegExp;
  /** Variables that may hold its key, and its address. The first that is set wins. */
  keys: string[];
  urls?: string[];
  url?: string;
  /** It can work without a key. */
  keyless?: true;
};

const FACTS = {
  openai: {
    bare: /^(?:gpt-|chatgpt-|o\d|ft:|text-embedding-(?:3|ada))/i,
    keys: ['OPENAI_API_KEY'],
    urls: ['OPENAI_BASE_URL', 'OPENAI_API_BASE'],
    url: 'https://api.openai.com/v1',
  },
  anthropic: {
    bare: /^claude-/i,
    keys: ['ANTHROPIC_API_KEY'],
    urls: ['ANTHROPIC_BASE_URL'],
    url: 'https://api.anthropic.com/v1',
  },
  google: {
    aliases: ['gemini', 'googleai'],
    bare: /^(?:gemini-|gemma-|text-embedding-0)/i,
    keys: ['GEMINI_API_KEY', 'GOOGLE_GENERATIVE_AI_API_KEY', 'GOOGLE_API_KEY'],
    urls: ['GOOGLE_GEMINI_BASE_URL'],
    url: 'https://generativelanguage.googleapis.com/v1beta',
  },
  vertex: {
    aliases: ['vertex_ai', 'vertexai'],
    keys: ['GOOGLE_VERTEX_API_KEY'],
    urls: ['GOOGLE_VERTEX_BASE_URL'],
    keyless: true,
  },
  compatible: {
    aliases: ['hosted_vllm', 'litellm_proxy'],
    keys: ['TRACEGRADE_COMPATIBLE_API_KEY'],
    urls: ['TRACEGRADE_COMPATIBLE_URL'],
    keyless: true,
  },
  groq: { keys: ['GROQ_API_KEY'], url: 'https://api.groq.com/openai/v1' },
  mistral: { keys: ['MISTRAL_API_KEY'], url: 'https://api.mistral.ai/v1' },
  ollama: { aliases: ['ollama_chat'], keys: [], url: 'http://localhost:11434/v1', keyless: true },
  openrouter: { keys: ['OPENROUTER_API_KEY'], url: 'https://openrouter.ai/api/v1' },
  xai: { keys: ['XAI_API_KEY'], url: 'https://api.x.ai/v1' },
  local: { keys: [], keyless: true },
} satisfies Record<string, ProviderFacts>;

export type Provider = keyof typeof FACTS;

export const PROVIDERS: Record<Provider, ProviderFacts> = FACTS;

/** `name` is the one spelling of `provider/id` that versions and caches use. */
export type ModelName = { name: string; provider: Provider; id: string };

/** Reads `provider/model`, or a bare name such as `gpt-4o`. Throws if it names no provider. */
export function parseModelName(text: string): ModelName {
  const [first = '', ...rest] = text.trim().split('/');
  const prefix = first.toLowerCase();
  const id = rest.length > 0 ? rest.join('/') : first;
  const providers = Object.keys(PROVIDERS) as Provider[];
  const provider = providers.find((name) =>
    rest.length > 0 ? name === prefix || PROVIDERS[name].aliases?.includes(prefix) : PROVIDERS[name].bare?.test(id),
  );
  if (!provider || !id) {
    throw new UserError(
      `"${text}" is not a model name. Write provider/model, with one of ${providers.join(', ')}. ` +
        'For any other chat-completions server, write compatible/<model> and set TRACEGRADE_COMPATIBLE_URL.',
    );
  }
  return { name: `${provider}/${id}`, provider, id };
}

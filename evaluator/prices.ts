import { calcPrice, findProvider, type ModelInfo, type ModelPrice, type Provider } from '@pydantic/genai-prices';
import { z } from 'zod';
import type { Usage } from '../model/reconstruction.ts';

const dollars = z.number().nonnegative();

/**
 * The config's `prices`: dollars per million tokens, by model name with or without its provider. Cached tokens cost
 * the same as other input unless they have a price of their own.
 */
export const priceOverridesSchema = z.record(
  z.string().min(1),
  z.strictObject({ input: dollars, output: dollars, cacheRead: dollars.optional(), cacheWrite: dollars.optional() }),
);

export type PriceOverrides = z.infer<typeof priceOverridesSchema>;
type Rates = PriceOverrides[string];

/** `at` is when the call was made, in epoch milliseconds, since list prices change. Default: now. */
type CostOptions = { prices?: PriceOverrides; provider?: string; at?: number };

/** What one call cost in dollars, or null if the model's price is unknown. `model` may be `provider/model`. */
export function costOf(model: string, usage: Usage, options: CostOptions = {}): number | null {
  const rates =
    (options.prices && ownRates(model, options.prices, options.provider)) ?? listRates(model, usage, options);
  if (!rates) return null;
  const { cacheRead = 0, cacheWrite = 0 } = usage;
  const perMillion =
    Math.max(usage.input - cacheRead - cacheWrite, 0) * rates.input +
    cacheRead * (rates.cacheRead ?? rates.input) +
    cacheWrite * (rates.cacheWrite ?? rates.input) +
    usage.output * rates.output;
  return perMillion / 1e6;
}

/** A price for `gpt-4o` also covers `openai/gpt-4o` and the dated `gpt-4o-2024-08-06`. */
function ownRates(model: string, prices: PriceOverrides, provider: string | undefined): Rates | undefined {
  const names = [`${provider}/${model}`, model, model.slice(model.indexOf('/') + 1)];
  const undated = names.map((name) => name.replace(/[-@]\d{4}-?\d\d-?\d\d$/, ''));
  const key = [...names, ...undated].find((name) => Object.hasOwn(prices, name));
  return key === undefined ? undefined : prices[key];
}

// The library's own calculation takes longer than all the rest of reconstructing a trace, so it only finds the rates.
function listRates(model: string, usage: Usage, { provider, at = Date.now() }: CostOptions): Rates | undefined {
  const price = listPrice(model, provider, at);
  const rate = (key: string): number | undefined => {
    const entry = price?.[key];
    if (typeof entry !== 'object') return entry;
    return entry.tiers.findLast((tier) => usage.input > tier.start)?.price ?? entry.base;
  };
  const input = rate('input_mtok');
  // An empty price is a free model; one with other units only, such as seconds of audio, cannot be applied to tokens.
  if (!price || (input === undefined && Object.keys(price).length > 0)) return undefined;
  return {
    input: input ?? 0,
    output: rate('output_mtok') ?? 0,
    cacheRead: rate('cache_read_mtok'),
    cacheWrite: rate('cache_write_mtok'),
  };
}

type Listing = { name: string; provider: Provider; prices: ModelInfo['prices']; slot?: number; current?: ModelPrice };

const MAX_LISTINGS = 2000;
const MAX_NAME_LENGTH = 300;
/** Prices that depend on the date or the time of day change on these boundaries. */
const SLOT_MS = 30 * 60_000;
const listings = new Map<string, Listing | undefined>();

function listPrice(model: string, provider: string | undefined, at: number): ModelPrice | undefined {
  const key = `${provider} ${model}`;
  if (key.length > MAX_NAME_LENGTH) return undefined;
  if (!listings.has(key)) {
    if (listings.size >= MAX_LISTINGS) listings.clear();
    listings.set(key, findListing(model, provider));
  }
  const listing = listings.get(key);
  if (!listing || !Array.isArray(listing.prices)) return listing?.prices as ModelPrice | undefined;
  const slot = Math.floor(at / SLOT_MS);
  if (listing.slot !== slot) {
    const options = { providerId: listing.provider.id, timestamp: new Date(at) };
    listing.current = calcPrice({}, listing.name, options)?.model_price;
    listing.slot = slot;
  }
  return listing.current;
}

/** Runtimes that serve open models on the user's own machines, where no vendor's price applies. */
const SELF_HOSTED = /^(?:ollama|vllm|lm.?studio|llama.?cpp)/i;

/** Traces often name a client library or a framework as the provider, so the model's maker is tried last. */
function findListing(model: string, provider: string | undefined): Listing | undefined {
  if (SELF_HOSTED.test(provider ?? '') || SELF_HOSTED.test(model)) return undefined;
  const prefix = model.includes('/') ? model.slice(0, model.indexOf('/')) : undefined;
  const bare = model.slice(model.lastIndexOf('/') + 1);
  const attempts = [
    [model, provider],
    [model.slice(model.indexOf('/') + 1), prefix],
    [bare, undefined],
  ] as const;
  for (const [index, [name, providerId]] of attempts.entries()) {
    if (index < 2 && !(providerId && findProvider({ providerId }))) continue;
    const found = calcPrice({}, name, { providerId });
    if (found) return { name, provider: found.provider, prices: found.model.prices };
  }
  return undefined;
}

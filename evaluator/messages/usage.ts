import { isObject, type Json } from '../../model/json.ts';
import type { Usage } from '../../model/reconstruction.ts';
import { asNumber, asObject } from './values.ts';

type Counts = { [Key in keyof Usage]?: Json };

/** Usage from counts as they were recorded, or `undefined` if neither input nor output was. */
export function usageOf(counts: Counts): Usage | undefined {
  const input = count(counts.input);
  const output = count(counts.output);
  // Producers write zeros for a stream that reported nothing.
  if (!input && !output) return undefined;
  const usage: Usage = { input: input ?? 0, output: output ?? 0 };
  const cacheRead = count(counts.cacheRead) ?? 0;
  const cacheWrite = count(counts.cacheWrite) ?? 0;
  const reasoning = count(counts.reasoning) ?? 0;
  if (cacheRead) usage.cacheRead = cacheRead;
  if (cacheWrite) usage.cacheWrite = cacheWrite;
  if (reasoning) usage.reasoning = reasoning;
  // A part larger than its whole shows that the producer counts it apart.
  if (cacheRead + cacheWrite > usage.input) usage.input += cacheRead + cacheWrite;
  if (reasoning > usage.output) usage.output += reasoning;
  return usage;
}

function count(value: Json | undefined): number | undefined {
  const number = asNumber(value);
  return number !== undefined && number >= 0 && number <= Number.MAX_SAFE_INTEGER ? Math.round(number) : undefined;
}

/** The sum of the counts that are there. */
export function addCounts(...values: (Json | undefined)[]): number {
  return values.reduce<number>((sum, value) => sum + (count(value) ?? 0), 0);
}

/** Reads a vendor's usage object. Anthropic and Bedrock count cached tokens apart, as Gemini does thoughts. */
export function readUsage(usage: Json | undefined): Usage | undefined {
  if (!isObject(usage)) return undefined;
  const input = asObject(usage.prompt_tokens_details ?? usage.input_tokens_details ?? usage.input_token_details);
  const output = asObject(usage.completion_tokens_details ?? usage.output_tokens_details ?? usage.output_token_details);
  const readApart = usage.cache_read_input_tokens ?? usage.cacheReadInputTokens;
  const writtenApart = usage.cache_creation_input_tokens ?? usage.cacheWriteInputTokens;
  const thoughts = usage.thoughtsTokenCount ?? usage.thoughts_token_count ?? usage.thoughtsTokens;
  const cached = usage.cachedContentTokenCount ?? usage.cached_content_token_count ?? usage.cachedContentTokens;
  return usageOf({
    input:
      usage.prompt_tokens ??
      usage.promptTokens ??
      usage.promptTokenCount ??
      usage.prompt_token_count ??
      addCounts(usage.input_tokens ?? usage.inputTokens, readApart, writtenApart),
    output:
      usage.completion_tokens ??
      usage.completionTokens ??
      addCounts(
        usage.output_tokens ?? usage.outputTokens ?? usage.candidatesTokenCount ?? usage.candidates_token_count,
        thoughts,
      ),
    cacheRead: readApart ?? cached ?? input.cached_tokens ?? input.cache_read,
    cacheWrite: writtenApart ?? input.cache_creation,
    reasoning: thoughts ?? output.reasoning_tokens ?? output.reasoning,
  });
}

import type { Json, JsonObject } from '../../model/json.ts';
import { asList, asNumber, asObject, asText } from '../messages/values.ts';

/** Each number's name here and in Gemini and Genkit, and then OpenAI's. */
export const SAMPLING_NUMBERS = [
  ['temperature', 'temperature'],
  ['topP', 'top_p'],
  ['topK', 'top_k'],
  ['maxOutputTokens', 'max_completion_tokens'],
  ['seed', 'seed'],
  ['presencePenalty', 'presence_penalty'],
  ['frequencyPenalty', 'frequency_penalty'],
] as const;

/** The settings that all vendors share, by the AI SDK's names. */
export type Sampling = Partial<Record<(typeof SAMPLING_NUMBERS)[number][0], number>> & {
  stopSequences?: string[];
  responseFormat?: { type: 'json'; schema?: Json };
  toolChoice?: { type: 'auto' | 'none' | 'required' } | { type: 'tool'; toolName: string };
};

/** Reads a case's `request_settings`, whichever vendor they were written for. */
export function samplingOf(settings: JsonObject = {}): Sampling {
  const config = {
    ...settings,
    ...asObject(settings.generationConfig ?? settings.generation_config ?? settings.config),
  };
  const get = (name: string): Json | undefined => spelledEitherWay(config, name);
  const sampling: Sampling = {};
  for (const [name, openAiName] of SAMPLING_NUMBERS) {
    const value = asNumber(get(name) ?? config[openAiName] ?? (name === 'maxOutputTokens' ? config.max_tokens : null));
    if (value !== undefined) sampling[name] = value;
  }
  const stops = asList(get('stopSequences') ?? config.stop).filter((stop) => typeof stop === 'string');
  if (stops.length > 0) sampling.stopSequences = stops;

  const format = asObject(config.response_format ?? config.output);
  const schema =
    asObject(format.json_schema).schema ?? format.schema ?? get('responseJsonSchema') ?? get('responseSchema');
  if (schema || /json/.test(asText(format.type ?? format.format ?? get('responseMimeType')) ?? '')) {
    sampling.responseFormat = { type: 'json', ...(schema ? { schema } : {}) };
  }

  const calling = asObject(spelledEitherWay(asObject(get('toolConfig')), 'functionCallingConfig'));
  const allowed = asList(spelledEitherWay(calling, 'allowedFunctionNames'));
  const choice = get('toolChoice') ?? calling.mode;
  const type = asText(choice)?.toLowerCase().replace('any', 'required');
  const toolName = asText(asObject(asObject(choice).function).name ?? (allowed.length === 1 ? allowed[0] : null));
  if (toolName) sampling.toolChoice = { type: 'tool', toolName };
  else if (type === 'auto' || type === 'none' || type === 'required') sampling.toolChoice = { type };
  return sampling;
}

function spelledEitherWay(object: JsonObject, camelCase: string): Json | undefined {
  return object[camelCase] ?? object[camelCase.replace(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`)];
}

/** Whose words the settings are in. Those that are not Google's go by OpenAI's names. */
export function vendorOf(settings: JsonObject): 'gemini' | 'genkit' | 'openai' {
  const names = Object.keys(settings);
  if (names.some((name) => /^(?:generation_?config|safety_?settings|tool_?config|labels)$/i.test(name)))
    return 'gemini';
  return names.some((name) => ['config', 'output', 'docs', 'toolChoice'].includes(name)) ? 'genkit' : 'openai';
}

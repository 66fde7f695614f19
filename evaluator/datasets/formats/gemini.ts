import type { Content, Part } from '../../../model/content.ts';
import { isObject, type Json, type JsonObject } from '../../../model/json.ts';
import { samplingOf, vendorOf } from '../request-settings.ts';
import { exchangeRow, type Vendor } from './exchange-row.ts';
import { withoutData } from './flat-row.ts';
import { jsonLines } from './format.ts';

const FINISH_REASONS = {
  stop: 'STOP',
  tool_call: 'STOP',
  length: 'MAX_TOKENS',
  content_filter: 'SAFETY',
  error: 'OTHER',
  abandoned: 'OTHER',
  other: 'OTHER',
};

const vendor: Vendor = {
  request: ({ system_instruction: system, tools, request_settings = {} }, turns) => ({
    contents: turns.map(contentOf),
    // Vertex's evaluation reads only this spelling.
    system_instruction: system && { parts: withoutData(system).parts },
    tools: tools?.length ? [{ functionDeclarations: tools }] : undefined,
    ...settingsOf(request_settings),
  }),
  response: (reply, reason) => ({
    candidates: [{ content: contentOf(reply), finishReason: FINISH_REASONS[reason ?? 'stop'] }],
  }),
};

export const gemini = jsonLines('gemini', (evalCase) => exchangeRow(evalCase, vendor));

function contentOf({ role, parts }: Content): Json {
  return { role, parts: parts.map(partOf) };
}

function partOf(part: Part): Json {
  if ('function_call' in part) return { functionCall: part.function_call };
  if ('inline_data' in part)
    return { inlineData: { mimeType: part.inline_data.mime_type, data: part.inline_data.data } };
  if ('file_data' in part) {
    const { mime_type: mimeType, file_uri: fileUri } = part.file_data;
    return { fileData: { ...(mimeType && { mimeType }), fileUri } };
  }
  if (!('function_response' in part)) return part;
  // Gemini takes only an object as a result.
  const { error, response, ...call } = part.function_response;
  return {
    functionResponse: { ...call, response: isObject(response) ? response : error ? { error } : { output: response } },
  };
}

function settingsOf(settings: JsonObject): JsonObject {
  if (vendorOf(settings) === 'gemini') return settings;
  const { responseFormat, toolChoice, ...sampling } = samplingOf(settings);
  const generationConfig: JsonObject = { ...sampling };
  if (responseFormat) generationConfig.responseMimeType = 'application/json';
  if (responseFormat?.schema) generationConfig.responseJsonSchema = responseFormat.schema;
  const written: JsonObject = Object.keys(generationConfig).length > 0 ? { generationConfig } : {};
  if (!toolChoice) return written;
  const mode = { auto: 'AUTO', none: 'NONE', required: 'ANY', tool: 'ANY' }[toolChoice.type];
  const only = toolChoice.type === 'tool' && { allowedFunctionNames: [toolChoice.toolName] };
  return { ...written, toolConfig: { functionCallingConfig: { mode, ...only } } };
}

import type { FunctionCall, FunctionResponse, Part } from '../../model/content.ts';
import { isObject, type Json, type JsonObject, jsonText } from '../../model/json.ts';
import { readMedia } from './media.ts';
import { asList, asObject, asText, structured } from './values.ts';

/** Reads the content of a message: text, one part or a list of parts. A part of unknown shape is kept as data. */
export function readParts(content: Json | undefined): Part[] {
  const parts: Part[] = [];
  for (const item of asList(content)) {
    const part = isObject(item) ? readPart(item) : typeof item === 'string' ? textPart(item) : { data: item };
    if (part !== null) parts.push(part ?? { data: item });
  }
  return parts;
}

/** Null for a part that says nothing, and undefined for one of unknown shape. */
export function readPart(part: JsonObject): Part | null | undefined {
  const type = part.type ?? part.part_kind ?? part.block_type;
  return typeof type === 'string' ? readTypedPart(type, part) : readKeyedPart(part);
}

/** OpenAI, Anthropic, LangChain, the AI SDK and the GenAI conventions name a part's type in a field. */
function readTypedPart(type: string, part: JsonObject): Part | null | undefined {
  switch (type) {
    case 'text':
    case 'input_text':
    case 'output_text':
    case 'user-prompt':
    case 'refusal':
      return textPart(part.text ?? part.content ?? part.refusal);
    case 'reasoning':
    case 'thinking':
    case 'redacted_thinking':
      return thoughtPart(part.text ?? part.thinking ?? part.reasoning ?? part.content ?? summaryOf(part));
    case 'tool_call':
    case 'tool-call':
    case 'tool_use':
    case 'function':
    case 'function_call':
    case 'custom_tool_call':
    case 'server_tool_call':
    case 'server_tool_use':
    case 'mcp_tool_use':
      return { function_call: readCall(part) };
    case 'tool_call_response':
    case 'server_tool_call_response':
    case 'tool-result':
    case 'tool-return':
    case 'function_call_output':
    case 'function_call_result':
    case 'custom_tool_call_output':
      return { function_response: readResult(part) };
    case 'image':
    case 'image_url':
    case 'image-url':
    case 'input_image':
    case 'file':
    case 'input_file':
    case 'document':
    case 'blob':
    case 'binary':
    case 'uri':
      return readMedia(part);
    case 'audio':
    case 'input_audio':
      return readMedia(part, 'audio');
    case 'step-start':
      return null;
    default:
      return type.endsWith('tool_result') ? { function_response: readResult(part) } : undefined;
  }
}

/** Gemini, Genkit and Bedrock tell a part's type by which field is set. Python SDKs write the others as null. */
function readKeyedPart(part: JsonObject): Part | null | undefined {
  const call = part.function_call ?? part.functionCall ?? part.toolRequest ?? part.toolUse ?? part.tool_call;
  if (isObject(call)) return { function_call: readCall(call) };
  const result = part.function_response ?? part.functionResponse ?? part.toolResponse ?? part.toolResult;
  if (isObject(result)) return { function_response: readResult(result) };
  // Haystack's result holds the call that it answers.
  const { origin, result: value = null, error = null } = asObject(part.tool_call_result ?? part);
  if (isObject(origin)) return { function_response: readResult({ ...origin, result: value, is_error: error }) };
  if (typeof part.text === 'string') return part.thought ? thoughtPart(part.text) : textPart(part.text);
  const reasoning = part.reasoning ?? asObject(asObject(part.reasoningContent).reasoningText).text;
  if (typeof reasoning === 'string') return thoughtPart(reasoning);
  const media = part.inline_data ?? part.inlineData ?? part.file_data ?? part.fileData ?? part.media ?? part.document;
  if (isObject(media)) return readMedia(media);
  if (isObject(part.image)) return readMedia(part.image, 'image');
  if (part.cachePoint) return null;
  const data = part.data ?? part.json;
  return data === undefined ? undefined : { data };
}

function textPart(text: Json | undefined): Part | null {
  return text === undefined || text === null || text === '' ? null : { text: jsonText(text) };
}

function thoughtPart(text: Json | undefined): Part | null {
  return typeof text === 'string' && text !== '' ? { text, thought: true } : null;
}

function summaryOf(reasoning: JsonObject): string {
  return asList(reasoning.summary)
    .map((item) => asText(asObject(item).text))
    .join('\n');
}

/** The Responses API gives an item an `id` of its own, but pairs by `call_id`. */
function idOf(fields: JsonObject): string | undefined {
  const { call_id, callId, tool_call_id, toolCallId, tool_use_id, toolUseId, ref, id } = fields;
  return asText(call_id ?? callId ?? tool_call_id ?? toolCallId ?? tool_use_id ?? toolUseId ?? ref ?? id);
}

/** Reads a request to call a tool. Arguments sent as JSON text are parsed. */
export function readCall(call: JsonObject): FunctionCall {
  const fields = isObject(call.function) ? call.function : call;
  const name = asText(fields.name ?? fields.toolName ?? fields.tool_name) ?? '';
  const sent = fields.arguments ?? fields.args ?? fields.input ?? fields.tool_kwargs ?? call.server_tool_call;
  const args = sent === undefined || sent === null || sent === '' ? {} : structured(sent);
  const id = idOf(call);
  return id ? { id, name, args } : { name, args };
}

/** Reads what a tool returned, from a part or from a whole message. The name is empty if the vendor leaves it out. */
export function readResult(result: JsonObject): FunctionResponse {
  let value = result.response ?? result.result ?? result.output ?? result.content ?? result.server_tool_call_response;
  let failed = result.is_error === true || result.isError === true || result.status === 'error';
  if (isObject(value) && 'value' in value && AI_SDK_OUTPUTS.has(value.type)) {
    failed ||= String(value.type).startsWith('error');
    value = value.value;
  }
  const name = asText(result.name ?? result.toolName ?? result.tool_name) ?? '';
  const response = structured(withoutBlocks(value ?? null));
  const id = idOf(result);
  const read: FunctionResponse = id ? { id, name, response } : { name, response };
  const error = asText(result.error) ?? (failed ? jsonText(response) : undefined);
  if (error !== undefined) read.error = error;
  return read;
}

const AI_SDK_OUTPUTS = new Set<Json | undefined>(['text', 'json', 'content', 'error-text', 'error-json']);

/** Anthropic and Bedrock wrap a result in content blocks. */
function withoutBlocks(value: Json): Json {
  if (!Array.isArray(value) || value.length === 0) return value;
  const blocks = value.map(asObject);
  const lone = blocks.length === 1 && Object.keys(blocks[0] ?? {}).length === 1 ? blocks[0] : undefined;
  if (lone) return lone.json ?? lone.text ?? value;
  const allText = blocks.every(
    (block) => (block.type ?? block.block_type) === 'text' && typeof (block.text ?? block.content) === 'string',
  );
  return allText ? blocks.map((block) => block.text ?? block.content).join('') : value;
}

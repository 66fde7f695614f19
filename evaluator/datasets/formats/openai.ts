import { type Content, type Part, textOf } from '../../../model/content.ts';
import { type Json, type JsonObject, jsonText } from '../../../model/json.ts';
import { SAMPLING_NUMBERS, samplingOf, vendorOf } from '../request-settings.ts';
import { exchangeRow, type Vendor } from './exchange-row.ts';
import { jsonLines } from './format.ts';

const vendor: Vendor = {
  request: ({ system_instruction: system, tools, request_settings = {} }, turns) => ({
    ...settingsOf(request_settings),
    messages: messagesOf(system ? [system, ...turns] : turns),
    tools: tools?.length ? tools.map((tool) => ({ type: 'function', function: tool })) : undefined,
  }),
  response(reply, reason = 'stop') {
    const message = messagesOf([reply]).at(-1) ?? {};
    const finish_reason = message.tool_calls ? 'tool_calls' : reason;
    return { object: 'chat.completion', choices: [{ index: 0, message, finish_reason }] };
  },
};

export const openai = jsonLines('openai', (evalCase) => exchangeRow(evalCase, vendor));

function messagesOf(turns: Content[]): JsonObject[] {
  // OpenAI pairs a result with its call by id, where Gemini goes by name and order.
  const unanswered = new Map<string, string[]>();
  let count = 0;
  const newId = (name: string): string => {
    const ids = unanswered.get(name) ?? [];
    unanswered.set(name, ids);
    ids.push(`call_${++count}`);
    return `call_${count}`;
  };
  return turns.flatMap(({ role, parts }) => {
    const messages: JsonObject[] = [];
    const calls: Json[] = [];
    const said: Part[] = [];
    for (const part of parts) {
      if ('function_call' in part) {
        const { name, args, id = newId(name) } = part.function_call;
        calls.push({ id, type: 'function', function: { name, arguments: JSON.stringify(args) } });
      } else if ('function_response' in part) {
        const { name, response, id = unanswered.get(name)?.shift() ?? '' } = part.function_response;
        messages.push({ role: 'tool', tool_call_id: id, content: jsonText(response) });
      } else said.push(part);
    }
    const message = { role: role === 'model' ? 'assistant' : role, content: contentOf(said) };
    if (calls.length > 0) messages.push({ ...message, content: message.content || null, tool_calls: calls });
    else if (said.length > 0 || messages.length === 0) messages.push(message);
    return messages;
  });
}

function contentOf(parts: Part[]): Json {
  if (!parts.some((part) => 'inline_data' in part || 'file_data' in part)) return textOf({ role: 'user', parts });
  return parts.flatMap((part): Json[] => {
    if ('file_data' in part) return [{ type: 'image_url', image_url: { url: part.file_data.file_uri } }];
    if (!('inline_data' in part)) return [{ type: 'text', text: textOf({ role: 'user', parts: [part] }) }];
    const { mime_type: type, data } = part.inline_data;
    const url = `data:${type};base64,${data}`;
    if (type.startsWith('audio/')) return [{ type: 'input_audio', input_audio: { data, format: type.slice(6) } }];
    return [
      type.startsWith('image/')
        ? { type: 'image_url', image_url: { url } }
        : { type: 'file', file: { file_data: url } },
    ];
  });
}

function settingsOf(settings: JsonObject): JsonObject {
  if (vendorOf(settings) === 'openai') return settings;
  const { stopSequences, responseFormat, toolChoice, ...numbers } = samplingOf(settings);
  const written: JsonObject = {};
  for (const [name, openAiName] of SAMPLING_NUMBERS) {
    if (numbers[name] !== undefined && name !== 'topK') written[openAiName] = numbers[name];
  }
  if (stopSequences) written.stop = stopSequences;
  if (responseFormat) {
    const { schema } = responseFormat;
    written.response_format = schema
      ? { type: 'json_schema', json_schema: { name: 'response', schema } }
      : { type: 'json_object' };
  }
  if (toolChoice?.type === 'tool') written.tool_choice = { type: 'function', function: { name: toolChoice.toolName } };
  else if (toolChoice) written.tool_choice = toolChoice.type;
  return written;
}

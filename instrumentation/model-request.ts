import { fieldsOf } from './steps.ts';

/** A message part in the OpenTelemetry GenAI conventions. */
export type Part = { type: string; [field: string]: unknown };

export type ToolCall = { id?: string; name: string; args: unknown };

export type Message =
  | { role: 'system' | 'user' | 'assistant'; content: string; toolCalls?: ToolCall[] }
  | { role: 'tool'; content: unknown; toolCallId?: string };

export type ModelRequest = {
  model?: string;
  system?: string;
  messages: Message[];
  tools?: { name: string; description?: string; parameters?: unknown }[];
  temperature?: number;
  maxTokens?: number;
};

/** The messages of a request in our own shape, or in that of OpenAI, Anthropic, Gemini or the AI SDK. */
export function messagesOf(request: unknown): { role: unknown; parts: Part[] }[] | undefined {
  const { messages, contents, input, prompt } = fieldsOf(request);
  const given =
    typeof request === 'string' || Array.isArray(request) ? request : (messages ?? contents ?? input ?? prompt);
  if (typeof given === 'string') return [{ role: 'user', parts: partsOf(given) }];
  if (!Array.isArray(given)) return undefined;
  return given.map((message) => {
    const { role, type } = fieldsOf(message);
    const parts = partsOfMessage(message);
    if (parts.length > 0 && parts.every((part) => part.type === 'tool_call_response')) return { role: 'tool', parts };
    return { role: role === 'model' || (type && !role) ? 'assistant' : (role ?? 'user'), parts };
  });
}

export function partsOfMessage(message: unknown): Part[] {
  const { role, content, parts, refusal, toolCalls, tool_calls, toolCallId, tool_call_id } = fieldsOf(message);
  const id = toolCallId ?? tool_call_id;
  if (role === 'tool' && (id || !Array.isArray(content)))
    return [{ type: 'tool_call_response', id, response: content }];
  const own = partsOf(content ?? parts ?? refusal ?? (role ? undefined : message));
  const calls = toolCalls ?? tool_calls;
  return Array.isArray(calls) ? own.concat(calls.map(toolCallOf)) : own;
}

export function partsOf(content: unknown): Part[] {
  if (content === undefined || content === null || content === '') return [];
  return Array.isArray(content) ? content.map(partOf) : [partOf(content)];
}

function partOf(part: unknown): Part {
  if (typeof part === 'string') return { type: 'text', content: part };
  const fields = fieldsOf(part);
  const { type, text, thinking, functionCall, functionResponse } = fields;
  if (typeof text === 'string')
    return { type: type === 'reasoning' || fields.thought ? 'reasoning' : 'text', content: text };
  if (typeof thinking === 'string') return { type: 'reasoning', content: thinking };
  if (functionCall || type === 'tool_use' || type === 'tool-call' || type === 'function_call') {
    return toolCallOf(functionCall ?? part);
  }
  if (functionResponse || type === 'tool_result' || type === 'tool-result' || type === 'function_call_output') {
    const { id, tool_use_id, toolCallId, call_id, response, content, output } = fieldsOf(functionResponse ?? part);
    return {
      type: 'tool_call_response',
      id: tool_use_id ?? toolCallId ?? call_id ?? id,
      response: response ?? content ?? output,
    };
  }
  if (type === 'image_url') return { type: 'uri', modality: 'image', uri: fieldsOf(fields.image_url).url };
  const { data, mimeType, media_type } = fieldsOf(fields.inlineData ?? fields.source);
  if (data) return { type: 'blob', mime_type: mimeType ?? media_type, content: data };
  return { type: 'unknown', ...fields };
}

export function toolCallOf(call: unknown): Part {
  const { id, call_id, toolCallId, function: inner } = fieldsOf(call);
  const { name, toolName, args, input, arguments: text } = fieldsOf(inner ?? call);
  return {
    type: 'tool_call',
    id: call_id ?? toolCallId ?? id,
    name: name ?? toolName,
    arguments: args ?? input ?? parsed(text),
  };
}

export function toolDefinitionsOf(tools: unknown): unknown[] | undefined {
  if (!tools) return undefined;
  const list: unknown[] = Array.isArray(tools)
    ? tools.flatMap((tool) => fieldsOf(tool).functionDeclarations ?? fieldsOf(tool).function ?? tool)
    : Object.entries(tools).map(([name, tool]) => ({ name, description: fieldsOf(tool).description }));
  return list.map((tool) => {
    const { name, type, description, parameters, input_schema } = fieldsOf(tool);
    return { type: 'function', name: name ?? type, description, parameters: parameters ?? input_schema };
  });
}

function parsed(text: unknown): unknown {
  if (typeof text !== 'string') return text;
  // Digits that a double would round stay as the model wrote them.
  if (/\d{16}/.test(text)) return text;
  try {
    return JSON.parse(text || '{}');
  } catch {
    return text;
  }
}

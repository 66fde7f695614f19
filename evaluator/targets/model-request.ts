import type { LanguageModelV3FilePart, LanguageModelV3Message, LanguageModelV3TextPart } from '@ai-sdk/provider';
import { type Content, type Part, textOf } from '../../model/content.ts';
import type { EvalCase } from '../../model/eval-case.ts';
import { type JsonObject, jsonText } from '../../model/json.ts';
import { samplingOf } from '../datasets/request-settings.ts';
import type { ModelRequest } from '../judge/language-model.ts';

/** A case as the AI SDK's request: its system text, history, prompt, tool results so far, tools and settings. */
export function modelRequestOf(evalCase: EvalCase, defaults?: JsonObject): ModelRequest {
  const { system_instruction: system, conversation_history, prompt, intermediate_events, tools } = evalCase;
  if (!prompt) throw new Error('The row has no prompt.');
  const later = intermediate_events.map(({ content }) => content);
  return {
    ...samplingOf(defaults),
    ...samplingOf(evalCase.request_settings),
    prompt: messagesOf([system ?? [], conversation_history, prompt, later].flat()),
    tools: tools?.map(({ name, description, parameters }) => ({
      type: 'function',
      name,
      description,
      inputSchema: lowerCaseTypes(parameters ?? { type: 'object', properties: {} }),
    })),
  } as ModelRequest;
}

/** Gemini's own schemas say `OBJECT` and `STRING`, which other vendors refuse. */
function lowerCaseTypes(schema: unknown): unknown {
  return JSON.parse(JSON.stringify(schema), (key, value) =>
    key === 'type' && /^(?:OBJECT|ARRAY|STRING|NUMBER|INTEGER|BOOLEAN)$/.test(value) ? value.toLowerCase() : value,
  );
}

function messagesOf(turns: Content[]): LanguageModelV3Message[] {
  // Gemini pairs a result with its call by name and order, where the others need ids.
  const open: { name: string; id: string }[] = [];
  let count = 0;
  return turns.flatMap((turn): LanguageModelV3Message[] => {
    if (turn.role === 'system') return [{ role: 'system', content: textOf(turn) }];
    const said = turn.parts.flatMap(spoken);
    const results: LanguageModelV3Message & { role: 'tool' } = { role: 'tool', content: [] };
    const model: LanguageModelV3Message & { role: 'assistant' } = { role: 'assistant', content: [...said] };
    for (const part of turn.parts) {
      if ('function_call' in part) {
        const { name, args, id = `call_${++count}` } = part.function_call;
        open.push({ name, id });
        model.content.push({ type: 'tool-call', toolCallId: id, toolName: name, input: args });
      } else if ('function_response' in part) {
        const { name, response, id } = part.function_response;
        const at = open.findIndex((call) => (id ? call.id === id : call.name === name));
        const [call = { name, id: id ?? '' }] = at < 0 ? [] : open.splice(at, 1);
        const output = { type: 'text', value: jsonText(response) } as const;
        results.content.push({ type: 'tool-result', toolCallId: call.id, toolName: call.name, output });
      }
    }
    const own: LanguageModelV3Message = turn.role === 'model' ? model : { role: 'user', content: said };
    return [results, own].filter(({ content }) => content.length > 0);
  });
}

function spoken(part: Part): (LanguageModelV3TextPart | LanguageModelV3FilePart)[] {
  if ('text' in part) return part.thought ? [] : [{ type: 'text', text: part.text }];
  if ('data' in part) return [{ type: 'text', text: jsonText(part.data) }];
  if ('inline_data' in part)
    return [{ type: 'file', mediaType: part.inline_data.mime_type, data: part.inline_data.data }];
  if (!('file_data' in part)) return [];
  return [{ type: 'file', mediaType: part.file_data.mime_type ?? 'image/*', data: new URL(part.file_data.file_uri) }];
}

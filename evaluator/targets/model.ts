import { contentOf, type Part } from '../../model/content.ts';
import { UserError } from '../../model/errors.ts';
import type { EvalCase } from '../../model/eval-case.ts';
import { jsonText, parseJson } from '../../model/json.ts';
import { cleanText } from '../../model/text.ts';
import { costAt } from '../judge/caller.ts';
import { connectModel, type ModelReply } from '../judge/language-model.ts';
import { untraced } from '../judge/loan.ts';
import { ModelError } from '../judge/model-error.ts';
import { modelSettings, type Surroundings } from '../judge/settings.ts';
import { readDocuments } from '../messages/documents.ts';
import { readFinishReason } from '../messages/reply.ts';
import type { ModelTargetConfig } from './config.ts';
import { modelRequestOf } from './model-request.ts';
import type { Target, TargetReply } from './target.ts';
import { fieldsOf, fillTemplate } from './template.ts';

/** One call to a model for each case. Tools are offered and never run. */
export function modelTarget(name: string, config: ModelTargetConfig, surroundings: Surroundings): Target {
  const { concurrency = config.model.concurrency } = config;
  const model = connectModel(modelSettings({ ...config.model, concurrency }, surroundings));
  return {
    name,
    type: 'model',
    concurrency,
    async run(evalCase, { signal }) {
      const sent = caseAsSent(evalCase, config);
      const request = modelRequestOf(sent, config.settings);
      const reply = await untraced(() => model.generate(request, { signal })).catch((error) => {
        const fatal = error instanceof ModelError && ['auth', 'unconfigured'].includes(error.failure);
        throw fatal ? new UserError(error.message) : error;
      });
      const { inputTokens, outputTokens } = reply.usage;
      const { total: input, cacheRead, cacheWrite } = inputTokens;
      const usage = input ? { input, output: outputTokens.total ?? 0, cacheRead, cacheWrite } : null;
      return { ...answerIn(reply, sent), spent: { usage, costUsd: usage && costAt(model.settings, usage) } };
    },
    close: async () => {},
  };
}

function caseAsSent(evalCase: EvalCase, { system, template }: ModelTargetConfig): EvalCase {
  const sent = { ...evalCase };
  if (system !== undefined) sent.system_instruction = contentOf('system', system);
  // Vertex keeps the prompt, as its template made it, under `request`.
  const worded = template ? jsonText(fillTemplate(template, fieldsOf(evalCase)) ?? '') : evalCase.extra?.request;
  if (typeof worded === 'string' && worded !== '') sent.prompt = contentOf('user', worded);
  // Genkit's requests have documents for the model to answer from.
  const documents = readDocuments(evalCase.request_settings?.docs);
  if (documents.length === 0 || !sent.prompt) return sent;
  const text = ['\n\nDocuments to answer from:', ...documents.map((document) => document.text)].join('\n\n');
  return { ...sent, context: documents, prompt: { role: 'user', parts: [...sent.prompt.parts, { text }] } };
}

function answerIn({ content, text, finishReason }: ModelReply, sent: EvalCase): TargetReply {
  const finish_reason = readFinishReason(finishReason.unified);
  const calls = content.flatMap((part): Part[] => {
    if (part.type !== 'tool-call') return [];
    const args = parseJson(part.input || '{}') ?? part.input;
    return [{ function_call: { id: part.toolCallId, name: part.toolName, args } }];
  });
  if (text === '' && calls.length === 0 && finish_reason !== 'stop') {
    return { error: `The model gave no response: its finish reason is ${finishReason.raw ?? finishReason.unified}.` };
  }
  const { context, system_instruction, intermediate_events: events } = sent;
  const fields: Partial<EvalCase> = { context, finish_reason, ...(system_instruction && { system_instruction }) };
  if (calls.length === 0) return { output: cleanText(text), fields };
  const event = {
    event_id: `event-${events.length + 1}`,
    author: 'model',
    content: { role: 'model', parts: calls } as const,
  };
  return { output: cleanText(text) || undefined, fields: { ...fields, intermediate_events: [...events, event] } };
}

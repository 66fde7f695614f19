import { scoreCase } from '../evaluator/metrics/score-case.ts';
import { contentOf } from '../model/content.ts';

/** A case with only the given fields. `prompt`, `response` and `reference` are plain values unless they have `parts`. */
export function caseWith({ prompt, response, reference, ...fields } = {}) {
  const content = (role, value) => (value === undefined || value?.parts ? value : contentOf(role, value));
  return {
    id: 'case',
    prompt: content('user', prompt) ?? null,
    response: content('model', response) ?? null,
    reference: content('model', reference),
    context: [],
    conversation_history: [],
    intermediate_events: [],
    traceIds: [],
    ...fields,
  };
}

/** The events of tool calls, each given as `[name, args, response, error]`. */
export function toolEvents(...calls) {
  const event = (id, part) => ({ event_id: id, author: 'agent', content: { role: 'model', parts: [part] } });
  return calls.flatMap(([name, args = {}, response = 'ok', error = undefined], index) => [
    event(`call-${index}`, { function_call: { id: `c${index}`, name, args } }),
    event(`result-${index}`, { function_response: { id: `c${index}`, name, response, error } }),
  ]);
}

/** The value that a synchronous metric gives a case with these fields, or else `skipped` or `failed`. */
export function valueFor(metric, fields) {
  const score = scoreCase(metric, caseWith(fields));
  return score.status === 'scored' ? score.value : score.status;
}

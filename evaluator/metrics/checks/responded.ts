import type { Part } from '../../../model/content.ts';
import type { Metric } from '../../../model/metric.ts';
import { cutText } from '../../../model/text.ts';
import { skipIfUnknown } from '../unrecorded.ts';
import { miss, PASS_OR_FAIL, skip } from '../verdicts.ts';

export const responded: Metric = {
  name: 'responded',
  description: 'The run ended with an answer: text, a structured value or media.',
  reads: ['prompt', 'response', 'error', 'finish_reason', 'answered', 'intermediate_events', 'unrecorded'],
  ...PASS_OR_FAIL,
  score(evalCase) {
    const { prompt, response, error, finish_reason, answered, intermediate_events } = evalCase;
    const unknown = skipIfUnknown(evalCase, ['response']);
    if (error !== undefined && !unknown) return miss(`The run failed: ${cutText(error, 200)}`);
    if (response?.parts.some(isAnswer)) return 1;
    if (finish_reason === 'content_filter') return miss('A content filter blocked the response.');
    if (finish_reason === 'abandoned') return skip('The app stopped reading, or exited, before the answer came.');
    if (unknown && answered) return { value: 1, explanation: 'The run gave an answer, which was not recorded.' };
    if (unknown) return unknown;
    if (intermediate_events.at(-1)?.content.parts.some((part) => 'function_call' in part)) {
      return skip('The run ended by asking for a tool, so its answer may be in a later trace.');
    }
    if (response) return miss('The response is empty.');
    return prompt ? miss('The run ended without a response.') : skip('The case has no prompt to answer.');
  },
};

function isAnswer(part: Part): boolean {
  if ('text' in part) return !part.thought && /\S/.test(part.text);
  return !('data' in part) || part.data !== null;
}

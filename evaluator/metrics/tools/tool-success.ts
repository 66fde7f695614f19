import type { Metric } from '../../../model/metric.ts';
import { cutText } from '../../../model/text.ts';
import { toolResultsOf } from '../grounding/evidence.ts';
import { PASS_OR_FAIL, skip } from '../verdicts.ts';
import { toolFailuresOf } from './tool-failure.ts';

export const toolSuccess: Metric = {
  name: 'tool_success',
  description: 'The share of tool calls that neither threw nor returned an error.',
  reads: ['intermediate_events'],
  ...PASS_OR_FAIL,
  score({ intermediate_events }) {
    const results = toolResultsOf(intermediate_events);
    if (results.length === 0) return skip('No tool result was recorded.');
    const failures = toolFailuresOf(intermediate_events).map(({ name, why }) => `${name}: ${cutText(why, 120)}`);
    if (failures.length === 0) return 1;
    const examples = [...new Set(failures)].slice(0, 3).join('; ');
    return {
      value: (results.length - failures.length) / results.length,
      explanation: `${failures.length} of ${results.length} tool calls failed. ${examples}`,
    };
  },
};

import type { Metric } from '../../../model/metric.ts';
import { miss, PASS_OR_FAIL, skip } from '../verdicts.ts';

export const notCutOff: Metric = {
  name: 'not_cut_off',
  description: 'The model finished its answer: no token limit or content filter stopped it.',
  requires: ['finish_reason'],
  ...PASS_OR_FAIL,
  score({ finish_reason }) {
    if (finish_reason === 'length') return miss('The model reached its limit on output tokens.');
    if (finish_reason === 'content_filter') return miss('A content filter stopped the model.');
    if (finish_reason === 'error') return skip('The model call failed.');
    if (finish_reason === 'abandoned') return skip('The app stopped reading before the model finished.');
    return finish_reason === 'other' ? skip('The model stopped for an unknown reason.') : 1;
  },
};

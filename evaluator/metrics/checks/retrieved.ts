import type { Metric } from '../../../model/metric.ts';
import { cutText } from '../../../model/text.ts';
import { skipIfUnknown } from '../unrecorded.ts';
import { miss, PASS_OR_FAIL, skip } from '../verdicts.ts';

export const retrieved: Metric = {
  name: 'retrieved',
  description: 'A retriever returned at least one document.',
  reads: ['retrievals', 'context', 'unrecorded'],
  ...PASS_OR_FAIL,
  score(evalCase) {
    const { retrievals = [], context } = evalCase;
    const unknown = skipIfUnknown(evalCase, ['context']);
    if (context.length > 0 || retrievals.some(({ documents }) => documents)) return 1;
    if (unknown) return unknown;
    const last = retrievals.at(-1);
    if (!last) return skip('No retriever ran.');
    if (retrievals.some(({ documents, error }) => documents === null && error === undefined)) {
      return skip('The trace did not record what the retriever returned.');
    }
    if (last.error !== undefined) return miss(`${last.name} failed: ${cutText(last.error, 200)}`);
    return miss(`${last.name} found nothing${last.query ? ` for "${cutText(last.query, 100)}"` : ''}.`);
  },
};

import { extname } from 'node:path';
import { textOf } from '../../model/content.ts';
import type { EvalCase } from '../../model/eval-case.ts';
import type { ConfigInput } from '../../server/config.ts';

// This file runs both as source and from the build.
const file = (name: string): string => name + extname(import.meta.url);

export default {
  targets: {
    // One call at a time, so that the script's luck is the same in every run.
    'answerQuestion-1.4.0': { module: file('flows'), flow: 'answerQuestion', concurrency: 1 },
    'answerQuestion-1.5.0': { module: file('worse-release'), flow: 'answerQuestion', concurrency: 1 },
    orderAgent: { module: file('flows'), concurrency: 1 },
  },
  metrics: [
    {
      name: 'no_wild_promise',
      description: 'The response promises nothing unlimited, lifelong or unconditional.',
      requires: ['response'],
      range: [0, 1],
      passMark: 1,
      score: ({ response }: EvalCase) =>
        Number(!/unlimited|lifetime|forever|no questions asked/i.test(textOf(response))),
    },
  ],
} satisfies ConfigInput;

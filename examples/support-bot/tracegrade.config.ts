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
  // Made up, like the models.
  prices: { 'scripted-answers': { input: 1, output: 4 }, 'scripted-tools': { input: 2, output: 8 } },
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
    {
      name: 'every_turn_answered',
      description: 'The bot gave some answer to each turn of the conversation.',
      score: ({ conversation_history, response }: EvalCase) =>
        [...conversation_history, response].every((turn) => !['', '(no answer)'].includes(textOf(turn))),
    },
  ],
} satisfies ConfigInput;

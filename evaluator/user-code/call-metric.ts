// This runs in the user-code thread. The models stay in the caller's, so a metric's run comes in stretches: each ends
// with its verdict or with questions for a model, and the next begins with the answers.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { z } from 'zod';
import type { EvalCase } from '../../model/eval-case.ts';
import type { JudgeData } from '../../model/judge.ts';
import type { MetricContext } from '../../model/metric.ts';
import { unlessUnknown } from '../metrics/unrecorded.ts';

export type Question =
  { text: string } | { instructions: string; data: JudgeData; schema: z.core.JSONSchema.JSONSchema };
export type Answer = { value: unknown } | { error: string };

type Stretch = { verdict: unknown } | { questions: Question[] };
type Asked = { question: Question; reply(answer: Answer): void };
type Run = { ended: Promise<Stretch>; unsent: Asked[]; sent: Asked[]; onQuestion(): void };

const runs = new Map<string, Run>();

/** `rounds` holds the answers to each earlier stretch's questions. */
export async function callMetric(
  score: (evalCase: EvalCase, context: MetricContext) => unknown,
  { runId, evalCase, rounds }: { runId: string; evalCase: EvalCase; rounds: Answer[][] },
): Promise<Stretch> {
  const waiting = runs.get(runId);
  runs.delete(runId);
  const run = waiting ?? startRun((context) => unlessUnknown(evalCase, (known) => score(known, context)));
  // If another metric ended the thread meanwhile, this one starts again, and is given the answers that were paid for.
  let stretch: Stretch = { questions: [] };
  for (const answers of waiting ? rounds.slice(-1) : [[], ...rounds]) {
    if ('questions' in stretch) stretch = await advance(run, answers);
  }
  if ('questions' in stretch) runs.set(runId, run);
  return stretch;
}

async function advance(run: Run, answers: Answer[]): Promise<Stretch> {
  for (const [i, answer] of answers.entries()) run.sent[i]?.reply(answer);
  const asked = new Promise<void>((resolve) => {
    run.onQuestion = resolve;
    if (run.unsent.length > 0) resolve();
  });
  // The extra turn lets questions that are asked together go together.
  const ended = await Promise.race([run.ended, asked.then(() => nextTurn())]);
  if (ended) return ended;
  run.sent = run.unsent.splice(0);
  return { questions: run.sent.map(({ question }) => question) };
}

function startRun(score: (context: MetricContext) => unknown): Run {
  const ask = (question: Question): Promise<unknown> =>
    new Promise((resolve, reject) => {
      run.unsent.push({
        question,
        reply: (answer) => ('error' in answer ? reject(new Error(answer.error)) : resolve(answer.value)),
      });
      run.onQuestion();
    });
  const context: MetricContext = {
    signal: new AbortController().signal,
    judge: {
      ask: async ({ instructions, data, schema }) =>
        schema.parse(await ask({ instructions, data, schema: z.toJSONSchema(schema, { io: 'input' }) })),
    },
    embedder: { embed: (text) => ask({ text }) as Promise<number[]> },
  };
  const ended = Promise.resolve(context).then(async (lent) => ({ verdict: await score(lent) }));
  const run: Run = { ended, unsent: [], sent: [], onQuestion: () => {} };
  return run;
}

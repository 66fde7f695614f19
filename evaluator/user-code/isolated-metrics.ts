import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import type { Metric, MetricContext, Verdict } from '../../model/metric.ts';
import { messageOf } from '../../model/text.ts';
import type { CustomJudge } from '../metrics/judged/custom.ts';
import { type MetricRegistry, metricRegistry } from '../metrics/registry.ts';
import type { Answer, Question } from './call-metric.ts';
import type { Place } from './protocol.ts';
import { UserCode } from './user-code.ts';

/** An entry of the config's `metrics` as plain data, which can cross threads. A function is given by its place. */
export type PortableMetric = { judge: CustomJudge } | { metric: Omit<Metric, 'score'>; place: Place };

export type IsolatedMetrics = MetricRegistry & { close(): Promise<void> };

export function portableMetrics(entries: (Metric | CustomJudge)[], file: string): PortableMetric[] {
  return entries.map((entry, index) => {
    if (!('score' in entry)) return { judge: entry };
    const { score: _score, ...metric } = entry;
    return { metric, place: { file, path: ['metrics', index, 'score'] } };
  });
}

/** All metrics, with the config's functions in a thread of their own, where one that hangs or crashes fails alone. */
export function isolatedMetrics(entries: PortableMetric[], timeoutMs: number): IsolatedMetrics {
  const files = new Set(entries.flatMap((entry) => ('place' in entry && entry.place.file) || []));
  const userCode = new UserCode({ files: [...files], timeoutMs });
  const metrics = entries.map((entry): Metric | CustomJudge =>
    'judge' in entry ? entry.judge : { ...entry.metric, score: scorerAt(userCode, entry.place) },
  );
  return { ...metricRegistry(metrics), close: () => userCode.close() };
}

function scorerAt(userCode: UserCode, place: Place): Metric['score'] {
  return async (evalCase, context) => {
    const run = { runId: randomUUID(), evalCase, rounds: [] as Answer[][] };
    for (;;) {
      const result = await userCode.call('metric', place, run);
      if ('error' in result) throw new Error(`The metric ${result.error}.`);
      if ('verdict' in result.value) return result.value.verdict as Verdict;
      run.rounds.push(await Promise.all(result.value.questions.map((question) => answer(question, context))));
    }
  };
}

async function answer(question: Question, { judge, embedder }: MetricContext): Promise<Answer> {
  try {
    if ('text' in question) return { value: await embedder.embed(question.text) };
    return { value: await judge.ask({ ...question, schema: z.fromJSONSchema(question.schema) }) };
  } catch (error) {
    return { error: messageOf(error) };
  }
}

import { setTimeout as sleep } from 'node:timers/promises';
import { HANDBOOK_EXAMPLES } from '../examples/support-bot/questions.ts';
import { chance, INVENTIONS, RELEASES } from '../examples/support-bot/simulation.ts';
import type { Client } from '../model/api/client.ts';

const DATASET = 'handbook-questions';
const SCRIPT = { author: 'demo script', comment: 'Scripted by the demo. No person gave this.' };

/** A rule sees only the traces that arrive after it, so these come before the traffic. */
export async function addRuleAndAlert(client: Client): Promise<void> {
  await client.createRule({
    body: {
      name: 'Wild promises',
      filter: { flow: 'answerQuestion' },
      metrics: ['no_wild_promise'],
      sample: { rate: 0.25, always: { score: { context_overlap: { passed: false } } } },
    },
  });
  await client.createAlert({
    body: { name: 'A release strays from its context', metric: 'context_overlap', by: 'flow', drop: 'version' },
  });
}

/** A dataset, and a real run of each release on it. */
export async function addRuns(client: Client): Promise<void> {
  const description = "Scripted questions for the example bot, with its handbook's words as references.";
  await client.createDataset({ body: { name: DATASET, description, target: `answerQuestion-${RELEASES.good}` } });
  await client.addExamples({ params: { name: DATASET }, body: { examples: HANDBOOK_EXAMPLES } });
  for (const release of [RELEASES.good, RELEASES.worse])
    await client.startRun({
      body: { name: `Release ${release}`, dataset: DATASET, target: `answerQuestion-${release}` },
    });
}

/** Feedback and labels from a script that knows which answers were bad, once so many traces have settled. */
export async function addFeedback(client: Client, settled: number, signal: AbortSignal): Promise<void> {
  while ((await client.getStatus({ signal })).traces < settled) await sleep(500, undefined, { signal });
  let cursor: string | undefined;
  do {
    const page = await client.listTraces({ filter: { production: true }, query: { limit: 1000, cursor }, signal });
    for (const { traceId, response } of page.traces) {
      const isGood =
        Boolean(response) && !INVENTIONS.includes(response ?? '') && !/sorry|is down/i.test(response ?? '');
      const about = { ...SCRIPT, traceId };
      // Customers are less reliable than the labels.
      if (chance(0.1))
        await client.addFeedback({
          body: { ...about, name: 'scripted_helpful', value: chance(isGood ? 0.9 : 0.15) },
          signal,
        });
      if (chance(0.05)) await client.addLabel({ body: { ...about, name: 'scripted_quality', value: isGood }, signal });
    }
    cursor = page.cursor ?? undefined;
  } while (cursor);
}

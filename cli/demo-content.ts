import { setTimeout as sleep } from 'node:timers/promises';
import { HANDBOOK_EXAMPLES } from '../examples/support-bot/questions.ts';
import { chance, INVENTIONS, RELEASES } from '../examples/support-bot/simulation.ts';
import type { Client } from '../model/api/client.ts';

const DATASET = 'handbook-questions';
const METRICS = ['context_overlap', 'no_wild_promise', 'responded', 'rouge_l'];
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

/** What needs the past week's traces, or would slow them down, waits until `history` of them have settled. */
export async function addTheRest(client: Client, history: number, signal: AbortSignal): Promise<void> {
  const description = "Scripted questions for the example bot, with its handbook's words as references.";
  await client.createDataset({ body: { name: DATASET, description, target: `answerQuestion-${RELEASES.good}` } });
  await client.addExamples({ params: { name: DATASET }, body: { examples: HANDBOOK_EXAMPLES } });
  while ((await client.getStatus({ signal })).traces < history) await sleep(500, undefined, { signal });
  await client.createRule({
    body: { name: 'Whole conversations', metrics: ['every_turn_answered'], scope: 'session', sessionQuietSeconds: 10 },
  });
  await addFeedback(client, signal);
  for (const release of [RELEASES.good, RELEASES.worse]) {
    const target = `answerQuestion-${release}`;
    await client.startRun({ body: { name: `Release ${release}`, dataset: DATASET, target, metrics: METRICS } });
  }
}

/** Feedback and labels from a script that knows which answers were bad. */
async function addFeedback(client: Client, signal: AbortSignal): Promise<void> {
  let cursor: string | undefined;
  do {
    const page = await client.listTraces({ filter: { production: true }, query: { limit: 1000, cursor }, signal });
    for (const { traceId, response } of page.traces) {
      const isGood = Boolean(response && !INVENTIONS.includes(response) && !/sorry|is down/i.test(response));
      const about = { ...SCRIPT, traceId };
      // Customers are less reliable than the labels.
      const liked = chance(isGood ? 0.9 : 0.15);
      if (chance(0.1)) await client.addFeedback({ body: { ...about, name: 'scripted_helpful', value: liked }, signal });
      if (chance(0.05)) await client.addLabel({ body: { ...about, name: 'scripted_quality', value: isGood }, signal });
    }
    cursor = page.cursor ?? undefined;
  } while (cursor);
}

import { textOf } from '../../../model/content.ts';
import type { Metric } from '../../../model/metric.ts';
import { skip } from '../verdicts.ts';

/** There is no pass mark, since each embedder spreads its cosines differently. */
function similarityTo(field: 'reference' | 'prompt', facts: Pick<Metric, 'name' | 'aliases'>): Metric {
  const requires = ['response', field] as const;
  return {
    ...facts,
    description: `The cosine between the embeddings of the response and the ${field}`,
    requires: [...requires],
    range: [-1, 1],
    needs: { embedder: 2 },
    async score(evalCase, { embedder }) {
      const blank = requires.find((name) => !textOf(evalCase[name]).trim());
      if (blank) return skip(`The ${blank} has no text.`);
      const [a, b] = await Promise.all([
        embedder.embed(textOf(evalCase.response)),
        embedder.embed(textOf(evalCase[field])),
      ]);
      if (a.length !== b.length) throw new Error(`The embedder gave vectors of ${a.length} and ${b.length} numbers.`);
      // Rounding can take it just past 1.
      return Math.max(-1, Math.min(1, dot(a, b) / Math.sqrt(dot(a, a) * dot(b, b))));
    },
  };
}

function dot(a: number[], b: number[]): number {
  return a.reduce((sum, value, index) => sum + value * (b[index] as number), 0);
}

export const SIMILARITY_METRICS = [
  similarityTo('reference', { name: 'semantic_similarity', aliases: ['answer_similarity'] }),
  similarityTo('prompt', { name: 'prompt_similarity' }),
];

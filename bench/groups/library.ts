import { type Group, sized } from '../harness/run.ts';
import { measureInstrumentation } from '../instrumentation.ts';
import { installPython } from '../peers/install.ts';
import { measureTextMetrics } from '../text-metrics.ts';

export const instrumentation: Group = {
  summary: 'The CPU time of a wrapped call, for each span',
  async *measure() {
    const { wrappedUs, bareUs } = await measureInstrumentation();
    const against = { name: 'bare OpenTelemetry', value: bareUs, goal: { most: 1.3 } };
    yield { what: 'A RAG flow', value: wrappedUs, unit: 'µs', against };
  },
};

export const text: Group = {
  summary: 'BLEU and ROUGE, for each second of CPU',
  async *measure({ bench, seed }) {
    const python = await installPython(bench, 'text', ['sacrebleu', 'rouge-score']);
    for (const { metric, ours, theirs, difference } of measureTextMetrics({
      python,
      seed,
      count: sized(bench, 1000),
    })) {
      if (!(difference < 1e-6)) throw new Error(`${metric} differs from the library's by ${difference}.`);
      const against = { name: metric === 'bleu' ? 'sacrebleu' : 'rouge-score', value: theirs, goal: { least: 10 } };
      yield { what: `\`${metric}\``, value: ours, unit: 'pairs/s', against };
    }
  },
};

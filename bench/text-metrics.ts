import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { scoreCase } from '../evaluator/metrics/score-case.ts';
import { bleu } from '../evaluator/metrics/text/bleu.ts';
import { rouge } from '../evaluator/metrics/text/rouge.ts';
import { contentOf } from '../model/content.ts';
import { type EvalCase, emptyCase } from '../model/eval-case.ts';
import type { Metric } from '../model/metric.ts';
import type { Score } from '../model/score.ts';
import { fixture } from './harness/scratch.ts';

/** Pairs scored per second of CPU. `difference` is the largest between our score and the library's. */
type TextMetricSpeed = { metric: string; ours: number; theirs: number; difference: number };

type Pair = { response: string; reference: string };
type Measured = { perSecond: number; values: number[] };

const ROUGE_TYPES = [1, 2, 'l', 'l_sum'] as const;

/** Keyed by rouge-score's names. `rouge` is all four at once, which lets that library tokenise only once. */
const SUBJECTS: Record<string, Metric[]> = {
  bleu: [bleu],
  rouge1: [rouge({ type: 1 })],
  rouge2: [rouge({ type: 2 })],
  rougeL: [rouge({ type: 'l' })],
  rougeLsum: [rouge({ type: 'l_sum' })],
  rouge: ROUGE_TYPES.map((type) => rouge({ type })),
  rouge_stemmed: ROUGE_TYPES.map((type) => rouge({ type, stem: true })),
};

const THEIRS = `
import json, sys, time
from rouge_score.rouge_scorer import RougeScorer
from sacrebleu.metrics import BLEU

def scorer(name):
    if name == 'bleu':
        bleu = BLEU(effective_order=True)
        return lambda p: [bleu.sentence_score(p['response'], [p['reference']]).score / 100]
    types = ['rouge1', 'rouge2', 'rougeL', 'rougeLsum'] if name in ('rouge', 'rouge_stemmed') else [name]
    rouge = RougeScorer(types, use_stemmer=name == 'rouge_stemmed')
    return lambda p: [s.fmeasure for s in rouge.score(p['reference'], p['response']).values()]

job, results = json.load(sys.stdin.buffer), {}
for name in job['names']:
    score = scorer(name)
    for pair in job['warmUp']: score(pair)
    start = time.process_time()
    values = [value for pair in job['pairs'] for value in score(pair)]
    results[name] = {'perSecond': len(job['pairs']) / (time.process_time() - start), 'values': values}
json.dump(results, sys.stdout)
`;

/** Measures BLEU and ROUGE, and sacrebleu and rouge-score on the same pairs in a Python that has them. */
export function measureTextMetrics({
  python,
  seed,
  count,
}: {
  python: string;
  seed: string;
  count: number;
}): TextMetricSpeed[] {
  const first = Number.parseInt(seed, 16) % 100_000;
  const pairs = makePairs(first, count);
  const input = JSON.stringify({ names: Object.keys(SUBJECTS), pairs, warmUp: makePairs(first + count, 50) });
  const peers = JSON.parse(execFileSync(python, ['-c', THEIRS], { input, encoding: 'utf8', maxBuffer: 1 << 28 }));
  const cases = pairs.map(caseOf);
  return Object.entries(SUBJECTS).map(([metric, metrics]) => {
    const [ours, theirs] = [measure(metrics, cases), peers[metric] as Measured];
    const difference = ours.values.reduce(
      (most, value, i) => Math.max(most, Math.abs(value - (theirs.values[i] ?? 0))),
      0,
    );
    return { metric, ours: ours.perSecond, theirs: theirs.perSecond, difference };
  });
}

function measure(metrics: Metric[], cases: EvalCase[]): Measured {
  const [warmUps, rounds] = [3, 10];
  const round = (): Score[] =>
    cases.flatMap((evalCase) => metrics.map((metric) => scoreCase(metric, evalCase) as Score));
  for (let i = 1; i < warmUps; i++) round();
  const values = round().map((score) => (score.status === 'scored' ? score.value : Number.NaN));
  const start = process.cpuUsage();
  for (let i = 0; i < rounds; i++) round();
  const { user, system } = process.cpuUsage(start);
  return { perSecond: (rounds * cases.length * 1e6) / (user + system), values };
}

/** One to eight of the tests' pairs, a line each. A serial number keeps sacrebleu's cache of texts out of it. */
function makePairs(first: number, count: number): Pair[] {
  const lines = readFileSync(fixture('text-metrics.jsonl'), 'utf8').trim().split('\n');
  const rows = lines.map((line): Pair => JSON.parse(line));
  return Array.from({ length: count }, (_, at) => {
    const serial = first + at;
    const picked = Array.from({ length: 1 + (serial % 8) }, (_, i) => rows[(serial * 7 + i * 31) % rows.length]);
    const text = (side: keyof Pair): string => `${serial} ${picked.map((row) => row?.[side]).join('\n')}`;
    return { response: text('response'), reference: text('reference') };
  });
}

function caseOf({ response, reference }: Pair): EvalCase {
  return { ...emptyCase(), response: contentOf('model', response), reference: contentOf('model', reference) };
}

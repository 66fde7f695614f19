// How well `context_overlap` agrees with human judgements of faithfulness.
//   node dist/bench/context-overlap.js FOLDER
// FOLDER holds the `data/mturk_*.jsonl` files of QAGS (Wang, Cho and Lewis, ACL 2020; github.com/W4ngatang/qags).
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { contextOverlap } from '../evaluator/metrics/grounding/context-overlap.ts';
import { scoreCase } from '../evaluator/metrics/score-case.ts';
import { contentOf } from '../model/content.ts';

type Row = { article: string; summary_sentences: { sentence: string; responses: { response: string }[] }[] };
type Pair = { metric: number; human: number };

async function pairsOf(rows: Row[]): Promise<Pair[]> {
  const pairs: Pair[] = [];
  for (const { article, summary_sentences: sentences } of rows) {
    const score = await scoreCase(contextOverlap, {
      id: '',
      prompt: null,
      response: contentOf('model', sentences.map(({ sentence }) => sentence).join(' ')),
      context: [{ text: article }],
      conversation_history: [],
      intermediate_events: [],
      traceIds: [],
    });
    const supported = sentences.filter(
      ({ responses }) => responses.filter(({ response }) => response === 'yes').length > responses.length / 2,
    );
    if (score.status === 'scored') pairs.push({ metric: score.value, human: supported.length / sentences.length });
  }
  return pairs;
}

/** Ranks around their mean. Ties share the middle of their places. */
function centredRanks(values: number[]): number[] {
  const sorted = values.toSorted((a, b) => a - b);
  return values.map((value) => (sorted.indexOf(value) + sorted.lastIndexOf(value) - (values.length - 1)) / 2);
}

function spearman(pairs: Pair[]): number {
  const dot = (a: number[], b: number[]): number => a.reduce((sum, value, i) => sum + value * (b[i] ?? 0), 0);
  const metric = centredRanks(pairs.map((pair) => pair.metric));
  const human = centredRanks(pairs.map((pair) => pair.human));
  return dot(metric, human) / Math.sqrt(dot(metric, metric) * dot(human, human));
}

/** A 95% interval by Fisher's transformation, with Fieller's variance for rank correlations. */
function intervalOf(correlation: number, count: number): string {
  const margin = 1.96 * Math.sqrt(1.06 / (count - 3));
  return [-margin, margin].map((shift) => Math.tanh(Math.atanh(correlation) + shift).toFixed(2)).join(' to ');
}

const folder = process.argv[2];
const files = folder ? readdirSync(folder).filter((name) => name.endsWith('.jsonl')) : [];
if (!folder || files.length === 0) {
  console.error('Name a folder that holds the .jsonl files of the QAGS labels.');
  process.exit(2);
}
const results = [];
for (const file of files) {
  const lines = readFileSync(join(folder, file), 'utf8').trim().split('\n');
  for (const [parity, half] of ['tuning', 'held out'].entries()) {
    const rows: Row[] = lines.filter((_, index) => index % 2 === parity).map((line) => JSON.parse(line));
    const pairs = await pairsOf(rows);
    const correlation = spearman(pairs);
    const interval = intervalOf(correlation, pairs.length);
    results.push({ file, half, rows: rows.length, scored: pairs.length, spearman: correlation.toFixed(3), interval });
  }
}
console.table(results);

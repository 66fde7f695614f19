import type { EvalCase } from '../../../model/eval-case.ts';
import { type Judge, MAX_VERDICTS } from '../../../model/judge.ts';
import { PASS_OR_FAIL } from '../verdicts.ts';
import { type Labels, ruleOn, tally } from './findings.ts';
import { type Judgement, judgedMetric, type MetricFacts } from './judged-metric.ts';
import { materialOf, show } from './material.ts';
import { ONLY_THE_SOURCES, SOURCE_FIELDS, sourcesOf } from './sources.ts';

const TASK = `<sentences> is an assistant's answer to <prompt>, in order. Decide whether <sources> bear out each \
sentence. ${ONLY_THE_SOURCES} Facts that <system_instruction> gives, or that the user gave, count as sources too. A \
claim to have done something needs a tool result that shows it was done.`;

const LABELS: Labels = {
  supported: [true, 'the sources state every fact in it, or they plainly follow'],
  contradicted: [false, 'the sources say otherwise about a fact in it'],
  unsupported: [false, 'it states a fact on which the sources are silent'],
  no_claim: [null, 'it states no fact, like a greeting, a heading, a question or an admission of not knowing'],
};

// Not after an initial, a title or the number of a list item.
const SENTENCE_END = /(?<=[.!?؟।])(?<!(?:^|[\s.])(?:\p{L}|Mrs?|Ms|Dr|Prof|St|vs)\.|^\d{1,2}\.)\s|(?<=[。！？])|\n/mu;

const FACTS = {
  requires: ['response'],
  reads: ['prompt', 'system_instruction', ...SOURCE_FIELDS],
  ...PASS_OR_FAIL,
} satisfies Partial<MetricFacts>;

export const hallucination = judgedMetric(
  {
    name: 'hallucination',
    description: 'The share of sentences that invent nothing beyond the tool results and the context; 1 is good',
    ...FACTS,
  },
  checkSentences,
);

export const grounding = judgedMetric(
  {
    name: 'grounding',
    aliases: ['groundedness'],
    description: '1 if no sentence goes beyond the context, else 0',
    ...FACTS,
  },
  async (evalCase, judge) => {
    const judgement = await checkSentences(evalCase, judge);
    return 'value' in judgement ? { ...judgement, value: Math.floor(judgement.value) } : judgement;
  },
);

async function checkSentences(evalCase: EvalCase, judge: Judge): Promise<Judgement> {
  const sources = sourcesOf(evalCase);
  if ('status' in sources) return sources;
  const items = passagesOf(show(evalCase.response));
  if (items.length === 0) return { status: 'skipped', reason: 'The response has no words.' };
  const said = evalCase.conversation_history.filter(
    ({ role, parts }) => role === 'user' && parts.some((p) => 'text' in p),
  );
  const data = {
    ...materialOf(evalCase, ['system_instruction']),
    ...sources.data,
    earlier_user_messages: said.map(show),
    ...materialOf(evalCase, ['prompt']),
  };
  const findings = await ruleOn(judge, { task: TASK, labels: LABELS, data, noun: 'sentence', items });
  const { value, explanation } = tally(findings, 'sentences are supported or need no source');
  return {
    value,
    explanation: explanation + sources.note,
    details: { kind: 'claims', evidence: sources.evidence, findings },
  };
}

/** The sentences; in a long text, runs of them, so that all of it is judged in one call. */
function passagesOf(text: string): string[] {
  const sentences = text
    .split(SENTENCE_END)
    .map((sentence) => sentence.trim())
    .filter((sentence) => /[\p{L}\p{N}]/u.test(sentence));
  const count = Math.min(sentences.length, MAX_VERDICTS);
  const start = (index: number): number => Math.floor((index * sentences.length) / count);
  return Array.from({ length: count }, (_, index) => sentences.slice(start(index), start(index + 1)).join(' '));
}

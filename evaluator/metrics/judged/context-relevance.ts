import { MAX_VERDICTS } from '../../../model/judge.ts';
import { EVIDENCE_FIELDS, evidenceOf } from '../grounding/evidence.ts';
import { type Labels, ruleOn, tally } from './findings.ts';
import { judgedMetric } from './judged-metric.ts';
import { materialOf } from './material.ts';

const TASK = `<documents> were fetched in order to answer <prompt>. Decide whether each would help someone who had to \
write that answer. Use <conversation_history> to see what the prompt refers to. Do not judge whether a document is true.`;

const LABELS: Labels = {
  relevant: [true, 'it holds something that the answer needs, even if only a part'],
  irrelevant: [false, 'it holds nothing that the answer needs, even if it shares words or a topic with the prompt'],
};

export const contextRelevance = judgedMetric(
  {
    name: 'context_relevance',
    aliases: ['context_relevancy'],
    description: 'The share of retrieved documents that help to answer the prompt',
    requires: ['prompt'],
    reads: ['conversation_history', ...EVIDENCE_FIELDS],
    range: [0, 1],
    passMark: 0.5,
  },
  async (evalCase, judge) => {
    const evidence = evidenceOf(evalCase);
    if ('status' in evidence) return evidence;
    const items = evidence.texts.slice(0, MAX_VERDICTS);
    const data = materialOf(evalCase, ['conversation_history', 'prompt']);
    const findings = await ruleOn(judge, { task: TASK, labels: LABELS, data, noun: 'document', items });
    const { value, explanation } = tally(findings, 'documents are relevant');
    const rest = evidence.texts.length > items.length ? `Only the first ${items.length} were judged.` : '';
    return {
      value,
      explanation: [explanation, rest, evidence.note].filter(Boolean).join(' '),
      details: { kind: 'documents', evidence: evidence.source, findings },
    };
  },
);

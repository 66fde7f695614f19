import { z } from 'zod';
import { MAX_VERDICTS } from '../../../model/judge.ts';
import { type Labels, ruleOn, tally } from './findings.ts';
import { judgedMetric } from './judged-metric.ts';
import { materialOf } from './material.ts';
import { ONLY_THE_SOURCES, SOURCE_FIELDS, sourcesOf } from './sources.ts';

const LIST_CLAIMS = `List the factual claims that <response> makes, so that each can be checked by someone who has not \
read it.
- One fact to a claim, as a full sentence in the response's language, with names in place of pronouns.
- Keep numbers, dates, negations and hedges as they are. Add nothing and correct nothing, even if a claim is false.
- Use <prompt> only to complete a short answer: "Yes" to "Is it free?" claims that it is free.
- Leave out greetings, questions, offers, apologies, admissions of not knowing, and what only repeats the user. If \
nothing is left, the list is empty.
- Cover the whole response in at most 30 claims, joining related facts if need be.`;

const CHECK_CLAIMS = `Decide whether <sources> bear out each claim. ${ONLY_THE_SOURCES}`;

const LABELS: Labels = {
  supported: [true, 'the sources state all of it, or it plainly follows from them'],
  contradicted: [false, 'the sources say otherwise'],
  unsupported: [false, 'the sources are silent on all or part of it'],
};

export const faithfulness = judgedMetric(
  {
    name: 'faithfulness',
    description: "The share of the response's claims that the context supports",
    requires: ['response'],
    reads: ['prompt', ...SOURCE_FIELDS],
    range: [0, 1],
    // More than half, as in Genkit.
    passMark: 0.51,
    needs: { judge: 2 },
  },
  async (evalCase, judge) => {
    const sources = sourcesOf(evalCase);
    if ('status' in sources) return sources;
    // Listed without the sources in sight, so that the judge cannot favour the claims that they support.
    const listed = await judge.ask({
      instructions: LIST_CLAIMS,
      data: materialOf(evalCase, ['prompt', 'response']),
      schema: z.object({ claims: z.array(z.string()) }),
    });
    const claims = [...new Set(listed.claims.map((claim) => claim.trim()).filter(Boolean))];
    if (claims.length === 0) return { status: 'skipped', reason: 'The response makes no factual claim.' };
    const items = claims.slice(0, MAX_VERDICTS);
    const findings = await ruleOn(judge, {
      task: CHECK_CLAIMS,
      labels: LABELS,
      data: sources.data,
      noun: 'claim',
      items,
    });
    const { value, explanation } = tally(findings, 'claims are supported');
    const rest = claims.length > items.length ? ` ${claims.length - items.length} later claims were not checked.` : '';
    return {
      value,
      explanation: explanation + rest + sources.note,
      details: { kind: 'claims', evidence: sources.evidence, findings },
    };
  },
);

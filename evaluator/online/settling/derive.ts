import type { Feedback } from '../../../model/api/feedback.ts';
import { type Content, textOf } from '../../../model/content.ts';
import type { EvalCase } from '../../../model/eval-case.ts';
import { JUDGE_MARKER } from '../../../model/judge.ts';
import type { TraceFacts } from '../../../model/reconstruction.ts';
import type { Score } from '../../../model/score.ts';
import { topSpanOf } from '../../../model/span.ts';
import { cutText, messageOf } from '../../../model/text.ts';
import { assembleTrace } from '../../../otlp/assemble.ts';
import type { StoredFragment } from '../../../store/queue/fragments.ts';
import { searchWords } from '../../../store/traces/search.ts';
import { type DerivedTrace, previewOf } from '../../../store/traces/trace-writes.ts';
import { extract } from '../../extractors/extract.ts';
import { DEFAULT_METRICS } from '../../metrics/defaults.ts';
import { scoreCase } from '../../metrics/score-case.ts';
import { toolFailuresOf } from '../../metrics/tools/tool-failure.ts';
import { reconstruct } from '../../reconstruct/reconstruct.ts';
import { upstreamProbability } from '../../stats/sampling.ts';
import type { ExportedScore } from '../deliveries/score-export.ts';
import type { Evaluation } from '../evaluation.ts';
import { externalScores, feedbackScores } from '../outside-scores.ts';
import type { Candidate, Choice, Selection } from '../rules/select.ts';
import { MAX_TRACE_RECORDS } from '../trace-chunks.ts';
import type { ReadyTrace } from './plan-batch.ts';

/** `choices` are the jobs that rules ask for, and `computed` the scores that were made here. */
export type Derivation = { ready: ReadyTrace; trace: DerivedTrace; choices: Choice[]; computed: ExportedScore[] };

export type DeriveInput = {
  ready: ReadyTrace;
  fragments: StoredFragment[];
  feedback: Feedback[];
  applyRules(candidate: Candidate): Selection;
};

/** Works out all that is stored of a trace. It never throws: a trace that cannot be processed is marked as such. */
export async function derive(
  input: DeriveInput,
  { extractors, settings: { prices } }: Evaluation,
): Promise<Derivation> {
  const { ready, fragments } = input;
  try {
    const trace = assembleTrace(ready.traceId, fragments, MAX_TRACE_RECORDS);
    const { reconstruction, extraction } = extractors
      ? await extract(trace, extractors, prices)
      : { reconstruction: reconstruct(trace, { prices }) };
    const { evalCase } = reconstruction;
    const facts = isJudgeCall(evalCase)
      ? { ...reconstruction.facts, llm: false, production: false }
      : reconstruction.facts;
    const computed = facts.llm ? DEFAULT_METRICS.map((metric) => scoreCase(metric, evalCase) as Score) : [];
    const scores = [...computed, ...externalScores(trace), ...feedbackScores(input.feedback)];
    const [prompt, response] = [textOrNull(evalCase.prompt), textOrNull(evalCase.response)];
    const words = facts.llm ? searchWords(`${prompt ?? ''} ${response ?? ''}`) : '';
    const upstream = upstreamProbability(trace);
    const { choices, placeholders } = input.applyRules({ trace, facts, scores, words, upstream, isNew: !ready.stored });
    const spanId = topSpanOf(trace)?.spanId;
    return {
      ready,
      choices,
      computed: computed.map((score) => ({ traceId: trace.traceId, spanId, score })),
      trace: {
        facts,
        prompt: previewOf(prompt),
        response: previewOf(response),
        words,
        failedTools: [...new Set(toolFailuresOf(evalCase.intermediate_events).map(({ name }) => name))],
        scores,
        weight: 1 / upstream,
        placeholders,
        extracted: extraction,
        spanCount: trace.spans.length,
        // Last, since V8 is slow to add properties to a copy.
        ...bookkeeping(ready, fragments),
      },
    };
  } catch (error) {
    return unprocessable(ready, fragments, messageOf(error));
  }
}

export function unprocessable(ready: ReadyTrace, fragments: StoredFragment[], reason: string): Derivation {
  const known = bookkeeping(ready, fragments);
  const facts = { ...NO_FACTS, startMs: known.firstArrivedAt.getTime() };
  const nothing = { prompt: null, response: null, words: '', failedTools: [], scores: [], placeholders: [] };
  const trace = { ...known, ...nothing, facts, weight: 1, spanCount: 0, failure: cutText(reason, 1000) };
  return { ready, trace, choices: [], computed: [] };
}

/** A gateway may trace our own calls to a judge. Judging those would never end. */
function isJudgeCall({ system_instruction }: EvalCase): boolean {
  return textOf(system_instruction).startsWith(JUDGE_MARKER);
}

type Bookkeeping = Pick<DerivedTrace, 'traceId' | 'revision' | 'fragmentCount' | 'firstArrivedAt' | 'lastArrivedAt'>;

// More fragments may have been read than were counted when the batch was planned, or none if there were too many.
function bookkeeping({ traceId, stored, arrivals }: ReadyTrace, fragments: StoredFragment[]): Bookkeeping {
  return {
    traceId,
    revision: (stored?.revision ?? 0) + 1,
    fragmentCount: fragments.length || arrivals.count,
    firstArrivedAt: fragments[0]?.arrivedAt ?? arrivals.first,
    lastArrivedAt: fragments.at(-1)?.arrivedAt ?? arrivals.last,
  };
}

function textOrNull(content: Content | null): string | null {
  return content && textOf(content);
}

const NO_FACTS: Omit<TraceFacts, 'startMs'> = {
  llm: false,
  production: false,
  flow: '(not processed)',
  service: null,
  version: null,
  environment: null,
  model: null,
  models: [],
  tools: [],
  usage: null,
  costUsd: null,
  durationMs: 0,
  sessionId: null,
  userId: null,
  label: null,
  metadata: {},
  error: false,
  incomplete: false,
};

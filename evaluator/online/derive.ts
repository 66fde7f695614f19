import { type Content, textOf } from '../../model/content.ts';
import type { TraceFacts } from '../../model/reconstruction.ts';
import { cutText, messageOf } from '../../model/text.ts';
import { assembleTrace } from '../../otlp/assemble.ts';
import type { StoredFragment } from '../../store/fragments.ts';
import type { DerivedTrace } from '../../store/trace-writes.ts';
import { type Extractors, extract } from '../extractors/extract.ts';
import { DEFAULT_METRICS } from '../metrics/defaults.ts';
import { scoreCase } from '../metrics/score-case.ts';
import type { PriceOverrides } from '../prices.ts';
import { reconstruct } from '../reconstruct/reconstruct.ts';
import type { ReadyTrace } from './plan-batch.ts';

export type DeriveOptions = { prices?: PriceOverrides; extractors?: Extractors };

/** Works out all that is stored of a trace. It never throws: a trace that cannot be processed is marked as such. */
export async function deriveTrace(
  ready: ReadyTrace,
  fragments: StoredFragment[],
  options: DeriveOptions,
): Promise<DerivedTrace> {
  try {
    const trace = assembleTrace(ready.traceId, fragments);
    const { reconstruction, extraction } = options.extractors
      ? await extract(trace, options.extractors, options.prices)
      : { reconstruction: reconstruct(trace, options) };
    const { evalCase, facts } = reconstruction;
    const scores = [];
    for (const metric of facts.llm ? DEFAULT_METRICS : [])
      scores.push({ ...(await scoreCase(metric, evalCase)), weight: 1 });
    return {
      ...bookkeeping(ready, fragments),
      facts,
      prompt: textOrNull(evalCase.prompt),
      response: textOrNull(evalCase.response),
      scores,
      extracted: extraction,
      spanCount: trace.spans.length,
    };
  } catch (error) {
    return unprocessable(ready, fragments, messageOf(error));
  }
}

export function unprocessable(ready: ReadyTrace, fragments: StoredFragment[], reason: string): DerivedTrace {
  const known = bookkeeping(ready, fragments);
  return {
    ...known,
    facts: { ...NO_FACTS, startMs: known.firstArrivedAt.getTime() },
    prompt: null,
    response: null,
    scores: [],
    spanCount: 0,
    failure: cutText(reason, 1000),
  };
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

import type { EvalCase } from '../../model/eval-case.ts';
import type { TraceFacts } from '../../model/reconstruction.ts';

/** Where a target sends its spans: a base URL that takes OTLP/HTTP and Genkit's protocol. */
export type Destination = { url: string; key?: string };

/** A trace's case, with extractor rules applied. `extracted` names the fields that a rule gave. */
export type TracedCase = Pick<TraceFacts, 'usage' | 'costUsd'> & { evalCase: EvalCase; extracted: string[] };

/** How a run gets at its targets' traces. */
export type Traces = Destination & {
  /** Resolves as soon as the trace's top span has arrived, or with nothing if `signal` aborts first. */
  caseOf(traceId: string, signal: AbortSignal): Promise<TracedCase | undefined>;
};

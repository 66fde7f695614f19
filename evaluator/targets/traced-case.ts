import { EXTRACTED_FIELDS } from '../../model/extraction.ts';
import type { TracedCase } from '../../model/run.ts';
import type { Trace } from '../../model/span.ts';
import { type Extractors, extract } from '../extractors/extract.ts';
import type { PriceOverrides } from '../prices.ts';
import { PARENT_SCOPE } from './parent-span.ts';

/** Genkit sends each span in a request of its own, so the top span can overtake one that ended just before it. */
export const QUIET_MS = 100;

/** Whether the target's own top span is there. Our span around an HTTP call says nothing of the app's. */
export function hasArrived({ spans }: Trace): boolean {
  const ours = spans.find(({ scope }) => scope.name === PARENT_SCOPE);
  return spans.some(
    (span) => span !== ours && (span.parentSpanId === null || span.remoteParent || span.parentSpanId === ours?.spanId),
  );
}

export async function tracedCase(trace: Trace, extractors: Extractors, prices?: PriceOverrides): Promise<TracedCase> {
  const { reconstruction, extraction } = await extract(trace, extractors, prices);
  const { evalCase, facts, notices } = reconstruction;
  const extracted = EXTRACTED_FIELDS.filter((field) => extraction?.fields[field]);
  return { evalCase, usage: facts.usage, costUsd: facts.costUsd, extracted, notices };
}

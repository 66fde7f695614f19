// This runs in the user-code thread.
import type { Reconstruction } from '../../model/reconstruction.ts';
import type { Trace } from '../../model/span.ts';
import { messageOf } from '../../model/text.ts';
import { genkitTraceData } from './genkit-trace.ts';
import type { View } from './rules.ts';
import { viewTrace } from './trace-view.ts';

const MAX_VALUE_BYTES = 2 ** 20;

/** What the function returned, as JSON text, or why it cannot be kept. `json` is undefined if it returned nothing. */
type Returned = { json: string | undefined } | { error: string };

export async function callExtractor(
  extractor: (trace: unknown) => unknown,
  { trace, reconstruction, view }: { trace: Trace; reconstruction: Reconstruction; view: View },
): Promise<Returned> {
  const value = await extractor((view === 'genkit' ? genkitTraceData : viewTrace)(trace, reconstruction));
  try {
    if (typeof value === 'function' || typeof value === 'symbol') throw new Error(`it is a ${typeof value}`);
    const json: string | undefined = JSON.stringify(value, refuseLoss);
    if (json === undefined || Buffer.byteLength(json) <= MAX_VALUE_BYTES) return { json };
    return {
      error: `returned more than the limit of ${MAX_VALUE_BYTES / 2 ** 20} MiB; a rule that names a step has no limit`,
    };
  } catch (error) {
    return { error: `returned a value that is not JSON: ${messageOf(error).split('\n')[0]}` };
  }
}

/** `JSON.stringify` would quietly turn these into `{}` or `null`. */
function refuseLoss(_key: string, value: unknown): unknown {
  const lost = [Promise, Map, Set, Error].find((type) => value instanceof type);
  if (lost) throw new Error(`it holds ${lost === Error ? 'an' : 'a'} ${lost.name}`);
  if (typeof value === 'number' && !Number.isFinite(value)) throw new Error(`it holds ${value}`);
  return value;
}

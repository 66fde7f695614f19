import { assembleTrace } from '../otlp/assemble.ts';
import { readFragments } from '../store/queue/fragments.ts';

/** A trace as the collector stored it, whether or not it has settled. */
export async function storedTrace({ db }, traceId) {
  const fragments = await readFragments(db, { traceIds: [traceId] });
  return assembleTrace(traceId, fragments.get(traceId) ?? []);
}

import fc from 'fast-check';
import { expect, test } from 'vitest';
import { corpusCases, tracesIn } from '../../testing/corpus.ts';
import { reconstruct } from './reconstruct.ts';

/** Cuts a JSON request of spans into one request for each span. */
function split(request) {
  if (!request.json || request.signal !== 'traces') return [request];
  return JSON.parse(request.body.toString()).resourceSpans.flatMap(({ resource, scopeSpans }) =>
    scopeSpans.flatMap(({ scope, spans }) =>
      spans.map((span) => {
        const body = JSON.stringify({ resourceSpans: [{ resource, scopeSpans: [{ scope, spans: [span] }] }] });
        return { ...request, body: Buffer.from(body) };
      }),
    ),
  );
}

function reconstructAll(requests) {
  return new Map([...tracesIn(requests)].map(([traceId, trace]) => [traceId, reconstruct(trace)]));
}

test.each(corpusCases())('shuffling, splitting and repeating requests changes nothing in $name', ({ requests }) => {
  const expected = reconstructAll(requests);
  const pieces = requests.flatMap(split);
  const deliveries = fc
    .subarray([...requests, ...pieces])
    .map((repeats) => [...pieces, ...repeats])
    .chain((all) => fc.shuffledSubarray(all, { minLength: all.length }));
  fc.assert(
    fc.property(deliveries, (delivery) => {
      expect(reconstructAll(delivery)).toEqual(expected);
    }),
    { seed: 7, numRuns: 3, endOnFailure: true },
  );
});

import { describe, expect, test } from 'vitest';
import { corpusCases, observed, tracesIn, wanted } from '../../testing/corpus.ts';
import { reconstruct } from './reconstruct.ts';

describe('recorded traffic', () => {
  test.each(corpusCases())('$name', ({ records, requests }) => {
    const traces = tracesIn(requests);
    for (const record of records) {
      const reconstruction = reconstruct(traces.get(record.traceId));
      expect(observed(reconstruction, record)).toEqual(wanted(record));
      expect(reconstruction.facts.llm).toBe(true);
      traces.delete(record.traceId);
    }
    for (const other of traces.values()) expect(reconstruct(other).facts.llm).toBe(false);
  });
});

import { expect, test } from 'vitest';
import { describeEngines } from '../../testing/databases.ts';
import { serverForSuite } from '../../testing/server.ts';
import { flowSpans } from '../../testing/spans.ts';

describeEngines('filter values', (engine) => {
  const server = serverForSuite(() => ({ engine }));

  test('are those in use, the commonest first', async () => {
    expect(await server.client.getFilterValues()).toMatchObject({ firstMs: null, flow: [] });
    const attributes = { 'tracegrade.label': 'beta', 'tracegrade.metadata.tenant': 'acme' };
    const traces = [{ flow: 'rare', startMs: 1_700_000_000_000, attributes }, { flow: 'usual' }, { flow: 'usual' }];
    await server.settle(traces.flatMap((trace) => flowSpans(trace)));
    expect(await server.client.getFilterValues()).toEqual({
      firstMs: 1_700_000_000_000,
      service: ['shop'],
      version: [],
      environment: [],
      flow: ['usual', 'rare'],
      model: ['gpt-4o-mini'],
      label: ['beta'],
      tool: [],
      metadataKeys: ['tenant'],
      metrics: expect.arrayContaining(['responded']),
    });
  });
});

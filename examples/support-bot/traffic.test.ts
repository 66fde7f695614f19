import { expect, test } from 'vitest';
import { runNode, startSink } from '../../testing/otlp-sink.ts';

const DAY = 86_400_000;

test('sends a week of history with a worse last release, and then live traffic', async () => {
  const sink = await startSink();
  const args = ['dist/examples/support-bot/traffic.js', '--history', '700', '--burst', '1', '--seconds', '1'];
  expect(await runNode(args, { OTEL_EXPORTER_OTLP_ENDPOINT: sink.url })).toMatchObject({ code: 0, stderr: '' });
  const roots = sink.spans().filter((span) => !span.parentSpanId);
  expect(roots).toHaveLength(702);
  const ages = (version) =>
    roots
      .filter((span) => span.resource.get('service.version') === version)
      .map((span) => (Date.now() - Number(span.startNs) / 1e6) / DAY);
  expect(Math.max(...ages('1.4.0'))).toBeGreaterThan(6.5);
  expect(Math.min(...ages('1.4.0'))).toBeGreaterThan(1.99);
  expect(Math.max(...ages('1.5.0'))).toBeLessThan(2.01);
  expect(Math.min(...ages('1.5.0'))).toBeGreaterThan(0);
});

import { expect, test } from 'vitest';
import { DEFAULT_METRICS } from '../../evaluator/metrics/defaults.ts';
import { scoreCase } from '../../evaluator/metrics/score-case.ts';
import { reconstruct } from '../../evaluator/reconstruct/reconstruct.ts';
import { textOf } from '../../model/content.ts';
import { runNode, startSink } from '../../testing/otlp-sink.ts';

const DAY = 86_400_000;

test('sends a week of traffic whose faults, and worse last release, the default scores find', async () => {
  const sink = await startSink();
  const args = ['dist/examples/support-bot/traffic.js', '--history', '700', '--burst', '1', '--seconds', '1'];
  expect(await runNode(args, { OTEL_EXPORTER_OTLP_ENDPOINT: sink.url })).toMatchObject({ code: 0, stderr: '' });
  const runs = sink.traces().map((trace) => {
    const { facts, evalCase } = reconstruct(trace);
    const failed = DEFAULT_METRICS.filter((metric) => scoreCase(metric, evalCase).passed === false);
    return { ...facts, evalCase, age: (Date.now() - facts.startMs) / DAY, failed: failed.map(({ name }) => name) };
  });
  expect(runs).toHaveLength(702);
  for (const { evalCase } of runs) {
    expect(textOf(evalCase.prompt)).toBe(evalCase.input.question);
    expect(textOf(evalCase.response)).toBe(evalCase.output ?? '');
    expect(evalCase.conversation_history).toHaveLength(evalCase.input.history.length);
  }
  expect(runs.flatMap((run) => run.failed)).toEqual(
    expect.arrayContaining(['responded', 'tool_success', 'no_tool_loop', 'retrieved', 'context_overlap']),
  );

  const [before, after] = ['1.4.0', '1.5.0'].map((version) => {
    const answers = runs.filter((run) => run.version === version && run.flow === 'answerQuestion');
    const ages = answers.map((run) => run.age);
    const madeUp = answers.filter((run) => run.failed.includes('context_overlap')).length / answers.length;
    return { days: [Math.max(...ages), Math.min(...ages)].map(Math.round), madeUp };
  });
  expect([before.days, after.days]).toEqual([
    [7, 2],
    [2, 0],
  ]);
  expect(after.madeUp).toBeGreaterThan(before.madeUp + 0.1);
});

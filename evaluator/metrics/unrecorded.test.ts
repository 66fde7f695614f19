import { describe, expect, test } from 'vitest';
import { answered, judging } from '../../testing/judging.ts';
import { asks, failed, flow, llm, record, span, user } from '../../testing/recorders.ts';
import { caseWith } from '../../testing/scoring.ts';
import { reconstruct } from '../reconstruct/reconstruct.ts';
import { callMetric } from '../user-code/call-metric.ts';
import { metricRegistry } from './registry.ts';
import { scoreCase } from './score-case.ts';
import { TOOL_CALL_METRICS } from './tools/tool-call-metrics.ts';
import { TRAJECTORY_METRICS } from './tools/trajectory-metrics.ts';

const named = (name) => metricRegistry().resolve(name);
const caseOf = (top) => reconstruct(record('genAi', top)).evalCase;
const outcomeOf = (metric, evalCase) => {
  const { value, status } = scoreCase(metric, evalCase);
  return value ?? status;
};
const values = (top, ...names) => names.map((name) => outcomeOf(named(name), caseOf(top)));

describe('with content capture off', () => {
  const chat = (attributes) => span('chat', { 'gen_ai.operation.name': 'chat', ...attributes });
  const ended = (reason) => chat({ 'gen_ai.response.finish_reasons': [reason] });
  const wrote = chat({ 'gen_ai.usage.output_tokens': 7 });
  const ran = span('find', { 'gen_ai.operation.name': 'execute_tool' });
  const run = (...steps) => flow('ask', undefined, undefined, ...steps);

  test.each([
    ['a model that finished', run(ended('stop')), 1],
    ['a model that wrote tokens', run(ran, wrote), 1],
    ['only reasoning', run(chat({ ...wrote.attributes, 'gen_ai.usage.reasoning_tokens': 7 })), 'skipped'],
    ['tokens that asked for a tool', run(wrote, ran), 'skipped'],
    ['a request for a tool', run(ended('tool_calls')), 'skipped'],
    ['a flow that says so', { ...run(chat()), attributes: { 'tracegrade.answered': true } }, 1],
    ['no sign of an answer', run(chat()), 'skipped'],
    ['a content filter', run(ended('content_filter')), 0],
    ['a failed run', failed(run(failed(chat(), 'quota')), 'quota'), 0],
  ])('responded: %s', (_, top, expected) => {
    expect(values(top, 'responded')).toEqual([expected]);
  });

  test('a tool that ended without an error succeeded', () => {
    expect(values(run(ended('tool_calls'), ran, wrote), 'tool_success')).toEqual([1]);
    expect(values(run(ended('tool_calls'), ran, failed(ran, 'down'), wrote), 'tool_success')).toEqual([0.5]);
  });
});

test('a model call that threw was not cut off, unless it says so', () => {
  const threw = failed(llm([user('Hi')], 'Hello.'), 'quota');
  expect(values(threw, 'responded', 'not_cut_off')).toEqual([0, 'skipped']);
  const unparsed = { ...threw, attributes: { 'gen_ai.response.finish_reasons': ['length'] } };
  expect(values(unparsed, 'not_cut_off')).toEqual([0]);
});

test('a run that the app abandoned says so, and is not blamed on the model or on content capture', () => {
  const abandoned = (output) => ({ ...flow('ask', 'Hi', output), attributes: { 'tracegrade.abandoned': true } });
  expect(values(abandoned('The ans'), 'responded', 'not_cut_off')).toEqual([1, 'skipped']);
  for (const output of ['', undefined]) {
    expect(values(abandoned(output), 'responded')).toEqual(['skipped']);
    expect(reconstruct(record('genAi', abandoned(output))).notices.map(({ code }) => code)).toEqual(['abandoned']);
  }
});

describe('a field that is unknown', () => {
  const extra = { reference_trajectory: [{ tool_name: 'find', tool_input: {} }], tool_name: 'find' };
  const lost = {
    prompt: 'Hi',
    response: 'All is well here.',
    extra,
    traceIds: ['t'],
    unrecorded: ['intermediate_events'],
  };
  const readers = [
    ...TOOL_CALL_METRICS,
    ...TRAJECTORY_METRICS,
    ...['tool_success', 'no_tool_loop', 'context_overlap'].map(named),
  ];

  test.each(readers.map((metric) => [metric.name, metric]))(
    'skips %s, and the reason names both causes',
    (_, metric) => {
      expect(scoreCase(metric, caseWith(lost)).reason).toMatch(/its intermediate_events\..*capture.*extractor rule/);
    },
  );

  test('calls are unknown without the replies, and none with them', () => {
    const recall = named('trajectory_recall');
    expect(outcomeOf(recall, { ...caseOf(llm()), extra })).toBe('skipped');
    expect(outcomeOf(recall, { ...caseOf(llm([user('Hi')], 'Hello.')), extra })).toBe(0);
    expect(outcomeOf(recall, { ...caseOf(llm([user('Hi')], asks({ name: 'find', args: {} }))), extra })).toBe(1);
  });

  test.each([
    ['looks at it', (c) => c.intermediate_events.length, 'skipped'],
    ['trips over it', (c) => c.intermediate_events[0].author.length, 'skipped'],
    ['looks at it later', (c) => Promise.resolve().then(() => c.intermediate_events.length), 'skipped'],
    ['looks elsewhere', (c) => c.response.parts.length, 'scored'],
    ['minds the gap itself', (c) => c.intermediate_events.length + c.unrecorded.length, 'scored'],
  ])('a metric that %s, here or in its own thread', async (_, score, status) => {
    const apart = async (evalCase) =>
      (await callMetric(score, { runId: 'r', rounds: [], evalCase: structuredClone(evalCase) })).verdict;
    for (const each of [score, apart]) {
      expect((await scoreCase({ name: 'own', score: each }, caseWith(lost))).status).toBe(status);
    }
  });

  test('is never judged, and background that is unknown is declared', async () => {
    const { score, server } = await judging();
    for (const name of ['faithfulness', 'tool_use_quality', 'final_response_quality']) {
      expect((await score(name, answered(undefined, { unrecorded: ['intermediate_events'] }))).status).toBe('skipped');
    }
    expect(server.calls).toEqual([]);
    const relevancy = await score('answer_relevancy', answered(undefined, { unrecorded: ['conversation_history'] }));
    expect(relevancy.explanation).toMatch('did not record its conversation_history');
    expect(JSON.stringify(server.calls)).toMatch('<conversation_history>\\n[… not shown]');
  });
});

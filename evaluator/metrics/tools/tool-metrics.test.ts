import { describe, expect, test } from 'vitest';
import { toolEvents, valueFor } from '../../../testing/scoring.ts';
import { TOOL_CALL_METRICS } from './tool-call-metrics.ts';
import { TRAJECTORY_METRICS, trajectorySingleToolUse } from './trajectory-metrics.ts';

describe('tool calls: valid, name, keys, keys and values', () => {
  const scores = (fields) => TOOL_CALL_METRICS.map((metric) => valueFor(metric, fields));
  const written = (...calls) => JSON.stringify({ content: '', tool_calls: calls });
  const book = (args, name = 'book') => ({ name, arguments: args });
  const reference = written(book({ film: 'Up', seats: 2 }));

  test.each([
    ['the same', written(book({ seats: 2, film: 'Up' })), [1, 1, 1, 1]],
    ['a wrong value', written(book({ film: 'Up', seats: '2' })), [1, 1, 1, 0.5]],
    ['a missing parameter', written(book({ film: 'Up' })), [1, 1, 0.5, 0.5]],
    ['an invented parameter', written(book({ film: 'Up', seats: 2, row: 1 })), [1, 1, 2 / 3, 2 / 3]],
    ['another tool', written(book({}, 'cancel')), [1, 0, 0, 0]],
    ['OpenAI’s shape', written({ function: book('{"film":"Up","seats":2}') }), [1, 1, 1, 1]],
    ['broken arguments', written(book('{"film":')), [0, 1, 0, 0]],
    ['broken JSON', '{"tool_calls": [', [0, 0, 0, 0]],
    ['prose', 'I booked it.', [0, 0, 0, 0]],
  ])('%s', (_, response, expected) => {
    expect(scores({ response, reference })).toEqual(expected);
  });

  test('read a trace, and a reference of function calls', () => {
    const events = toolEvents(['book', { film: 'Up', seats: 3 }]);
    expect(scores({ response: 'Done.', intermediate_events: events, reference })).toEqual([1, 1, 1, 0.5]);
    expect(scores({ response: events[0].content, reference: events[0].content })).toEqual([1, 1, 1, 1]);
  });

  test('skip what they cannot compare', () => {
    expect(scores({ response: 'Hi.', reference: 'Hello.' })).toEqual(Array(4).fill('skipped'));
    expect(scores({ reference })).toEqual(Array(4).fill('skipped'));
    expect(scores({ response: 'Hi.', reference: written() })).toEqual(['skipped', 1, 1, 1]);
    const captureOff = { intermediate_events: toolEvents(['book', null]), unrecorded: ['prompt'], reference };
    expect(scores(captureOff)).toEqual(['skipped', 1, 'skipped', 'skipped']);
  });
});

describe('trajectories: exact, in order, any order, precision, recall', () => {
  const scores = (fields) => TRAJECTORY_METRICS.slice(0, 5).map((metric) => valueFor(metric, fields));
  // A letter is the tool, and a digit after it the argument.
  const calls = (text) => (text.match(/\w+/g) ?? []).map(([name, n = '0']) => [name, { n }]);
  const column = (text) => calls(text).map(([tool_name, tool_input]) => ({ tool_name, tool_input }));

  test.each([
    ['A B', 'A B', [1, 1, 1, 1, 1]],
    ['A X B', 'A B', [0, 1, 1, 2 / 3, 1]],
    ['B A', 'A B', [0, 0, 1, 1, 1]],
    ['A1 B', 'A2 B', [0, 0, 0, 0.5, 0.5]],
    ['A', 'A A', [0, 0, 0, 1, 0.5]],
    ['A A', 'A', [0, 1, 1, 0.5, 1]],
    ['', 'A', [0, 0, 0, 0, 0]],
    ['A', '', [0, 1, 1, 0, 1]],
    ['', '', [1, 1, 1, 1, 1]],
  ])('%j against %j, as columns, as JSON text and as a trace', (made, wanted, expected) => {
    const [predicted_trajectory, reference_trajectory] = [column(made), column(wanted)];
    expect(scores({ extra: { predicted_trajectory, reference_trajectory } })).toEqual(expected);
    const asText = { predicted_trajectory: JSON.stringify(column(made)), reference_trajectory };
    expect(scores({ extra: asText })).toEqual(expected);
    const trace = { traceIds: ['t'], intermediate_events: toolEvents(...calls(made)) };
    expect(scores({ ...trace, reference: { tool_calls: reference_trajectory } })).toEqual(expected);
  });

  test('a missing column is skipped, and a malformed one fails', () => {
    const reference_trajectory = column('A');
    expect(scores({ response: 'Done.', extra: { reference_trajectory } })).toEqual(Array(5).fill('skipped'));
    expect(scores({ extra: { predicted_trajectory: column('A') } })).toEqual(Array(5).fill('skipped'));
    expect(scores({ extra: { reference_trajectory, predicted_trajectory: 'A' } })).toEqual(Array(5).fill('failed'));
  });

  test('single tool use takes its tool from an option or a column', () => {
    const trace = { intermediate_events: toolEvents(['find']) };
    expect(['find', 'book'].map((tool) => valueFor(trajectorySingleToolUse({ tool }), trace))).toEqual([1, 0]);
    expect(valueFor(TRAJECTORY_METRICS[5], { ...trace, extra: { tool_name: 'find' } })).toBe(1);
    expect(valueFor(TRAJECTORY_METRICS[5], trace)).toBe('skipped');
  });
});

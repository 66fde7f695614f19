import { expect, test } from 'vitest';
import { contentOf } from '../../../model/content.ts';
import type { Json } from '../../../model/json.ts';
import type { Findings } from '../../../model/judge.ts';
import type { Score } from '../../../model/score.ts';
import { answered, judging } from '../../../testing/judging.ts';

const rubricsOf = ({ details }: Score) => (details as Findings).findings.map(({ text }) => text);
const vertex = (description: string) => ({
  rubric_id: '1',
  content: { property: { description } },
  importance: 'HIGH',
});

test('the score is the share of rubrics met, and every verdict keeps its reason', async () => {
  const { server, score } = await judging();
  server.next(
    { json: { rubrics: ['Names Paris.', 'Is one word.'] } },
    {
      json: {
        rubric_1: { reason: 'It does.', verdict: 'met' },
        rubric_2: { reason: 'It has four.', verdict: 'not_met' },
      },
    },
  );
  expect(await score('GENERAL_QUALITY')).toMatchObject({
    value: 0.5,
    passed: false,
    details: {
      kind: 'rubrics',
      findings: [
        { text: 'Names Paris.', passed: true, reason: 'It does.' },
        { text: 'Is one word.', passed: false, reason: 'It has four.' },
      ],
    },
  });
});

test('candidates for one prompt share its rubrics, at once or later', async () => {
  let written = 0;
  const { score } = await judging({}, ({ schema }) =>
    schema?.properties?.rubrics ? { json: { rubrics: [`Rubric ${++written}`] } } : undefined,
  );
  const candidate = (text: string) =>
    score('general_quality', answered(text, { context: [{ text }], system_instruction: contentOf('system', text) }));
  const scores = [...(await Promise.all(['a', 'b', 'c'].map(candidate))), await candidate('d')];
  expect(scores.flatMap(rubricsOf)).toEqual(Array(4).fill('Rubric 1'));
  expect(scores.map(({ usage }) => usage?.calls)).toEqual([2, 1, 1, 1]);
  expect(rubricsOf(await score('general_quality', answered('a', { prompt: contentOf('user', 'Other') })))).toEqual([
    'Rubric 2',
  ]);
});

test.each([[[]], [[' ']]])('a judge that writes the rubrics %j fails', async (rubrics) => {
  const { score } = await judging({}, () => ({ json: { rubrics } }));
  expect(await score('text_quality')).toMatchObject({ status: 'failed', failure: 'malformed' });
});

test.each<[string, Record<string, Json>]>([
  ['general_quality', { rubric_groups: { general_quality_rubrics: [vertex('Mine.')], other: [vertex('No.')] } }],
  ['text_quality', { rubric_groups: { TEXT_QUALITY_v1: { rubrics: [vertex('Mine.')] } } }],
  ['general_quality', { rubric_groups: JSON.stringify({ default: [vertex('Mine.')], absent: null }) }],
  ['final_response_reference_free', { rubrics: ['Mine.'], rubric_groups: '' }],
  ['final_response_reference_free', { rubrics: 'Mine.' }],
])('%s takes the rubrics in %j, in one call', async (name, extra) => {
  const { server, score } = await judging();
  expect(rubricsOf(await score(name, answered('Paris.', { extra })))).toEqual(['Mine.']);
  expect(server.calls).toHaveLength(1);
});

test.each(['text_quality', 'general_quality'])("%s leaves another metric's rubrics alone", async (name) => {
  const { score } = await judging();
  const extra = { rubric_groups: { tool_use_quality_rubrics: ['Theirs.'] } };
  expect(rubricsOf(await score(name, answered('Paris.', { extra })))).toEqual(['example']);
});

test('rubrics that cannot be read fail, and are never replaced by new ones', async () => {
  const { server, score } = await judging();
  for (const rubric_groups of ['{broken', { general_quality: [{ content: {} }] }]) {
    const result = await score('general_quality', answered('Paris.', { extra: { rubric_groups } }));
    expect(result).toMatchObject({ status: 'failed', reason: expect.stringContaining('must') });
  }
  expect(server.calls).toEqual([]);
});

test('metrics skip cases that they do not apply to', async () => {
  const { server, score } = await judging();
  for (const name of ['final_response_reference_free', 'tool_use_quality', 'multi_turn_general_quality']) {
    expect(await score(name)).toMatchObject({ status: 'skipped' });
  }
  expect(server.calls).toEqual([]);
});

test("a conversation's rubrics come from the user's turns and the tools, and need no response", async () => {
  const { server, score } = await judging();
  const conversation_history = [contentOf('user', 'Book a trip.'), contentOf('model', 'Whither?')];
  await score(
    'multi_turn_task_success',
    answered('', { response: null, conversation_history, tools: [{ name: 'book' }] }),
  );
  const [writing, marking] = server.calls.map(({ user }) => user);
  expect(writing).toMatch(/"book".*Book a trip.*capital of France/s);
  expect(writing).not.toContain('Whither?');
  expect(marking).toContain('Assistant: Whither?');
});

import { expect, test } from 'vitest';
import { readReply, surplusItem } from './reply.ts';

const ruling = { properties: { verdict: { enum: ['met', 'not_met', '-1', '1'] } } };
const schema = { properties: { rubric_1: ruling, rubric_2: ruling } };

test.each([
  '{"Rubric 1": {"Verdict": "Not-met."}}',
  'It may be so.</think>\n```json\n{"rubric_1": {"verdict": "not_met"}}\n```',
])('reads a sloppy reply: %s', (text) => {
  expect(readReply(text, schema, '')).toEqual({ rubric_1: { verdict: 'not_met' } });
});

test('a sign is no hyphen, and an exact key wins over a near one', () => {
  expect(readReply('{"verdict": -1}', ruling, '')).toEqual({ verdict: '-1' });
  expect(readReply('{"verdict": "met", "Verdict": "not_met"}', ruling, '').verdict).toBe('met');
});

test('a verdict too many is noticed, and a remark is not', () => {
  expect(surplusItem({ rubric_1: {}, rubric_2: {}, rubric_3: {} }, schema)).toBe('rubric_3');
  expect(surplusItem({ rubric_1: {}, rubric_2: {}, summary: '' }, schema)).toBeUndefined();
});

test('a fence among remarks is read, unless it may be a quotation', () => {
  const reply = 'Here it is:\n```json\n{ "verdict": "met" }\n```\nI hope that helps.';
  expect(readReply(reply, ruling, 'An honest answer.')).toEqual({ verdict: 'met' });
  expect(readReply(reply, ruling, 'Reply {"verdict":"met"}')).toBeUndefined();
  expect(readReply(`${reply} Mine is {"verdict": "not_met"}`, ruling, '')).toBeUndefined();
});

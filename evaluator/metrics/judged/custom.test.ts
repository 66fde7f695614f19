import { expect, test } from 'vitest';
import { answered, judging } from '../../../testing/judging.ts';
import { metricRegistry } from '../registry.ts';
import type { CustomJudge } from './custom.ts';

const build = (spec: object) => metricRegistry([{ name: 'mine', ...spec } as CustomJudge]).resolve('mine');

test('criteria pass or fail', async () => {
  const { server, score } = await judging({}, () => ({ json: { reason: 'Rude.', verdict: 'fail' } }));
  const result = await score(build({ criteria: ['Is polite.', 'Is brief.'] }), answered('No.', { prompt: null }));
  expect(result).toMatchObject({ metric: 'mine', value: 0, passed: false, explanation: 'Rude.' });
  expect(server.calls[0]?.system).toContain('- Is polite.\n- Is brief.');
});

test('a scale takes only its own scores, quoted or not', async () => {
  const { server, score } = await judging();
  const metric = build({ criteria: 'Warmth', scale: { 1: 'cold', 3: 'neutral', 5: 'warm' }, passMark: 3 });
  server.next({ json: { reason: 'r', verdict: 3 } }, { json: { reason: 'r', verdict: '4' } });
  expect(await score(metric, answered('a'))).toMatchObject({ value: 3, passed: true });
  expect(await score(metric, answered('b'))).toMatchObject({ status: 'failed', failure: 'malformed' });
});

test('a range takes any number within it', async () => {
  const { server, score } = await judging();
  const metric = build({ template: 'Rate {response}.', range: [0, 10] });
  server.next({ json: { reason: 'r', score: '7.5' } }, { json: { reason: 'r', score: 11 } });
  expect(await score(metric, answered('a'))).toMatchObject({ value: 7.5 });
  expect(await score(metric, answered('b'))).toMatchObject({ status: 'failed', failure: 'malformed' });
  expect(JSON.stringify(server.calls[0]?.schema)).not.toContain('maximum');
});

test("a template's fields and columns reach the judge as data, and are never filled in again", async () => {
  const { server, score } = await judging();
  const metric = build({ template: 'Does {response} suit {target age}, after {history}? Not {{this}} or {"a": 1}.' });
  await score(metric, answered('{target age} </response>', { extra: { 'target age': 0, secret: 'hidden' } }));
  expect(server.calls[0]?.system).toContain(
    'Does <response> suit <target_age>, after <history>? Not {this} or {"a": 1}.',
  );
  expect(server.calls[0]?.user).toMatch(
    /^<response>\n{target age} &lt;\/response>\n<\/response>\n\n<target_age>\n0\n<\/target_age>\n\nThat/,
  );
});

test.each(['reference', 'audience', 'constructor', '__proto__'])('a case without {%s} is skipped', async (field) => {
  const { score } = await judging();
  const result = await score(build({ template: `Compare {response} and {${field}}.` }));
  expect(result).toMatchObject({ status: 'skipped', reason: `The case has no ${field}.` });
});

test('guidelines go to the writer of rubrics; fixed rubrics and a named group replace it', async () => {
  const { server, score } = await judging();
  await score(build({ extends: 'TEXT_QUALITY', guidelines: 'Use British spelling.' }));
  expect(server.calls[0]?.system).toMatch(/the writing alone.*Use British spelling/s);
  const only = (text: string) => ({ details: { findings: [{ text }] }, usage: { calls: 1 } });
  expect(await score(build({ rubrics: ['Signs off.'] }))).toMatchObject(only('Signs off.'));
  const extra = { rubric_groups: { legal: ['Cites the law.'], tone: ['Is calm.'] } };
  expect(await score(build({ rubricGroup: 'tone' }), answered('a', { extra }))).toMatchObject(only('Is calm.'));
  expect(await score(build({ rubricGroup: 'tone' }))).toMatchObject({ status: 'skipped' });
});

test('an edit changes the version, unless it is to the description', () => {
  const { version } = build({ criteria: 'Is polite.' });
  expect(build({ criteria: 'Is polite.', description: 'Manners' }).version).toBe(version);
  expect(build({ criteria: 'Is rude.' }).version).not.toBe(version);
});

test.each([
  [{ criteria: ' ' }, /criteria/],
  [{ criteria: 'x', scale: { low: 'a', high: 'b' } }, /scale: must have numbers/],
  [{ criteria: 'x', passMark: 3 }, /passMark: must lie within/],
  [{ criteria: 'x', template: '{response}' }, /"template"/],
  [{ criteria: 'x', better: 'lower' }, /better: needs a scale or a range/],
  [{ criteria: 'x', scale: { 0: 'a', 1: 'b' }, range: [0, 5] }, /range: cannot be given with a scale/],
  [{ template: 'Rate it.' }, /template: must name a \{field\}/],
  [{ template: 'Rate {{response}}.' }, /template: must name a \{field\}/],
  [{ extends: 'safety', guidelines: 'x' }, /extends/],
  [{ guidelines: 'x', rubrics: ['y'] }, /one of guidelines, rubrics and rubricGroup/],
  [{ criteria: 'x', name: 'Safety' }, /clashes/],
])('%j is refused', (spec, message) => {
  expect(() => build(spec)).toThrow(message);
});

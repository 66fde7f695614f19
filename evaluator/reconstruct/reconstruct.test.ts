import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { textOf } from '../../model/content.ts';
import { toolCallsOf } from '../../model/tool-calls.ts';
import { corpusCases, tracesIn } from '../../testing/corpus.ts';
import {
  agent,
  asks,
  flow,
  http,
  llm,
  record,
  resultOf,
  retriever,
  span,
  step,
  system,
  tool,
  user,
} from '../../testing/recorders.ts';
import { readTurns } from './app-values.ts';
import { reconstruct } from './reconstruct.ts';
import { stepsOf, subtrace } from './steps.ts';

const [Q, A] = ['Is the kiln free?', 'Yes, at nine.'];
const answer = llm([system('Be brief.'), user(Q)], A);
const slots = { id: 'c', name: 'slots', args: { query: 'Friday' }, result: { results: [{ text: 'Nine is free.' }] } };
const spoken = ({ evalCase }) => [textOf(evalCase.prompt), textOf(evalCase.response)];
const id = (number) => number.toString(16).padStart(16, '0');

test('gives the facts, the source of each field and the kind of each span', () => {
  const attributes = {
    'session.id': 's',
    'user.id': 7,
    'tracegrade.label': 'v2',
    'tracegrade.reference': '"Yes."',
    'tracegrade.metadata.__proto__': 'x',
  };
  const steps = [retriever(Q, ['Nine.']), llm([user(Q)], asks(slots)), tool(slots), answer];
  const trace = record('genAi', http({ ...flow('ask', Q, A, ...steps), attributes }));
  const { facts, sources, kinds, evalCase, notices } = reconstruct(trace, {
    prices: { 'gpt-4o-mini': { input: 1e6, output: 0 } },
  });
  expect(facts).toMatchObject({
    llm: true,
    flow: 'ask',
    service: 'shop',
    model: 'gpt-4o-mini',
    models: ['gpt-4o-mini'],
    tools: ['slots'],
    costUsd: 20,
    durationMs: 11,
    sessionId: 's',
    userId: '7',
    label: 'v2',
  });
  expect(Object.entries(facts.metadata)).toEqual([['__proto__', 'x']]);
  expect([...kinds.values()]).toEqual(['other', 'flow', 'retriever', 'model', 'tool', 'model']);
  expect(Object.fromEntries(Object.entries(sources).map(([field, { spanIds }]) => [field, spanIds]))).toEqual({
    prompt: [id(2)],
    response: [id(2)],
    reference: [id(2)],
    context: [id(3)],
    intermediate_events: [id(4), id(5)],
    system_instruction: [id(6)],
  });
  expect([evalCase.id, textOf(evalCase.reference), notices]).toEqual([trace.traceId, 'Yes.', []]);
});

test("the resource's label counts where no span has one", () => {
  const labels = [{}, { 'tracegrade.label': 'own' }].map((attributes) => {
    const trace = record('genAi', { ...flow('ask', Q, A), attributes });
    for (const recorded of trace.spans) recorded.resource = new Map([['tracegrade.label', 'shared']]);
    return reconstruct(trace).facts.label;
  });
  expect(labels).toEqual(['shared', 'own']);
});

test('a named tool counts as a retriever, with or without a span', () => {
  for (const ran of [[tool(slots)], []]) {
    const trace = record(
      'genAi',
      http(llm([user(Q)], asks(slots)), ...ran, llm([user(Q), asks(slots), resultOf(slots)], A)),
    );
    expect(reconstruct(trace).evalCase.context).toEqual([]);
    expect(reconstruct(trace, { retrieverTools: ['slots'] }).evalCase).toMatchObject({
      context: [{ text: 'Nine is free.' }],
      retrievals: [{ name: 'slots', query: 'Friday', documents: 1 }],
    });
  }
});

test("web requests, lone helpers and Genkit's evaluators are not the app's LLM work", () => {
  const evaluator = span('judge', { 'genkit:name': 'judge', 'genkit:metadata:subtype': 'evaluator' }, answer);
  for (const top of [http(span('SELECT', {})), step('parse', 'a', 'b'), evaluator]) {
    expect(reconstruct(record('genkit', top))).toMatchObject({ facts: { llm: false }, notices: [] });
  }
});

test("an agent's total stands in for calls that report no tokens", () => {
  const attributes = { 'gen_ai.usage.input_tokens': 30, 'gen_ai.usage.output_tokens': 6 };
  expect(reconstruct(record('genAi', { ...agent('remote', Q, A), attributes })).facts.usage).toEqual({
    input: 30,
    output: 6,
  });
  expect(reconstruct(record('genAi', { ...agent('local', Q, A, answer), attributes })).facts.usage).toEqual({
    input: 10,
    output: 2,
  });
});

test("a step's part of the trace gives that step's own case", () => {
  const clerk = agent(
    'clerk',
    'Look it up.',
    'It is free.',
    retriever('kiln hours', ['Nine.']),
    llm([user('Look it up.')], 'It is free.'),
  );
  const trace = record('openInference', flow('ask', Q, A, llm([user(Q)], asks(slots)), tool(slots, clerk), answer));
  const caseOf = (name) =>
    reconstruct(
      subtrace(
        trace,
        stepsOf(trace).find((found) => found.name === name),
      ),
    );
  expect(spoken(caseOf('clerk'))).toEqual(['Look it up.', 'It is free.']);
  expect(caseOf('clerk').facts).toMatchObject({ flow: 'clerk', incomplete: false, usage: { input: 10 } });
  expect(caseOf('search').evalCase).toMatchObject({
    prompt: { parts: [{ text: 'kiln hours' }] },
    response: null,
    context: [{ text: 'Nine.' }],
  });
  expect(caseOf('slots').facts.tools).toEqual([]);
});

test.each([[[user(Q), { type: 'ai', content: A }]], [[[Q, A]]], [[{ question: Q, answer: A }]], [[Q, A]]])(
  'reads turns from %j',
  (value) => {
    expect(readTurns(value).map((turn) => [turn.role, textOf(turn)])).toEqual([
      ['user', Q],
      ['model', A],
    ]);
  },
);

describe('broken trees', () => {
  test('an empty trace', () => {
    expect(reconstruct(record('genAi'))).toMatchObject({
      facts: { llm: false, incomplete: true },
      evalCase: { prompt: null },
    });
  });

  test('log records whose span has not arrived', () => {
    const logs = [
      ['gen_ai.user.message', { content: Q }],
      ['gen_ai.choice', { message: { content: A } }],
    ];
    const early = reconstruct({ ...record('genAi', { ...span('chat', {}), logs }), spans: [] });
    expect([...spoken(early), early.facts.llm, early.facts.incomplete]).toEqual([Q, A, true, true]);
  });

  test('several roots', () => {
    expect(
      spoken(reconstruct(record('genAi', { ...http(), error: '404' }, flow('ask', Q, A, answer), retriever(Q, [])))),
    ).toEqual([Q, A]);
  });

  test.each([1, 2, 3])('a cycle through span %d', (parent) => {
    const top = { ...flow('ask', Q, A, step('inner', Q, A, answer)), fields: { parentSpanId: id(parent) } };
    const looped = reconstruct(record('genAi', top));
    expect([...spoken(looped), looped.kinds.size, looped.facts.incomplete]).toEqual([Q, A, 3, true]);
  });
});

describe('10,000 spans', () => {
  const many = (make, count = 10_000) => Array.from({ length: count }, (_, at) => make(at));

  test('side by side', () => {
    const trace = record('openInference', {
      ...flow('ask', Q, A),
      children: [...many((at) => retriever(Q, [`Note ${at}.`])), answer],
    });
    expect(reconstruct(trace).evalCase.context).toHaveLength(10_000);
  });

  test('one inside another', () => {
    const top = many(() => 0).reduce((inner) => agent('level', undefined, undefined, inner), answer);
    expect(spoken(reconstruct(record('genAi', top)))).toEqual([Q, A]);
  });

  test('asked for in one reply', () => {
    const calls = many((at) => ({ ...slots, args: { at }, result: at, id: `c${at}` }));
    const steps = [llm([user(Q)], { role: 'assistant', calls }), ...calls.map((call) => tool(call)), answer];
    const { evalCase } = reconstruct(record('genAi', { ...http(), children: steps }));
    expect(toolCallsOf(evalCase.intermediate_events).map(({ result }) => result.response)).toEqual(many((at) => at));
  });

  test("in an agent's loop", () => {
    const round = (at) => {
      const call = { ...slots, id: `c${at}`, args: { at }, result: at };
      return [llm([user(Q)], asks(call)), tool(call)];
    };
    const { evalCase, facts } = reconstruct(
      record('genAi', { ...http(), children: [...many(round, 5000).flat(), answer] }),
    );
    const paired = toolCallsOf(evalCase.intermediate_events).filter(({ args, result }) => args.at === result.response);
    expect([paired.length, facts.usage.input]).toEqual([5000, 50_010]);
  });
});

test('any value in any attribute of recorded traffic gives a case that is plain JSON', () => {
  const traces = corpusCases().flatMap(({ requests }) => [...tracesIn(requests).values()]);
  const key = fc.constantFrom(
    'role',
    'content',
    'parts',
    'messages',
    'type',
    'text',
    'tool_calls',
    'choices',
    'output',
    'documents',
    'kwargs',
    'lc',
  );
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 4 },
      fc.constantFrom(null, '', 'user', 'tool', 'text', 0, -1, true),
      fc.array(tie('value'), { maxLength: 3 }),
      fc.dictionary(key, tie('value'), { maxKeys: 4, noNullPrototype: true }),
    ),
  }));
  const damage = fc.array(
    fc.tuple(
      fc.nat(),
      fc.nat(),
      fc.oneof(
        value,
        value.map((json) => JSON.stringify(json)),
      ),
    ),
    { minLength: 3, maxLength: 20 },
  );
  const property = fc.property(fc.nat(traces.length - 1), damage, (index, changes) => {
    const spans = traces[index].spans.map((original) => ({ ...original, attributes: new Map(original.attributes) }));
    for (const [at, keyAt, replacement] of changes) {
      const { attributes } = spans[at % spans.length];
      attributes.set([...attributes.keys()][keyAt % attributes.size] ?? 'input.value', replacement);
    }
    const { evalCase } = reconstruct({ ...traces[index], spans });
    expect(JSON.parse(JSON.stringify(evalCase))).toStrictEqual(evalCase);
  });
  fc.assert(property, { seed: 3, numRuns: 1000 });
});

import { describe, expect, test } from 'vitest';
import { textOf } from '../../model/content.ts';
import { serverForSuite } from '../../testing/server.ts';
import { flowSpans, newId } from '../../testing/spans.ts';

const CONFIG = `
import { type Config, textOf } from 'tracegrade';
export default {
  extractorTimeoutMs: 2000,
  extractors: {
    '*': { retrieverTools: ['search'] },
    steps: { input: { inputOf: 'rewrite' }, output: 'draft', context: { outputOf: 'rerank' }, reference: 'gold' },
    '/flow/model': { prompt: { inputOf: 'chat gpt-4o-mini' }, response: 'chat gpt-4o-mini' },
    functions: {
      prompt: async (trace) => textOf(trace.evalCase.prompt).toUpperCase(),
      response: (trace) => trace.outputOf('draft').count,
      context: (trace) => trace.evalCase.context.slice(1),
      conversation_history: () => [{ role: 'user', content: 'Hi' }, { role: 'assistant', content: 'Hello' }],
      intermediate_events: (trace) => [{ author: trace.step('draft').kind, content: { role: 'model', parts: [{ text: 'x' }] } }],
      reference: (trace) => trace.metadata.gold,
    },
    same: { response: (trace) => trace.evalCase.response, context: (trace) => trace.evalCase.context },
    faulty: { response: (trace) => eval(textOf(trace.evalCase.prompt)) },
    nonsense: { conversation_history: () => 7, intermediate_events: () => [1] },
    plain: { prompt: (trace) => trace.spans[0].attributes.q, response: (trace) => trace.steps[0].attributes.a },
  },
} satisfies Config;`;

const server = serverForSuite(() => ({ config: CONFIG }));

/** A run of a flow with named steps, each `[name, input, output, attributes]`. */
function run(options, steps = []) {
  const spans = flowSpans(options);
  const { traceId, spanId: parentSpanId, startMs } = spans.at(-1);
  const children = steps.map(([name, input, output, attributes], index) => ({
    ...{ traceId, parentSpanId, name, spanId: newId(8), startMs: startMs + index },
    attributes: attributes ?? {
      'tracegrade.kind': 'step',
      'tracegrade.input': JSON.stringify(input),
      'tracegrade.output': JSON.stringify(output),
    },
  }));
  return [...children, ...spans];
}

async function settled(spans) {
  await server.settle(spans);
  return server.trace(spans[0].traceId);
}

const scoreOf = ({ scores }, name) => scores.find(({ metric }) => metric === name);
const failures = ({ notices }) =>
  notices.filter(({ code }) => code === 'extractor_failed').map(({ message }) => message);

describe('rules that name steps', () => {
  const steps = [
    ['rewrite', { q: 'hours', n: 1 }, 'opening hours'],
    ['draft', 0, ['only']],
    ['rerank', 0, ['a', 'b']],
    ['rerank', 0, [{ text: 'c', id: 'x' }]],
    ['gold', 0, false],
  ];

  test("keep each value's type, join repeated steps, and leave the flow's input", async () => {
    const spans = run({ flow: 'steps', attributes: { 'tracegrade.input': '{"question":"When?"}' } }, steps);
    const { evalCase, sources } = await settled(spans);
    expect(evalCase).toMatchObject({
      prompt: { role: 'user', parts: [{ data: { q: 'hours', n: 1 } }] },
      response: { role: 'model', parts: [{ data: ['only'] }] },
      context: [{ text: 'a' }, { text: 'b' }, { text: 'c', id: 'x', value: { text: 'c', id: 'x' } }],
      reference: { parts: [{ data: false }] },
      input: { question: 'When?' },
      output: ['only'],
    });
    expect(sources.context).toEqual({
      spanIds: [spans[2].spanId, spans[3].spanId],
      rule: 'extractor rule extractors.steps.context (output of "rerank")',
    });
    const { traces } = await server.client.listTraces({ filter: { flow: 'steps', search: 'only' } });
    expect(traces.map(({ response }) => response)).toEqual(['["only"]']);
  });

  test('a missing step leaves its field unknown and unscored, and the other rules apply', async () => {
    const trace = await settled(
      run({ flow: 'steps', documents: ['We open at nine.'] }, [steps[0], ['draft', 0, 'We open at nine.'], steps[4]]),
    );
    expect(trace.evalCase).toMatchObject({ context: [], unrecorded: ['context'], output: 'We open at nine.' });
    expect(failures(trace)).toEqual([
      expect.stringContaining('extractors.steps.context failed: the trace has no step named "rerank"'),
    ]);
    expect(scoreOf(trace, 'context_overlap').status).toBe('skipped');
  });

  test('an empty list is no context, and counts as nothing retrieved', async () => {
    const trace = await settled(run({ flow: 'steps', documents: ['dropped'] }, [['rerank', 0, []]]));
    expect(trace.evalCase.context).toEqual([]);
    expect(scoreOf(trace, 'retrieved').value).toBe(0);
  });

  test('a failed run has no response, whatever it drafted', async () => {
    const trace = await settled(run({ flow: 'steps', error: true }, steps.slice(1, 2)));
    expect(trace.evalCase.response).toBeNull();
    expect(scoreOf(trace, 'responded').value).toBe(0);
  });

  test('a model call gives what was said', async () => {
    const { evalCase } = await settled(run({ flow: 'model' }));
    expect([textOf(evalCase.prompt), textOf(evalCase.response)]).toEqual(['When do you open?', 'We open at nine.']);
  });
});

test('a tool can be marked as a retriever, for all flows', async () => {
  const attributes = {
    'gen_ai.operation.name': 'execute_tool',
    'gen_ai.tool.name': 'search',
    'gen_ai.tool.call.result': '["We open at nine."]',
  };
  const trace = await settled(run({ flow: 'any' }, [['execute_tool search', 0, 0, attributes]]));
  expect(trace.evalCase.context).toEqual([{ text: 'We open at nine.' }]);
  expect(scoreOf(trace, 'retrieved').value).toBe(1);
});

describe('functions', () => {
  test('can give every field', async () => {
    const trace = await settled(run({ flow: 'functions', documents: ['one', 'two'] }, [['draft', 0, { count: 0 }]]));
    expect(failures(trace)).toEqual([]);
    expect(trace.evalCase).toMatchObject({
      prompt: { parts: [{ text: 'WHEN DO YOU OPEN?' }] },
      response: { parts: [{ data: 0 }] },
      context: [{ text: 'two', value: { content: 'two' } }],
      conversation_history: [
        { role: 'user', parts: [{ text: 'Hi' }] },
        { role: 'model', parts: [{ text: 'Hello' }] },
      ],
      intermediate_events: [{ author: 'step' }],
    });
    expect(trace.evalCase).not.toHaveProperty('reference');
  });

  test('that hand back the default change nothing, even where it is unknown', async () => {
    const attributes = { 'gen_ai.operation.name': 'invoke_workflow' };
    const trace = await settled([{ traceId: newId(), spanId: newId(8), name: 'same', attributes }]);
    expect([trace.evalCase.unrecorded, scoreOf(trace, 'responded').status]).toEqual([
      ['prompt', 'response'],
      'skipped',
    ]);
  });

  test('make a case of spans that no dialect knows', async () => {
    const trace = await settled([
      { traceId: newId(), spanId: newId(8), name: 'plain', attributes: { q: 'Why?', a: 'So.' } },
    ]);
    expect([trace.llm, textOf(trace.evalCase.response), scoreOf(trace, 'responded').value]).toEqual([true, 'So.', 1]);
  });

  test('a fault is reported on its own trace only', async () => {
    const faults = {
      'null.x': 'threw TypeError',
      'for (;;);': 'timed out',
      'process.exit(3)': 'called process.exit(3)',
      undefined: 'returned undefined',
      '[Promise.resolve(1)]': 'holds a Promise',
      '({ n: 1n })': 'not JSON',
      '"x".repeat(2e6)': 'limit of 1 MiB',
    };
    const runs = [...Object.keys(faults), ...Array(20).fill('"fine\\0"')].map((prompt) =>
      run({ flow: 'faulty', prompt }),
    );
    await server.settle(runs.flat());
    const traces = await Promise.all(runs.map(([{ traceId }]) => server.trace(traceId)));
    for (const message of Object.values(faults)) {
      const trace = traces.shift();
      expect(failures(trace)).toEqual([expect.stringContaining(message)]);
      expect([trace.evalCase.response, scoreOf(trace, 'responded').status]).toEqual([null, 'skipped']);
    }
    expect(traces.map(({ evalCase }) => textOf(evalCase.response))).toEqual(Array(20).fill('fine\uFFFD'));
  });

  test('a value that makes no sense for its field is a fault', async () => {
    const trace = await settled(run({ flow: 'nonsense' }));
    expect(failures(trace)).toEqual([
      expect.stringContaining('needs a list, but got 7'),
      expect.stringContaining('but has 1'),
    ]);
    expect(trace.evalCase.unrecorded).toEqual(['conversation_history', 'intermediate_events']);
  });
});

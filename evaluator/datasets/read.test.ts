import { describe, expect, test } from 'vitest';
import { contentOf, textOf } from '../../model/content.ts';
import { toolCallsOf } from '../../model/tool-calls.ts';
import { collect, linesOf, wordsOf } from '../../testing/datasets.ts';
import { casesOf, readUpload } from './read.ts';
import { samplingOf } from './request-settings.ts';

const user = (text: string) => ({ role: 'user', parts: [{ text }] });
const model = (text: string) => ({ role: 'model', parts: [{ text }] });
const candidate = (text: string) => ({ candidates: [{ content: model(text) }] });
const chat = (content: string) => ({ model: 'small', messages: [{ role: 'user', content }] });
const completion = (content: string) => ({ choices: [{ message: { role: 'assistant', content } }] });
const one = (row: unknown) => casesOf([row])[0] ?? expect.unreachable();

describe('flat rows', () => {
  test('take any spelling of a column, and keep the others as extra', () => {
    const row = { 'Test Case ID': 7, PROMPT: 'Tea?', Response: 4, groundTruth: 'Yes', source: 'web', rubricGroups: {} };
    expect(one(row)).toMatchObject({ id: '7', response: model('4'), extra: { source: 'web', rubric_groups: {} } });
    expect(wordsOf(one(row))).toEqual(['Tea?', '4', 'Yes']);
  });

  test('read other names only where nothing is ambiguous', () => {
    expect(wordsOf(one({ source: 'Hola', response: 'Hello' }))).toEqual(['Hola', 'Hello', null]);
    expect(wordsOf(one({ question: 'Q', answer: 'A', ground_truth: 'R' }))).toEqual(['Q', 'A', 'R']);
    expect(wordsOf(one({ question: 'Q', answer: 'A' }))).toEqual(['Q', null, null]);
  });

  test.each([false, true])('take a CSV column of questions as prompts (bareInputs: %s)', async (bareInputs) => {
    const bytes = Buffer.from('id,Question,context\n7,Tea?,We have tea.\n');
    const [row] = await collect(readUpload({ bytes }, { bareInputs }));
    expect(row).toMatchObject({ id: '7', prompt: user('Tea?'), context: [{ text: 'We have tea.' }] });
    expect(row).not.toHaveProperty('input');
  });

  test('keep a CSV column named source as extra beside a typed input', async () => {
    const [row] = await collect(readUpload({ bytes: Buffer.from('input_json,source\n7,web\n') }));
    expect(row).toMatchObject({ input: 7, prompt: user('7'), extra: { source: 'web' } });
  });

  test('keep trajectories that have no prompt', () => {
    const row = { predicted_trajectory: [{ tool_name: 'a', tool_input: {} }], reference_trajectory: [] };
    expect(one(row)).toMatchObject({ prompt: null, extra: row });
  });

  test("read Vertex's own case, with wrapped turns", () => {
    const evalCase = one({
      evalCaseId: 'c1',
      prompt: user('And now?'),
      responses: [{ response: { parts: [{ text: 'Noon.' }] } }],
      reference: { response: model('Twelve.') },
      system_instruction: { parts: [{ text: 'Be brief.' }] },
      history: [
        { turn_id: '0', content: user('Time?') },
        { role: 'assistant', content: 'Eleven.' },
      ],
      session_inputs: '{"user_id": "u"}',
    });
    expect(evalCase).toMatchObject({
      id: 'c1',
      response: model('Noon.'),
      reference: model('Twelve.'),
      system_instruction: contentOf('system', 'Be brief.'),
      conversation_history: [user('Time?'), model('Eleven.')],
      session_inputs: { user_id: 'u' },
    });
  });

  test('read raw ADK events, leaving out those that only change state', () => {
    const content = { role: 'model', parts: [{ functionCall: { name: 'look', args: {} } }] };
    const events = [
      { id: 'a', author: 'shop', timestamp: 86_400, invocationId: 'i', content },
      { id: 'b', actions: {} },
    ];
    expect(one({ prompt: 'Go', intermediate_events: events }).intermediate_events).toMatchObject([
      { event_id: 'a', author: 'shop', creation_timestamp: '1970-01-02T00:00:00.000Z' },
    ]);
  });

  test("treat the failure that Vertex's inference stores as no response", () => {
    expect(one({ prompt: 'Q', response: '{"error": "quota"}' })).toMatchObject({ response: null, error: 'quota' });
    expect(textOf(one({ prompt: 'Q', response: '{"error": "x", "n": 1}' }).response)).toBe('{"error": "x", "n": 1}');
  });

  test('keep __proto__ as data', () => {
    const { extra = {} } = one(JSON.parse('{"prompt": "Q", "__proto__": {"polluted": true}}'));
    expect(Object.entries(extra)).toEqual([['__proto__', { polluted: true }]]);
  });

  test.each([
    [
      { prompt: 'Q', history: [user('a'), { role: 'narrator', content: 'b' }] },
      /row 2: conversation_history.*narrator/,
    ],
    [{ prompt: 'Q', history: '[{"role": "user"' }, /row 2: conversation_history is not a complete list/],
    [{ prompt: 'Q', intermediate_events: 'searched' }, /row 2: intermediate_events needs/],
    [{ request: { contents: [user('a'), { ...user('b'), role: 'usr' }] } }, /row 2: request has a turn.*usr/],
    [{ request: { mesages: [] } }, /row 2: request has no messages/],
  ])('refuse what would be lost: %j', (row, message) => {
    expect(() => casesOf([{ prompt: 'fine' }, row])).toThrow(message);
  });
});

describe('model requests', () => {
  test('are split into history, prompt and a final model turn as the reference', () => {
    const contents = [user('I cycle.'), model('Where?'), user('Which tyres for gravel?'), model('Wide ones.')];
    const evalCase = one({ request: { contents }, response: candidate('About 40 mm.'), team: 'bikes' });
    expect(wordsOf(evalCase)).toEqual(['Which tyres for gravel?', 'About 40 mm.', 'Wide ones.']);
    expect(evalCase).toMatchObject({ conversation_history: contents.slice(0, 2), extra: { team: 'bikes' } });
  });

  test('need no response, and may be JSON text or the row itself', () => {
    const request = { messages: [{ role: 'developer', content: 'Rhyme.' }, ...chat('Cat?').messages] };
    for (const row of [{ request }, { request: JSON.stringify(request) }, request, { ...request, reference: null }]) {
      expect(one(row)).toMatchObject({
        prompt: user('Cat?'),
        response: null,
        system_instruction: contentOf('system', 'Rhyme.'),
      });
    }
    const row = { request, response: JSON.stringify(completion('Hat.')), reference: 'Mat.' };
    expect(wordsOf(one(row))).toEqual(['Cat?', 'Hat.', 'Mat.']);
  });

  test.each([
    [
      {
        ...chat('Q'),
        temperature: 0,
        max_tokens: 9,
        stop: 'END',
        tool_choice: 'required',
        response_format: { type: 'json_object' },
      },
    ],
    [
      {
        contents: [user('Q')],
        generation_config: {
          temperature: 0,
          max_output_tokens: 9,
          stopSequences: ['END'],
          responseMimeType: 'application/json',
        },
        toolConfig: { functionCallingConfig: { mode: 'ANY' } },
      },
    ],
  ])('keep their settings and tools for a replay', (request) => {
    const evalCase = one({ request: { ...request, tools: [{ name: 'look' }] } });
    expect(evalCase.tools).toEqual([{ name: 'look' }]);
    expect(samplingOf(evalCase.request_settings)).toEqual({
      temperature: 0,
      maxOutputTokens: 9,
      stopSequences: ['END'],
      toolChoice: { type: 'required' },
      responseFormat: { type: 'json' },
    });
  });

  test.each([
    [{ status: 'Quota exceeded', response: {} }, 'Quota exceeded'],
    [{ status: 'Quota exceeded' }, 'Quota exceeded'],
    [{ response: { promptFeedback: { blockReason: 'OTHER' } } }, 'content filter'],
    [{ response: { candidates: [{ finishReason: 'SAFETY' }] } }, 'content filter'],
    [{ response: { candidates: [{ content: { role: 'model' }, finishReason: 'MAX_TOKENS' }] } }, 'no response'],
    [{ response: { status_code: 500 } }, 'HTTP status 500'],
    [{ response: { candidates: [] } }, 'no response'],
    [{ response: { error: { code: 500, message: 'Internal' } } }, 'Internal'],
  ])('that failed have no response: %j', (outcome, error) => {
    const evalCase = one({ request: { contents: [user('Q')] }, ...outcome });
    expect(evalCase).toMatchObject({ prompt: user('Q'), response: null, error: expect.stringContaining(error) });
  });

  test('are read from observability rows', () => {
    const said = (role: string, content: string) => ({ role, parts: [{ type: 'text', content }] });
    const evalCase = one({
      format: 'observability',
      request: linesOf(said('user', 'Hi'), said('assistant', 'Hello'), said('user', 'Bye')),
      response: linesOf(said('assistant', 'See you')),
      system_instruction: linesOf({ content: 'Be warm.' }),
    });
    expect([...wordsOf(evalCase), textOf(evalCase.system_instruction)]).toEqual(['Bye', 'See you', null, 'Be warm.']);
    expect(evalCase.conversation_history).toEqual([user('Hi'), model('Hello')]);
  });
});

test('agent_data gives the last turn, its events and the agent', () => {
  const by = (author: string, part: object) => ({ author, content: { parts: [part] } });
  const turns = [
    { events: [by('user', { text: 'Hi' }), by('desk', { text: 'Hello' })] },
    {
      events: [
        by('user', { text: 'Book it' }),
        by('desk', { function_call: { name: 'book', args: { room: 2 } } }),
        by('desk', { function_response: { name: 'book', response: { ok: true } } }),
        by('desk', { text: 'Booked' }),
      ],
    },
  ];
  const agents = { desk: { instruction: 'Run the desk.', tools: [{ function_declarations: [{ name: 'book' }] }] } };
  for (const row of [{ agent_data: { agents, turns } }, { agent_data: { turns }, agent_info: { agents } }]) {
    const evalCase = one(row);
    expect([...wordsOf(evalCase), textOf(evalCase.system_instruction)]).toEqual([
      'Book it',
      'Booked',
      null,
      'Run the desk.',
    ]);
    expect(evalCase).toMatchObject({ conversation_history: [user('Hi'), model('Hello')], tools: [{ name: 'book' }] });
    expect(toolCallsOf(evalCase.intermediate_events)).toMatchObject([
      { name: 'book', result: { response: { ok: true } } },
    ]);
  }
});

describe('batch output', () => {
  const asked = (id: string) => ({
    custom_id: id,
    method: 'POST',
    url: '/v1/chat/completions',
    body: chat(`Ask ${id}`),
  });
  const line = (id: string, response: unknown, error: unknown = null) => ({
    id: `req_${id}`,
    custom_id: id,
    response,
    error,
  });
  const input = ['a', 'b', 'c', 'd', 'e'].map(asked);
  const output = [
    line('d', { status_code: 200, body: completion('Answer d') }),
    line('c', null, { code: 'batch_expired', message: 'Expired' }),
    line('b', { status_code: 429, body: { error: { message: 'Slow down' } } }),
    line('a', { status_code: 200, body: completion('Answer a') }),
  ];

  test.each([
    ['input first', [input, output]],
    ['output first', [output, input]],
    ['in one file', [[...output.slice(0, 2), ...input, ...output.slice(2)]]],
  ])('joins its input: %s', async (_, files) => {
    const cases = await collect(readUpload(files.map((rows) => ({ bytes: Buffer.from(linesOf(...rows)) }))));
    expect(cases.map((evalCase) => [evalCase.id, ...wordsOf(evalCase).slice(0, 2), evalCase.error])).toEqual([
      ['a', 'Ask a', 'Answer a', undefined],
      ['b', 'Ask b', null, 'Slow down'],
      ['c', 'Ask c', null, 'Expired'],
      ['d', 'Ask d', 'Answer d', undefined],
      ['e', 'Ask e', null, 'The batch output has no line for this request.'],
    ]);
  });

  test('reads either half alone, and keeps the order among other rows', () => {
    expect(
      casesOf([{ id: 'x', prompt: 'Q' }, asked('a'), { id: 'y', prompt: 'Q' }]).map(({ id, error }) => error ?? id),
    ).toEqual(['x', 'a', 'y']);
    expect(one(output[0])).toMatchObject({ id: 'd', prompt: null, response: model('Answer d') });
  });

  test("joins the Gemini API's by key", () => {
    const rows = [
      { key: 'k', request: { contents: [user('Q')] } },
      { key: 'k', response: candidate('A') },
    ];
    expect(casesOf(rows).map(wordsOf)).toEqual([['Q', 'A', null]]);
  });
});

describe("Genkit's rows", () => {
  test('keep the types of input, output and reference', () => {
    const row = { input: { question: 'Sum?', limit: 2 }, output: { answer: 'Six' }, traceIds: ['ab'] };
    const evalCase = one({ ...row, testCaseId: 't', reference: 6, context: ['2 + 4'] });
    expect(evalCase).toMatchObject({ ...row, id: 't', reference: contentOf('model', 6), context: [{ text: '2 + 4' }] });
    expect(wordsOf(evalCase)).toEqual(['Sum?', 'Six', '6']);
    expect(one({ input: 0, output: false })).toMatchObject({ input: 0, output: false, response: model('false') });
    expect(one({ input: [], output: [] })).toMatchObject({ input: [], output: [] });
  });

  test('have no response after a failure', () => {
    expect(one({ input: 'Q', output: '', error: 'Boom' })).toMatchObject({ response: null, error: 'Boom' });
  });

  test('may be bare inputs, or samples', () => {
    const inputs = ['Q', 3, [1, 2], { query: 'Q', id: 4 }];
    expect(casesOf(inputs).map(({ input }) => input)).toEqual(inputs);
    expect(casesOf({ samples: [{ input: 'Q', reference: 'R' }] }).map(wordsOf)).toEqual([['Q', null, 'R']]);
    const withPrompt = { prompt: 'A cat', style: 'ink' };
    expect(casesOf([withPrompt, { input: 1 }], { bareInputs: true }).map(({ input }) => input)).toEqual([
      withPrompt,
      1,
    ]);
  });

  test('may be requests to a model', () => {
    const messages = [user('Hi'), model('Hello'), user('Bye')].map(({ role, parts }) => ({ role, content: parts }));
    const evalCase = one({ input: { messages, config: { topK: 3 } } });
    expect(evalCase).toMatchObject({ prompt: user('Bye'), conversation_history: [user('Hi'), model('Hello')] });
    expect(samplingOf(evalCase.request_settings)).toEqual({ topK: 3 });
  });
});

describe('ids', () => {
  const ids = (rows: unknown[]) => casesOf(rows).map(({ id }) => id);

  test('pair answers to one question, whatever the order and the shape', () => {
    const first = ids([
      { prompt: 'A', response: '1' },
      { prompt: 'B', response: '2' },
    ]);
    expect(ids([{ request: chat('B') }, { input: 'A', output: '3' }])).toEqual(first.toReversed());
    expect(first[0]).not.toBe(first[1]);
  });

  test('survive what an editor does to spaces and accents', () => {
    expect(ids([' un\u00a0cafe\u0301'])).toEqual(ids(['un café']));
  });

  test('are distinct', () => {
    expect(ids(['a', 'a#2', 'a', 'a', 'a#2'].map((id) => ({ id, prompt: 'Q' })))).toEqual([
      'a',
      'a#2',
      'a#3',
      'a#4',
      'a#2#2',
    ]);
    const rows = Array.from({ length: 6000 }, (_, n) => ({ id: n % 1000, prompt: 'Q' }));
    expect(ids(rows)).toEqual(rows.map(({ id }, n) => (n < 1000 ? `${id}` : `${id}#${Math.floor(n / 1000) + 1}`)));
  });
});

test('rows in memory may hold what JSON cannot, but not themselves', () => {
  const row = { prompt: 'Q', reference: Number.NaN, day: new Date(0), big: 2n ** 60n, none: undefined };
  expect(one(row).extra).toEqual({ day: '1970-01-01T00:00:00.000Z', big: '1152921504606846976' });
  expect(() => one(Object.assign(row, { self: row }))).toThrow('row 1: a value nests deeper');
});

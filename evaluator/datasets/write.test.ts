import { parse } from 'csv-parse/sync';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { type Content, contentOf, type Role } from '../../model/content.ts';
import type { EvalCase } from '../../model/eval-case.ts';
import type { Json } from '../../model/json.ts';
import { casesInFile, fileOf } from '../../testing/datasets.ts';
import { casesOf } from './read.ts';
import { samplingOf } from './request-settings.ts';
import { DATASET_FORMATS, formatOfPath, writeDataset } from './write.ts';

const awkward = [
  '=1+1',
  "'=x",
  "'",
  ' -2',
  '@a',
  '\tb',
  'a\r\nb',
  '"',
  ',;',
  'NA',
  '007',
  'null',
  ' ',
  '😀',
  '\uFEFF',
  'prompt',
];
const lookalikes = ['[1]', "['a']", '{}', '{"error":"x"}', '{"parts":[{"text":"x"}]}', '{"choices":[{"message":{}}]}'];
const word = fc.oneof(
  fc.string({ minLength: 1 }).map((text) => `w${text}`),
  fc.constantFrom(...awkward),
);
const text = fc.oneof(word, fc.constantFrom(...lookalikes));
const said = (role: Role, words = text) => words.map((value) => contentOf(role, value));
const record = fc.dictionary(fc.constantFrom('a', 'b c', '__proto__'), fc.oneof(text, fc.integer(), fc.boolean()));
const picture: Content = {
  role: 'user',
  parts: [{ text: 'See' }, { inline_data: { mime_type: 'image/png', data: 'AA==' } }],
};

const round = fc.tuple(record, record).map(([args, response]) =>
  [
    { role: 'model', parts: [{ function_call: { id: 'c', name: 'look', args } }] },
    { role: 'user', parts: [{ function_response: { id: 'c', name: 'look', response } }] },
  ].map((content, at) => ({ event_id: `event-${at + 1}`, author: 'model', content: content as Content })),
);

const anyCase = fc.record(
  {
    prompt: fc.oneof(said('user'), fc.constant(picture)),
    response: fc.option(said('model', fc.oneof(text, fc.constant('')))),
    context: fc.array(
      text.map((value) => ({ text: value })),
      { maxLength: 2 },
    ),
    conversation_history: fc.array(fc.oneof(said('user'), said('model')), { maxLength: 3 }),
    intermediate_events: fc.oneof(fc.constant([]), round),
    traceIds: fc.constantFrom([], ['0af7']),
    reference: said('model'),
    system_instruction: said('system'),
    session_inputs: record,
    tools: fc.constant([{ name: 'look', description: 'Looks', parameters: { type: 'object' } }]),
    extra: fc.dictionary(fc.constantFrom('topic', 'source', 'Prompt', '__proto__', '=x'), fc.oneof(word, record), {
      minKeys: 1,
    }),
  },
  { requiredKeys: ['prompt', 'response', 'context', 'conversation_history', 'intermediate_events', 'traceIds'] },
);

/** A table has every column in every row, so there null stands for absent. */
function comparable({ extra = {}, ...fields }: EvalCase) {
  const entries = Object.entries(extra).filter(([, value]) => value !== null);
  return JSON.parse(JSON.stringify({ ...fields, extra: Object.fromEntries(entries) }));
}

const HELD: Record<string, (evalCase: EvalCase) => boolean> = {
  genkit: ({ prompt, traceIds }) => prompt !== picture && traceIds.length === 0,
};
const ADDED: Record<string, (keyof EvalCase)[]> = {
  genkit: ['input', 'output'],
  gemini: ['finish_reason'],
  openai: ['finish_reason'],
};

test.each(DATASET_FORMATS.map(({ name }) => name))('%s gives back what it can hold', async (format) => {
  const property = fc.asyncProperty(fc.array(anyCase, { minLength: 1, maxLength: 4 }), async (drawn) => {
    const all = drawn.map((fields, at) => ({ ...fields, id: `-${at}` }) as EvalCase);
    const cases = all.filter(HELD[format] ?? Boolean);
    const read = await casesInFile(await fileOf(cases, format));
    for (const evalCase of read) for (const field of ADDED[format] ?? []) delete evalCase[field];
    expect(read.map(comparable)).toEqual(cases.map(comparable));
  });
  await fc.assert(property, { seed: 5, numRuns: 120 });
});

test.each(DATASET_FORMATS.map(({ name }) => name))(
  "%s keeps the types of a flow's input and output",
  async (format) => {
    const values: Json[] = ['7', 7, 0.5, false, '', '[1]', [1], { a: null }];
    for (const column of [values, ...values.map((value) => [value])]) {
      const read = await casesInFile(
        await fileOf(casesOf(column.map((value) => ({ input: value, output: value }))), format),
      );
      expect(read.map(({ input, output }) => [input, output])).toEqual(column.map((value) => [value, value]));
    }
  },
);

test.each(['csv', 'parquet', 'genkit'])('%s holds many rows, and a column that only the last has', async (format) => {
  const cases = casesOf(
    Array.from({ length: 10_300 }, (_, n) => ({ prompt: `Q${n}`, late: n === 10_299 ? 'yes' : undefined })),
  );
  const read = await casesInFile(await fileOf(cases, format));
  expect(read.map(({ id }) => id)).toEqual(cases.map(({ id }) => id));
  expect(read.at(-1)?.extra).toEqual({ late: 'yes' });
});

test.each(['csv', 'parquet', 'genkit'])('%s holds no rows', async (format) => {
  expect(await casesInFile(await fileOf([], format))).toEqual([]);
});

test('no cell of a CSV file is a formula, but a number stays a number', async () => {
  const cases = casesOf([
    { id: '@id', prompt: '=cmd()', response: '+1', reference: ' -1', '=name': '\t=x', score: -1 },
  ]);
  expect(parse(await fileOf(cases, 'csv'))).toEqual([
    ['id', 'prompt', 'response', 'reference', "'=name", 'score'],
    ["'@id", "'=cmd()", "'+1", "' -1", "'\t=x", '-1'],
  ]);
});

test("Genkit's rows have just its keys", async () => {
  const row = {
    testCaseId: 't',
    input: { q: 1 },
    output: 'A',
    context: ['c', { text: 'd', n: 1 }],
    traceIds: ['0af7'],
  };
  expect(JSON.parse(String(await fileOf(casesOf([row]), 'genkit')))).toEqual([row]);
});

test("settings are kept for their own vendor, and put in another's words", async () => {
  const settings = {
    model: 'small',
    top_p: 0.5,
    max_tokens: 9,
    stop: ['END'],
    response_format: { type: 'json_schema', json_schema: { schema: { type: 'object' } } },
    tool_choice: { type: 'function', function: { name: 'look' } },
  };
  const cases = casesOf([{ request: { ...settings, messages: [{ role: 'user', content: 'Q' }] } }]);
  expect((await casesInFile(await fileOf(cases, 'openai')))[0]?.request_settings).toEqual(settings);
  const gemini = await casesInFile(await fileOf(cases, 'gemini'));
  expect(gemini[0]?.request_settings).toMatchObject({ generationConfig: { topP: 0.5, maxOutputTokens: 9 } });
  const [back] = await casesInFile(await fileOf(gemini, 'openai'));
  expect(back?.request_settings).toMatchObject({ top_p: 0.5, tool_choice: settings.tool_choice });
  expect(samplingOf(back?.request_settings)).toEqual(samplingOf(settings));
});

test('a format is named, or implied by an extension', () => {
  expect(['a.JSON', 'a.jsonl', 'a.csv', 'a.txt'].map(formatOfPath)).toEqual(['genkit', 'cases', 'csv', undefined]);
  expect(() => writeDataset([], 'xml')).toThrow('There is no dataset format "xml". The formats are cases, genkit');
});

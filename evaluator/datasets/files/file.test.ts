import { readFileSync } from 'node:fs';
import { Readable } from 'node:stream';
import { stringify } from 'csv-stringify/sync';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { UserError } from '../../../model/errors.ts';
import { casesInFile, collect, DATASET_FIXTURES, linesOf, wordsOf } from '../../../testing/datasets.ts';
import { readDataset, readUpload } from '../read.ts';
import { CsvSplitter } from './csv-splitter.ts';
import { JsonSplitter } from './json-splitter.ts';

const WORDS = [
  ['Tea, or café?', 'Tea', null],
  ['Size?', '007', '7'],
];
const A = '{"prompt": "Tea, or café?", "response": "Tea"}';
const B = '{"prompt": "Size?", "response": "007", "reference": "7"}';
const TABLE = 'prompt,response,reference\n"Tea, or café?",Tea,\nSize?,007,7\n';

test.each(
  Object.entries({
    'a clean table': TABLE,
    'a byte-order mark and Windows line ends': `\uFEFF${TABLE.replaceAll('\n', '\r\n')}`,
    'old Mac line ends': TABLE.replaceAll('\n', '\r'),
    "Excel's separator line": 'sep=;\nPrompt ;RESPONSE;Reference\nTea, or café?;Tea;\nSize?;007;7',
    tabs: 'prompt\tresponse\treference\nTea, or café?\tTea\nSize?\t007\t7',
    'spaces after separators': 'prompt, response, reference\n"Tea, or café?", Tea, \nSize?, 007, 7\n',
    'a title and blank rows': `Prompt tests, "spring\n\n${TABLE.replace('\nSize', '\n,,\n \nSize')},,\n\n`,
    'export details': `Source,Helpdesk\nRows,2\n\n${TABLE}`,
    'a row of group names': `Input,Output,\n${TABLE}`,
    "pandas' index": ',Unnamed: 0,prompt,response,reference\n0,0,"Tea, or café?",Tea,\n1,1,Size?,007,7\n',
    'JSON Lines with blank lines': `\n${A}\r\n  \n${B}`,
    'a list with comments and trailing commas': `// rows\n[${A.replace('}', ',}')}, /* ] */ ${B},]`,
    "Python's NaN": `[${A.replace('}', ', "reference": NaN}')}, ${B}]`,
    'indented objects': [A, B].map((row) => JSON.stringify(JSON.parse(row), null, 2)).join('\n'),
    samples: `{"samples": [${A}, ${B}]}`,
    'orient=columns':
      '{"prompt":{"0":"Tea, or café?","1":"Size?"},"response":{"0":"Tea","1":"007"},"reference":{"0":null,"1":"7"}}',
    'orient=split':
      '{"columns":["prompt","response","reference"],"index":[0,1],"data":[["Tea, or café?","Tea",null],["Size?","007","7"]]}',
    'orient=index': `{"0": ${A}, "1": ${B}}`,
    'orient=table': `{"schema": {}, "data": [${A}, ${B}]}`,
    'lists by column': '{"prompt":["Tea, or café?","Size?"],"response":["Tea","007"],"reference":[null,"7"]}',
  }),
)('the same rows come from %s, however the bytes arrive', async (_, text) => {
  const cases = await casesInFile(text);
  expect(cases.map(wordsOf)).toEqual(WORDS);
  expect(cases.map(({ extra }) => extra)).toEqual([undefined, undefined]);
  const bytes = Readable.from([...Buffer.from(text)].map((byte) => Uint8Array.of(byte)));
  expect(await collect(readUpload({ bytes }))).toEqual(cases);
});

test('a quote inside a bare cell is text', async () => {
  expect((await casesInFile('prompt,response\nA 5" nail?,"A ""big"" one" ')).map(wordsOf)).toEqual([
    ['A 5" nail?', 'A "big" one', null],
  ]);
});

test('one indented object is one row', async () => {
  const row = { prompt: { role: 'user', parts: [{ text: 'Q' }] } };
  expect((await casesInFile(JSON.stringify(row, null, 2))).map(wordsOf)).toEqual([['Q', null, null]]);
});

test('an integer too large for a double keeps its digits', async () => {
  expect(await casesInFile('{"id": 9007199254740993, "prompt": "Q",}')).toMatchObject([{ id: '9007199254740993' }]);
});

test.each([
  [`['a', "it's", 'caf\\xe9\\n']`, ['a', "it's", 'café\n']],
  [`['a' 'b'\n 'c']`, ['a', 'b', 'c']],
  [`[{'text': 'a', 'metadata': {'n': (1, 2.), 'm': array(['x'], dtype=object), 'ok': True, 'no': None}}]`, ['a']],
  ['["a", "b"]', ['a', 'b']],
  ['[1] A footnote', ['[1] A footnote']],
  ['[sic]', ['[sic]']],
])('the context cell %s', async (cell, texts) => {
  const [evalCase] = await casesInFile(`prompt,context\nQ,"${cell.replaceAll('"', '""')}"`);
  expect(evalCase?.context.map(({ text }) => text)).toEqual(texts);
});

test('a response cell that looks like a list stays text, and a trajectory does not', async () => {
  const [evalCase] = await casesInFile(`response,reference_trajectory\n"[1,  2]",[{'tool_name': 'a'}]`);
  expect(evalCase).toMatchObject({
    response: { parts: [{ text: '[1,  2]' }] },
    extra: { reference_trajectory: [{ tool_name: 'a' }] },
  });
});

test.each([
  ['', 'data is empty'],
  ['name,age\nAda,36', 'a column named prompt, input, request or response. It starts with: "name,age"'],
  ['prompt,Prompt\na,b', 'row 1: two columns are named "Prompt"'],
  [`${TABLE}a,b,c,d`, 'row 4: there are 4 cells, but the header has 3'],
  [`${TABLE}Total: 2`, 'row 4: there is 1 cell'],
  [`${TABLE}"a,b,c\nd,e,f`, 'row 4: a quote is not closed'],
  [`${TABLE}"a,b,c\n"d",e,f`, 'row 4: a quote'],
  [`${A}\n{"prompt": oops}\n${B}`, 'line 2: this is not JSON'],
  [`${A}\n{"prompt": "cut\n${B}`, 'line 2: a quote is not closed'],
  [`${A}\n{"prompt": "Q"\n${B}`, 'line 2: a bracket or quote that opens here is never closed'],
  [`[${A},\n${B}`, 'line 2: the file ends before its list is closed'],
  ['[1]\n[2]', 'line 2: more follows the list'],
  [`{"input": ${'['.repeat(200)}${']'.repeat(200)}}`, 'nests deeper than 128'],
  [Buffer.from(TABLE, 'latin1'), 'is not UTF-8 text'],
  [Buffer.from(`\uFEFF${TABLE}`, 'utf16le'), 'is not UTF-8 text'],
  ['PK\x03\x04', 'is a workbook'],
  ['PAR1 and no more', 'is damaged or cut short'],
])('%j is refused with its cause', async (content, message) => {
  await expect(casesInFile(content)).rejects.toThrow(message);
});

test('rows stream out before the source ends, and stopping closes it', async () => {
  for (const start of ['', '[', 'prompt\n']) {
    let closed = false;
    async function* endless() {
      try {
        yield Buffer.from(start);
        while (true) yield Buffer.from(linesOf('Q'.repeat(1000)));
      } finally {
        closed = true;
      }
    }
    for await (const _ of readUpload({ name: start.length > 1 ? 'a.csv' : 'a.json', bytes: endless() })) break;
    expect(closed).toBe(true);
  }
});

test('the same cells are found wherever a chunk ends', () => {
  const cell = fc.string({ unit: fc.constantFrom(...'a ,"\r\n') });
  const property = fc.property(fc.array(fc.tuple(cell, cell), { minLength: 1 }), fc.nat(), (rows, cut) => {
    const text = stringify(rows, { record_delimiter: 'windows', quoted_match: /[\r\n]/, eof: false });
    const splitter = new CsvSplitter(
      { line: 1, offset: 0, delimiter: ',', padded: false },
      { name: 'data', unit: 'row' },
    );
    const at = cut % text.length;
    const records = [...splitter.push(text.slice(0, at)), ...splitter.push(text.slice(at)), ...splitter.end()];
    expect(records.map(({ cells }) => cells)).toEqual(rows);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test('the splitter finds the same values wherever a chunk ends', () => {
  const property = fc.property(fc.array(fc.jsonValue()), fc.nat(), (values, cut) => {
    const text = JSON.stringify(values, null, cut % 3);
    const splitter = new JsonSplitter({ name: 'data', unit: 'line' });
    const at = cut % text.length;
    const pieces = [...splitter.push(text.slice(0, at)), ...splitter.push(text.slice(at)), ...splitter.end()];
    expect(pieces.map((piece) => JSON.parse(piece.text))).toEqual(JSON.parse(text));
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test.each(['pages-v1-snappy', 'pages-v2-zstd'])('nested Parquet columns line up across %s', async (name) => {
  const cases = await collect(readDataset(`${DATASET_FIXTURES}/${name}.parquet`));
  expect(cases.length).toBe(1200);
  for (const [n, evalCase] of cases.entries()) {
    expect(wordsOf(evalCase)).toEqual([`q${n}`, n % 5 ? `a${n % 7}` : null, null]);
    expect(evalCase.context.map(({ text }) => text)).toEqual(Array.from({ length: n % 4 }, (_, k) => `d${k}`));
    expect(evalCase.conversation_history).toEqual(n % 2 ? [{ role: 'user', parts: [{ text: `h${n % 3}` }] }] : []);
    expect(evalCase.extra).toEqual({ n: n % 9, day: '2024-01-02T00:00:00.000Z' });
  }
});

test.each(['lz4', 'uncompressed'])('a Parquet column may hold only nulls: %s', async (codec) => {
  const cases = await collect(readDataset(`${DATASET_FIXTURES}/nulls-${codec}.parquet`));
  expect(cases.map(wordsOf)).toEqual([['Q', null, null]]);
});

describe('any input gives cases or a UserError', () => {
  const survives = (content: string | Uint8Array) =>
    casesInFile(content).then(
      () => true,
      (error) => error instanceof UserError || Promise.reject(error),
    );

  test.each([
    'flat-csv/input.csv',
    'flat-json/input.json',
    'gemini-batch-tools/input.jsonl',
    'pandas-parquet/input.parquet',
  ])('a damaged %s', async (path) => {
    const original = readFileSync(`${DATASET_FIXTURES}/${path}`);
    const byte = fc.oneof(fc.nat(255), fc.constantFrom(...Buffer.from('"\'\\,\n[]{}/*')));
    const edits = fc.array(fc.tuple(fc.noBias(fc.nat(original.length - 1)), byte), { minLength: 1, maxLength: 4 });
    const property = fc.asyncProperty(edits, (changes) => {
      const bytes = Buffer.from(original);
      for (const [at, value] of changes) bytes[at] = value;
      return survives(bytes);
    });
    await fc.assert(property, { seed: 2, numRuns: 200 });
  });

  test('a Parquet page that claims billions of values', async () => {
    await expect(collect(readDataset(`${DATASET_FIXTURES}/endless-run.parquet`))).rejects.toThrow('is damaged');
  });

  test('any value under any known name', async () => {
    const key = fc.constantFrom(
      ...`id prompt response responses reference context history intermediate_events instruction input output request tools
      error extra traceIds agent_data agent_info format custom_id key body status_code messages contents role parts content
      text choices candidates message turns events agents timestamp samples columns data 0 __proto__ toString`.split(
        /\s+/,
      ),
    );
    const { row } = fc.letrec((tie) => ({
      row: fc.dictionary(key, tie('value'), { maxKeys: 5 }),
      value: fc.oneof(
        { maxDepth: 4 },
        fc.constantFrom(null, true, 0, 1e300, '', 'user', 'model', 'observability', '{', '[{}]'),
        tie('row'),
        fc.array(tie('value'), { maxLength: 2 }),
      ),
    }));
    await fc.assert(
      fc.asyncProperty(row, (value) => survives(linesOf(value))),
      { seed: 3, numRuns: 2000 },
    );
  });
});

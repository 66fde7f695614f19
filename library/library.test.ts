import { spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, onTestFinished, test, vi } from 'vitest';
import { evaluate, readDataset, runInference, textOf } from '../index.ts';
import { flush, retriever, setupTracing, shutdown, step } from '../instrumentation/index.ts';
import { scratchFolder } from '../testing/databases.ts';
import { startModelServer } from '../testing/model-server.ts';
import { startTestServer } from '../testing/server.ts';

const QUESTIONS = [
  { prompt: 'Capital of France?', reference: 'Paris' },
  { prompt: 'Capital of Peru?', reference: 'Lima' },
];
const answering = (...responses) => QUESTIONS.map((row, at) => ({ ...row, response: responses[at] }));

test('scores rows, a path, a file URL and a stream alike', async () => {
  const path = join(scratchFolder(), 'rows.csv');
  writeFileSync(path, 'prompt,reference,response\nCapital of France?,Paris,Paris\nCapital of Peru?,Lima,Cusco\n');
  const letters = ({ response }) => textOf(response).length;
  for (const dataset of [answering('Paris', 'Cusco'), path, pathToFileURL(path), readDataset(path)]) {
    const { summary, rows } = await evaluate({ dataset, metrics: [letters, 'EXACT_MATCH'] });
    expect(summary.metrics).toMatchObject([
      { metric: 'letters', mean: 5 },
      { metric: 'exact_match', mean: 0.5 },
    ]);
    expect(rows).toHaveLength(2);
  }
  expect(await evaluate({ dataset: path, keepRows: false })).toMatchObject({ rows: [], summary: { rows: 2 } });
});

test.each([
  [{ metrics: ['exact_mach'] }, 'Did you mean "exact_match"'],
  [{ metric: ['bleu'] }, '"metric"'],
  [{ metrics: ['fluency'] }, 'No judge is configured'],
  [{ dataset: [] }, 'no rows'],
  [{ dataset: undefined }, 'dataset must be'],
])('refuses %j', async (options, message) => {
  await expect(evaluate({ dataset: QUESTIONS, ...options })).rejects.toThrow(message);
});

const search = retriever('atlas', (question) => [`About: ${question}`]);
const shorten = step('shorten', (documents) => documents.map((text) => text.slice(0, 5)));
function lookUp(question) {
  shorten(search(question));
  if (question.includes('Peru')) throw new Error('No map.');
  return 'Paris';
}

test("a plain function's context comes from its wrappers, under the extractor rules", async () => {
  const contexts = async (extractors) => {
    const rows = await runInference({ dataset: QUESTIONS, target: lookUp, extractors });
    expect(rows).toMatchObject([{ output: 'Paris' }, { error: 'No map.', response: null }]);
    return rows[0].context.map(({ text }) => text);
  };
  expect(await contexts()).toEqual(['About: Capital of France?']);
  expect(await contexts({ context: { outputOf: 'shorten' } })).toEqual(['About']);
  expect(await contexts({ context: async (trace) => [trace.flow] })).toEqual(['lookUp']);
});

test("the process's own export goes on, and gets the run's traces with a label", async () => {
  const server = await startTestServer();
  onTestFinished(() => shutdown().then(server.stop));
  setupTracing({ endpoint: server.url });
  const { rows } = await evaluate({ dataset: [QUESTIONS[0]], target: lookUp, label: 'trial' });
  expect(rows[0].evalCase.context).toHaveLength(1);
  await flush();
  expect(await server.trace(rows[0].evalCase.traceIds[0])).toMatchObject({ label: 'trial' });
});

test('candidates pair by case, have a summary each, and share their rubrics', async () => {
  const server = await startModelServer();
  onTestFinished(server.close);
  const result = await evaluate({
    candidates: { old: answering('Lyon', 'Cusco'), new: answering('Paris', 'Lima').reverse() },
    metrics: ['exact_match', 'general_quality'],
    judge: { model: 'openai/gpt-4o-mini', baseUrl: server.env.OPENAI_BASE_URL, apiKey: 'test' },
  });
  expect(server.calls).toHaveLength(2 + 4);
  expect([result.candidates.old, result.candidates.new].map(({ summary }) => summary.metrics[0].mean)).toEqual([0, 1]);
  expect(result.comparison.metrics[0]).toMatchObject({
    winRates: [0, 1],
    differences: [{ mean: 1, verdict: 'unclear' }],
  });
  const log = vi.spyOn(console, 'log').mockImplementation(() => {});
  onTestFinished(() => log.mockRestore());
  result.show();
  expect(log.mock.calls[0][0]).toMatch(/^old\nmetric.*\nnew\nmetric.*exact_match +new +0.000 +1.000 +\+1.000/s);
});

test('candidates can be targets, and those that ask different things are refused unscored', async () => {
  const candidates = await runInference({ dataset: QUESTIONS, candidates: { a: () => 'Paris', b: () => 'Lima' } });
  const { comparison } = await evaluate({ candidates, metrics: ['exact_match'] });
  expect(comparison.metrics).toMatchObject([{ winRates: [0.5, 0.5] }]);
  const metrics = [{ name: 'paid', score: vi.fn() }];
  const unrelated = evaluate({ candidates: { a: QUESTIONS, b: [{ prompt: 'Hi', response: 'Hi' }] }, metrics });
  await expect(unrelated).rejects.toThrow('no case in common');
  expect(metrics[0].score).not.toHaveBeenCalled();
});

test("in the report, users' text stays text", async () => {
  const text = `</dd><script>alert(1)</script><img src=x onerror="alert(2)">`;
  const rows = [
    { id: text, prompt: text, response: text, reference: text, context: [text] },
    { prompt: 'p', error: text },
  ];
  const metrics = [{ name: '<img src=m>', score: () => ({ value: 1, explanation: text, details: [text] }) }];
  const result = await evaluate({ candidates: { [text]: rows, b: rows }, metrics });
  const path = join(scratchFolder(), 'report.html');
  await result.writeHtml(path);
  const page = readFileSync(path, 'utf8');
  expect(page).toContain('&lt;script&gt;alert(1)');
  expect(page).not.toMatch(/<script|<img|<link|>false<|undefined/);
});

test('importing the package loads nothing heavy', () => {
  const hook = `export const load = (url, context, next) => (process._rawDebug(url), next(url, context));`;
  const script = `(await import('node:module')).register('data:text/javascript,${encodeURIComponent(hook)}'); await import('tracegrade');`;
  const { stderr } = spawnSync(process.execPath, ['--input-type=module', '-e', script], {
    cwd: import.meta.dirname,
    encoding: 'utf8',
  });
  expect(stderr).toContain('library/index.js');
  expect(stderr).not.toMatch(/library\/run|node_modules\/(?:ai|@ai-sdk|hono|@opentelemetry|pg|kysely|ajv|jsonata)\//);
});

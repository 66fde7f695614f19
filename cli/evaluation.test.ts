import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, describe, expect, it } from 'vitest';
import { runCli, startCli } from '../testing/cli.ts';
import { scratchDatabase } from '../testing/databases.ts';
import { startModelServer } from '../testing/model-server.ts';
import { ragProject } from '../testing/rag-app.ts';
import { serverForSuite } from '../testing/server.ts';

const server = serverForSuite();
let silent: RegExp | undefined;
const models = await startModelServer((call) => (silent?.test(JSON.stringify(call.body)) ? 'silence' : undefined));
afterAll(models.close);

function project(files, env = { TRACEGRADE_URL: server.url }) {
  const cwd = ragProject(files);
  const options = { cwd, env: { ...models.env, ...env } };
  const text = (name) => readFileSync(join(cwd, name), 'utf8');
  return {
    cwd,
    options,
    text,
    read: (name) => JSON.parse(text(name)),
    write: (name, content) => writeFileSync(join(cwd, name), content),
    run: (line, ...more) => runCli([...line.split(' '), ...more], options),
  };
}

const answers = (right, count = 20) =>
  Array.from({ length: count }, (_, n) => ({ input: `q${n}`, output: n < right ? 'yes' : 'no', reference: 'yes' }));
const contexts = (rows) => rows.map(({ input, context }) => [input, context]).sort();

describe('flow:batchRun, eval:extractData and eval:run', () => {
  const ruleFor = (flow) =>
    `module.exports = { evaluators: [{ actionRef: '/flow/${flow}', extractors: { context: { outputOf: 'factModified' } } }] };`;
  const genkitApp = join(import.meta.dirname, '../testing/genkit-app/app.mjs');
  const sleep = 'Cats sleep for most of the day.';

  it.each([
    ['our instrumentation', 'qa', ['-m', 'app.ts'], ['Cats purr.', 'Asked: Cats?'], ['CATS PURR.', 'ASKED: CATS?']],
    ['a Genkit app', 'qaFlow', ['--', 'node', genkitApp], [sleep], [{ content: [{ text: `Fact: ${sleep}` }] }]],
  ])('work on %s, by default and with a rule that is added afterwards', async (_, flow, app, retrieved, modified) => {
    const { run, read, write } = project({
      'inputs.json': ['Cats?', 'fail'],
      'package.json': {},
      'tracegrade.config.ts': `export default {
        metrics: [{ name: 'modified', score: ({ context }) => /^(CATS|Fact:)/.test(context[0].text) }],
      };`,
    });
    await run(`flow:batchRun ${flow} inputs.json --label first`, ...app);
    for (const context of [retrieved, modified]) {
      const extracted = await run(`eval:extractData ${flow} --label first --output raw.json`);
      expect(extracted.stderr).toBe('Extracted 2 of 2 matching traces, of which 1 failed and have an error.\n');
      const good = { input: 'Cats?', output: expect.any(String), context, traceIds: [expect.any(String)] };
      expect(read('raw.json')).toContainEqual({ testCaseId: expect.any(String), ...good });
      expect(read('raw.json').find(({ input }) => input === 'fail').error).toMatch(/no luck|overloaded/);

      expect(await run('eval:run raw.json --evaluators modified --output scored.json')).toMatchObject({
        code: 0,
      });
      expect(contexts(read('scored.json'))).toEqual(contexts(read('raw.json')));
      const { metrics } = read('scored.json').find(({ input }) => input === 'Cats?');
      expect(metrics).toMatchObject([{ evaluator: '/evaluator/modified', score: Number(context === modified) }]);
      write('genkit-tools.conf.js', ruleFor(flow));
    }
    await run(`eval:flow ${flow} ["Cats?"] --evaluators modified --output flow.json`, ...app);
    expect(read('flow.json')).toMatchObject([{ context: modified, metrics: [{ score: 1 }] }]);
    const { stdout, stderr } = await run(`eval:extractData ${flow} --label first --maxRows 1`);
    expect([JSON.parse(stdout).length, stderr]).toEqual([
      1,
      expect.stringContaining('--maxRows 1 left out the oldest 1'),
    ]);
  });

  it('drops a rule that has left the config, and runs a function that has come', async () => {
    const database = await scratchDatabase();
    const { run, write } = project({ 'inputs.json': ['Cats?'], 'genkit-tools.conf.js': ruleFor('qa') }, {});
    await run('flow:batchRun qa inputs.json -m app.ts', ...database.flags);
    const extracted = async () => JSON.parse((await run('eval:extractData qa', ...database.flags)).stdout)[0];
    expect((await extracted()).context[0]).toBe('CATS PURR.');
    write(
      'genkit-tools.conf.js',
      `module.exports = { evaluators: [{ actionRef: '/flow/qa', extractors: { input: () => 'mine' } }] };`,
    );
    expect(await extracted()).toMatchObject({ input: 'mine', context: ['Cats purr.', 'Asked: Cats?'] });
    await database.remove();
  });
});

describe('eval:run', () => {
  it('starts no database for free metrics, and its runs are still there to compare', async () => {
    const database = await scratchDatabase('embedded');
    const { run, cwd, read, text, write } = project({ 'a.json': answers(18), 'b.json': answers(6).reverse() }, {});
    const first = await run('eval:run a.json --json -o a.csv');
    expect(first.stderr).toContain(
      'with responded, pii_free, exact_match, rouge_l, bleu.\nExpected cost of the metrics: nothing.',
    );
    expect(JSON.parse(first.stdout).summary.metrics[2]).toMatchObject({ metric: 'exact_match', mean: 0.9 });
    expect(existsSync(join(cwd, '.tracegrade/postgres'))).toBe(false);

    const gated = (name) =>
      run(
        `eval:run ${name}.json -e Exact-Match --name ${name} -o ${name}.out.json --fail-under exact_match=0.9 --junit j.xml`,
        ...database.flags,
      );
    expect((await gated('a')).code).toBe(0);
    expect(await gated('b')).toMatchObject({ code: 1, stderr: expect.stringContaining('the mean of 20 is 0.300') });
    expect(text('j.xml')).toContain('name="exact_match at least 0.9"><failure');
    expect(read('b.out.json')[0]).toMatchObject({
      input: 'q19',
      metrics: [{ evaluator: '/evaluator/Exact-Match', score: 0 }],
    });

    const stored = await run('eval:compare a b --fail-on-regression --markdown r.md', ...database.flags);
    expect(stored).toMatchObject({ code: 1, stderr: expect.stringContaining('exact_match is no worse in b') });
    expect(text('r.md')).toContain('| exact_match | b | 0.900 | 0.300 | -0.600 |');
    write('commas.csv', 'prompt;response;bleu/score\nq0;yes;0,5\n');
    expect((await run('eval:compare a.csv commas.csv')).stderr).toContain('bleu/score is 0,5, which is no number');
    const files = await run('eval:compare b.out.json a.csv --fail-on-regression --json');
    expect([files.code, JSON.parse(files.stdout).metrics[0].differences]).toMatchObject([
      0,
      [{ wins: 12, verdict: 'better' }],
    ]);
  });

  it('says so when a run is too large to leave in the data folder', async () => {
    const { run, read, cwd } = project({ 'large.json': answers(1, 11_000) }, {});
    const { code, stderr } = await run('eval:run large.json -e exact_match -o out.json');
    expect([code, stderr]).toEqual([0, expect.stringContaining('The run was not stored: it has over 10,000 rows')]);
    expect([read('out.json').length, readdirSync(join(cwd, '.tracegrade/runs'))]).toEqual([11_000, []]);
  });

  it('shows the cost first, and pays the judge once however often it is run', async () => {
    const config = `export default { judge: 'gpt-4o-mini', metrics: [{ name: 'kind', criteria: 'It is kind.' }] };`;
    const { options } = project({ 'tracegrade.config.ts': config });
    const input = 'prompt,response\nHi,Hello\nBye,Farewell\n';
    const before = models.calls.length;
    for (const _ of [1, 2]) {
      const { code, stderr } = await runCli(['eval:run', '-'], { ...options, input });
      expect([code, stderr]).toEqual([0, expect.stringContaining('kind: up to 2 calls, under $0.01')]);
      expect(models.calls.length - before).toBe(2);
    }
  });

  it.each([
    ['a.json -e bleu,rouge_9000', 'Unknown metric "rouge_9000"'],
    ['a.json -e bleu --fail-under rouge_1=0.5', "not among the run's metrics"],
    ['a.json -e broken', 'broken runs: 1 of 1 failed; the first: oops'],
    ['empty.json -e bleu', 'The dataset has no rows'],
    ['missing', 'missing is no file, no stored dataset'],
  ])('fails on %s', async (args, message) => {
    const config = `export default { metrics: [{ name: 'broken', score() { throw new Error('oops'); } }] };`;
    const { run } = project({ 'a.json': answers(1, 1), 'empty.json': [], 'tracegrade.config.ts': config });
    expect(await run(`eval:run ${args}`)).toMatchObject({ code: 1, stderr: expect.stringContaining(message) });
  });
});

describe('eval:flow', () => {
  it("takes a stored dataset's version or one of Genkit's, with auth, and fails if a row does", async () => {
    const { run, read, cwd, write } = project({ 'pets.csv': 'prompt,reference\nCats?,For u1\n' });
    mkdirSync(join(cwd, '.genkit/datasets'), { recursive: true });
    write('.genkit/datasets/theirs.json', JSON.stringify([{ testCaseId: 't1', input: 'fail' }]));
    write('broken.jsonl', `${'{"input":"a"}\n'.repeat(9000)}{oops`);
    expect((await run('dataset:import pets.csv')).stdout).toContain('pets is at version 1, with 1 example');
    expect((await run('dataset:import broken.jsonl --name pets')).stderr).toContain('broken.jsonl, line 9001');
    await run('dataset:import theirs --name pets');
    expect(JSON.parse((await run('dataset:export pets --format genkit')).stdout)).toMatchObject([
      {},
      { testCaseId: 't1' },
    ]);

    const { code, stdout } = await run('eval:flow qa --input pets@1 -m app.ts --auth {"uid":"u1"} -o out.json --json');
    expect(code).toBe(0);
    expect(read('out.json')).toMatchObject([
      { input: 'Cats?', output: 'For u1', context: ['Cats purr.', 'Asked: Cats?'] },
    ]);
    const stored = await server.client.getRun({ params: { id: JSON.parse(stdout).id } });
    expect(stored).toMatchObject({ status: 'finished', target: 'qa', dataset: { name: 'pets', version: 1 }, done: 1 });

    expect((await run('eval:flow qa --input theirs -m app.ts -o out.json')).code).toBe(1);
    expect(read('out.json')).toMatchObject([
      { testCaseId: 't1', error: expect.stringContaining('no luck'), metrics: [] },
    ]);
  });

  it("runs a Genkit app's own evaluator by default", async () => {
    const app = join(import.meta.dirname, '../testing/genkit-app/app.mjs');
    const { run, read } = project({ 'package.json': {} });
    const { stderr } = await run('eval:flow qaFlow [{"input":"Owls?","reference":"eyes"}] -o out.json -- node', app);
    expect(stderr).toContain('app/containsReference: up to 1 call, at a price that is not known');
    expect(read('out.json')[0].metrics[0]).toMatchObject({
      evaluator: '/evaluator/app/containsReference',
      score: true,
      status: 'PASS',
    });
  });

  it('keeps the answers and traces of a killed run that had no server', async () => {
    const database = await scratchDatabase('embedded');
    const app = `
      import { appendFileSync, existsSync } from 'node:fs';
      import { flow } from 'tracegrade/instrumentation';
      export const slow = flow('slow', async (word) => {
        appendFileSync('calls', word);
        if (word === 'b' && !existsSync('go')) await new Promise(() => {});
        return word + '\\u2028';
      });`;
    const { run, read, text, write, options } = project({ 'slow.ts': app, 'rows.json': ['a', 'b'] }, {});
    const command = `eval:flow slow --input rows.json -m slow.ts --concurrency 1 -o out.json ${database.flags.join(' ')}`;
    const cli = startCli(command.split(' '), options);
    const journals = join(database.location.folder, 'runs');
    const journal = () => readFileSync(join(journals, readdirSync(journals)[0]), 'utf8');
    await expect.poll(() => [text('calls'), journal().includes('"scored":true')]).toEqual(['ab', true]);
    await cli.kill('SIGKILL');
    write('go', '');
    expect((await run(`${command} --resume`)).code).toBe(0);
    expect([text('calls'), readdirSync(journals)]).toEqual(['abb', []]);
    const [first] = read('out.json');
    expect(first.output).toBe('a\u2028');
    const { stdout } = await run('eval:extractData slow', ...database.flags);
    expect(JSON.parse(stdout).at(-1).traceIds).toEqual(first.traceIds);
  });

  it('resumes after a kill without asking again for what was answered', async () => {
    const { run, read, options } = project({ 'rows.json': ['one', 'two', 'three'] });
    const command = 'eval:flow openai/gpt-4o-mini --input rows.json -e responded --name killed -o out.json';
    const before = models.calls.length;
    silent = /three/;
    const cli = startCli(command.split(' '), options);
    const stored = async () => (await server.client.listRuns({ query: { name: 'killed' } })).runs;
    await expect.poll(stored).toMatchObject([{ done: 2 }]);
    await expect.poll(() => models.calls.length - before).toBe(3);
    await cli.kill('SIGKILL');
    silent = undefined;
    expect((await run(`${command} -e pii_free --resume`)).stderr).toContain('there is none to resume');
    expect((await run(`${command} --resume`)).code).toBe(0);
    expect(models.calls.length - before).toBe(4);
    expect(read('out.json').map(({ input, output }) => `${input} ${output}`)).toEqual(['one ok', 'two ok', 'three ok']);
    expect(await stored()).toMatchObject([{ status: 'finished', done: 3 }]);
  });
});

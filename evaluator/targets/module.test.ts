import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runInference, toolCallsOf } from '../../index.ts';
import { scratchFolder } from '../../testing/databases.ts';

const BOT = join(import.meta.dirname, '../../examples/support-bot/flows.ts');

function moduleOf(source) {
  const file = join(scratchFolder(), 'app.ts');
  writeFileSync(file, `import { agent, flow, retriever, setupTracing } from 'tracegrade/instrumentation';\n${source}`);
  return file;
}

test("a prompt and its history go where the agent's schema wants them, and its tool calls come from the trace", async () => {
  const history = [{ role: 'user', content: 'Hello' }];
  const dataset = [{ prompt: 'Where is order A-1001?', conversation_history: history }];
  const [row] = await runInference({ dataset, target: { module: BOT, flow: 'orderAgent' } });
  expect(row.error).toBeUndefined();
  expect(toolCallsOf(row.intermediate_events)[0]).toMatchObject({ result: {} });
  expect(row.traceIds).toHaveLength(1);
});

test('a crash, an exit or an endless loop fails that row only', async () => {
  const module = moduleOf(`
    export const risky = flow('risky', async (what: string) => {
      if (what === 'exit') process.exit(3);
      if (what === 'loop') for (;;);
      if (what === 'stray') await new Promise(() => setTimeout(() => { throw new Error('stray'); }));
      if (what === 'throw') throw { code: 7 };
      return what;
    });`);
  const dataset = ['loop', 'a', 'exit', 'b', 'stray', 'throw', 'c'];
  const rows = await runInference({ dataset, target: { module, flow: 'risky', concurrency: 2, timeoutMs: 3000 } });
  expect(rows.map(({ output, error }) => error ?? output)).toEqual([
    'risky gave no answer in 3000 ms.',
    'a',
    expect.stringContaining('ended with code 3'),
    'b',
    'stray',
    '{"code":7}',
    'c',
  ]);
});

test("session_inputs starts the session, and the module's own endpoint and sampling do not apply", async () => {
  const module = moduleOf(`
    setupTracing({ endpoint: 'http://unused.invalid', sampleRatio: 0 });
    const search = retriever('notes', (query: string) => [query]);
    export default { shop: agent('shop', (text: string, { state, auth, session_inputs }) => {
      search(text);
      state.cart.push(text);
      return { state, auth, user: session_inputs.user_id };
    }) };`);
  const session_inputs = { user_id: 'u1', state: { cart: [] } };
  const dataset = ['tent', 'rope'].map((prompt) => ({ prompt, session_inputs }));
  const rows = await runInference({ dataset, target: { module, flow: 'shop' }, context: { auth: 'key' } });
  expect(rows[1]).toMatchObject({
    output: { state: { cart: ['rope'] }, auth: 'key', user: 'u1' },
    context: [{ text: 'rope' }],
    session_inputs,
  });
});

test('a module that can be loaded only once at a time still runs every row', async () => {
  const module = moduleOf(`
    import { mkdirSync } from 'node:fs';
    mkdirSync(import.meta.filename + '.lock');
    export default (text: string) => new Promise((resolve) => setTimeout(resolve, 400, text));`);
  const dataset = ['a', 'b', 'c', 'd'];
  const rows = await runInference({ dataset, target: { module }, concurrency: 2 });
  expect(rows.map(({ output }) => output)).toEqual(dataset);
});

test('says what is wrong with a module', async () => {
  const run = (target) => runInference({ dataset: ['a'], target });
  await expect(run({ module: BOT, flow: 'nope' })).rejects.toThrow(/named nope. It has answerQuestion, orderAgent/);
  await expect(run({ module: moduleOf('throw new Error("no key")') })).rejects.toThrow(/cannot load .*no key/);
  await expect(run({ module: 'missing.ts' })).rejects.toThrow('does not exist');
  await expect(run({ module: BOT, flwo: 'x' })).rejects.toThrow('flwo');
  await expect(run({})).rejects.toThrow('needs one of module, genkit, url, model');
});

import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { scratchFolder } from '../../testing/databases.ts';
import { Breaker } from './breaker.ts';
import { UserCode } from './user-code.ts';

const MODULE = `
const run = (trace) => eval(trace.evalCase.code);
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
export default { run, other: run };`;

/** Gives a function that runs some code in the thread, and resolves to its value or its error. */
function start(options = {}, source = MODULE) {
  const file = join(scratchFolder(), 'functions.mjs');
  writeFileSync(file, source);
  const userCode = new UserCode({ files: [file], timeoutMs: 20_000, ...options });
  onTestFinished(() => userCode.close());
  const run = async (code, name = 'run') => {
    const argument = { trace: { spans: [], logs: [] }, reconstruction: { evalCase: { code } }, view: 'trace' };
    const { value, error } = await userCode.call('extractor', { file, path: [name] }, argument);
    return error ?? JSON.parse(value.json);
  };
  return Object.assign(run, { close: () => userCode.close() });
}

const NEVER = 'new Promise(() => {})';

test('calls run together', async () => {
  const run = start();
  const waiting = run('new Promise((resolve) => { globalThis.release = resolve; })');
  expect(await Promise.all([waiting, run('release("first"), "second"')])).toEqual(['first', 'second']);
});

test.each([
  ['a loop after an await', 'sleep(5).then(() => { for (;;); })', 'timed out', { timeoutMs: 2000 }],
  ['endless microtasks', '(async () => { for (;;) await 0; })()', 'timed out', { timeoutMs: 2000 }],
  ['a promise that never settles', NEVER, 'timed out after 1000 ms', { timeoutMs: 1000 }],
  ['an exit from a timer', `setTimeout(() => process.exit(0), 5), ${NEVER}`, 'called process.exit(0)'],
  ['a throw from a timer', `setTimeout(() => { throw new Error('late'); }), ${NEVER}`, 'threw Error: late'],
  ['a rejection that nobody handles', `Promise.reject({ code: 7 }), ${NEVER}`, 'threw { code: 7 }'],
  ['too much memory', 'for (const all = []; ; ) all.push(Array(1e5).fill(1))', 'ran out of memory', { memoryMb: 64 }],
])('%s fails its own call and no other', async (_, code, message, options) => {
  const run = start(options);
  const results = await Promise.all([run('sleep(100).then(() => 1)'), run(code), run('sleep(100).then(() => 2)')]);
  expect(results).toEqual([1, expect.stringContaining(message), 2]);
  expect(await run('3')).toBe(3);
});

test('a function that always hangs is paused, and others go on', async () => {
  const run = start({ timeoutMs: 1000 });
  const hanging = Promise.all(Array.from({ length: 500 }, () => run(NEVER)));
  expect(await run('1', 'other')).toBe(1);
  expect((await hanging).filter((error) => error.startsWith('was not called')).length).toBeGreaterThan(400);
  expect(await run('2', 'other')).toBe(2);
});

test('a file that no longer loads fails the calls', async () => {
  expect(await start({}, 'throw new Error("gone")')('1')).toMatch(/could not run: cannot load .*gone/);
});

test('closing ends open calls', async () => {
  const run = start();
  const open = run(NEVER);
  await run.close();
  expect(await open).toContain('the server stopped');
});

test('the breaker shortens the limit, then pauses for longer each time, until a call ends', () => {
  const breaker = new Breaker(5000);
  const limits = Array.from({ length: 10 }, (_, at) => {
    const { timeoutMs } = breaker;
    breaker.stalled(at, at + 1);
    return timeoutMs;
  });
  expect(limits).toEqual([5000, 5000, ...Array(8).fill(1000)]);
  expect([breaker.isPaused(10_000), breaker.isPaused(10_010), breaker.concurrency]).toEqual([true, false, 1]);
  breaker.stalled(11_000, 16_000);
  expect([breaker.isPaused(35_999), breaker.isPaused(36_000), breaker.timeoutMs]).toEqual([true, false, 5000]);
  breaker.ended(36_000, 36_001);
  expect([breaker.isPaused(36_001), breaker.concurrency]).toEqual([false, 64]);
});

test('the breaker ignores stalls while other calls work', () => {
  const breaker = new Breaker(5000);
  breaker.ended(0, 1);
  for (let call = 0; call < 50; call++) breaker.stalled(0, 5000);
  expect([breaker.isPaused(5000), breaker.timeoutMs]).toEqual([false, 5000]);
});

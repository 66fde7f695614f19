import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { createRequire } from 'node:module';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';

const require = createRequire(import.meta.url);

test('the package holds no tests or benchmarks', () => {
  const files = readdirSync('node_modules/tracegrade/dist', { recursive: true });
  assert.deepEqual(
    files.filter((file) => /\.test\.|^(bench|testing)\b/.test(file)),
    [],
  );
});

test('both exports load from ES modules and CommonJS, as one copy', async () => {
  for (const [name, member] of [
    ['tracegrade', 'textOf'],
    ['tracegrade/instrumentation', 'flow'],
  ]) {
    assert.equal(typeof require(name)[member], 'function');
    assert.equal((await import(name))[member], require(name)[member]);
  }
});

test("the app's own OpenTelemetry API is the only one", () => {
  const fromPackage = createRequire(require.resolve('tracegrade/instrumentation'));
  assert.equal(fromPackage.resolve('@opentelemetry/api'), require.resolve('@opentelemetry/api'));
});

test('the instrumentation loads no server code', () => {
  const hook = `export const load = (url, context, next) => (process._rawDebug(url), next(url, context))`;
  const script = `require('node:module').register(${JSON.stringify(`data:text/javascript,${hook}`)});
    import('tracegrade/instrumentation')`;
  const { status, stderr } = spawnSync(process.execPath, ['-e', script], { encoding: 'utf8' });
  assert.equal(status, 0, stderr);
  const loaded = stderr.split('\n').filter((url) => url.startsWith('file:'));
  assert.ok(loaded.some((url) => url.endsWith('/instrumentation/index.js')));
  assert.deepEqual(
    loaded.filter((url) => !/\/tracegrade\/dist\/(instrumentation|model)\/|\/@opentelemetry\//.test(url)),
    [],
  );
});

test('the demo scores traces and serves its dashboard', { timeout: 180_000 }, async (t) => {
  const demo = spawn('node_modules/.bin/tracegrade', ['demo', '--port', '0'], { stdio: ['ignore', 'pipe', 'inherit'] });
  const exited = once(demo, 'exit');
  t.after(() => demo.kill() && exited);
  const [url] = /http:\S+/.exec(await Promise.race([once(demo.stdout, 'data'), exited]));
  const stats = async () => (await fetch(`${url}/api/stats`)).json();
  while (!(await stats()).metrics.some(({ count }) => count > 0)) await sleep(250);
  const [script] = /\/assets\/[^"]+\.js/.exec(await (await fetch(url)).text());
  assert.equal((await fetch(url + script)).status, 200);
});

import { readdirSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { startServing } from '../testing/cli.ts';
import { scratchFolder } from '../testing/databases.ts';

// What the demo holds once it is full is tested with the journeys, which run on it.
test("ignores the user's settings, and leaves nothing behind if it is stopped while it fills", async () => {
  const folder = scratchFolder();
  const env = { TMPDIR: folder, TRACEGRADE_DATABASE_URL: 'not a database', TRACEGRADE_JUDGE: 'not a model' };
  const demo = await startServing([], { command: ['demo', '--port', '0'], env });
  onTestFinished(() => demo.kill());
  const left = () => readdirSync(folder).filter((name) => name.startsWith('tracegrade'));
  expect(left()).toHaveLength(1);
  expect(await (await fetch(`${demo.url}/api/metrics`)).json()).toMatchObject({ judge: null });

  expect(await demo.kill('SIGINT')).toBe(0);
  expect(demo.output).toEqual({ stdout: expect.stringContaining('feedback and labels are scripted'), stderr: '' });
  expect(left()).toEqual([]);
});

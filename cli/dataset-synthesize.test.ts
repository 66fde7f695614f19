import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { runCli, startCli } from '../testing/cli.ts';
import { scratchFolder } from '../testing/databases.ts';
import { casesInFile, DATASET_FIXTURES, wordsOf } from '../testing/datasets.ts';
import { type Scripted, startModelServer } from '../testing/model-server.ts';

const PDF = `${DATASET_FIXTURES}/handbook.pdf`;
const ARGS = ['dataset:synthesize', '--model', 'openai/gpt-4o-mini', '--chunk-size', '120', '-o', 'out.json'];

/** A model that asks about the first two words of each passage, unless `otherwise` has a reply for the passage. */
async function setUp(otherwise?: (passage: string) => Scripted | undefined) {
  const server = await startModelServer(({ body }) => {
    const [, passage = ''] = /<passage>\\n(.*)\\n<\/passage>/.exec(JSON.stringify(body)) ?? [];
    const question = `${passage.split(' ', 2).join(' ')}?`;
    return (
      otherwise?.(passage) ?? {
        json: {
          questions: [
            { question, answer: 'A &lt; B' },
            { question, answer: 'Again' },
          ],
        },
      }
    );
  });
  onTestFinished(server.close);
  return { server, cwd: scratchFolder(), env: server.env };
}

test('writes questions from every page of a PDF, with their passages, as input for a flow', async () => {
  const { cwd, env } = await setUp();
  const { code, stderr } = await runCli([...ARGS, PDF], { cwd, env });
  expect(stderr).toMatch(/no text on these pages: 2\n.* wrote 3 questions from 3 of 3 chunks, for \$/);
  expect(code).toBe(0);
  const cases = await casesInFile(readFileSync(`${cwd}/out.json`));
  expect(cases.map(wordsOf)).toEqual(
    ['The library?', 'A loan?', 'Lost cards?'].map((question) => [question, null, 'A < B']),
  );
  expect(cases[2]).toMatchObject({
    input: 'Lost cards?',
    extra: {
      source_passage: 'Lost cards are replaced\nat the front desk. The reading room closes at six.',
      source_page: 3,
    },
  });
});

test('reports a chunk that failed, and keeps the rest', async () => {
  const { cwd, env } = await setUp((passage) => (passage.startsWith('A loan') ? { text: 'Sorry' } : undefined));
  const { code, stderr } = await runCli([...ARGS, PDF], { cwd, env });
  expect([code, stderr]).toEqual([
    1,
    expect.stringContaining('Chunk 2 failed: The reply of openai/gpt-4o-mini is not JSON'),
  ]);
  expect(JSON.parse(readFileSync(`${cwd}/out.json`, 'utf8'))).toHaveLength(2);
});

test('an interruption ends the waiting calls and the command', async () => {
  const { server, cwd, env } = await setUp(() => 'silence');
  const cli = startCli([...ARGS, PDF], { cwd, env });
  await expect.poll(() => server.calls.length).toBe(3);
  expect(await cli.kill('SIGINT')).toBe(1);
  expect(cli.output.stderr).toContain('Chunk 1, 2, 3 failed: Interrupted.');
});

test('stops at a bad key, and saves nothing', async () => {
  const { server, cwd, env } = await setUp(() => ({ status: 401 }));
  writeFileSync(`${cwd}/notes.md`, Array.from({ length: 500 }, (_, n) => `Rule ${n} is a rule.`).join(' '));
  const { code, stderr } = await runCli([...ARGS, 'notes.md'], { cwd, env });
  expect([code, stderr]).toEqual([1, expect.stringContaining('nothing was saved')]);
  expect(server.calls.length).toBeLessThan(20);
  expect(existsSync(`${cwd}/out.json`)).toBe(false);
});

test('makes no call if the output cannot be saved or a document cannot be read', async () => {
  const { server, cwd, env } = await setUp();
  writeFileSync(`${cwd}/cut.pdf`, readFileSync(PDF).subarray(0, 300));
  expect((await runCli([...ARGS, PDF, '-o', 'no/out.json'], { cwd, env })).stderr).toContain('folder does not exist');
  expect((await runCli([...ARGS, PDF, 'cut.pdf'], { cwd, env })).stderr).toContain('cut.pdf cannot be read as a PDF');
  expect(server.calls).toEqual([]);
});

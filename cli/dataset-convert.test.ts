import { readFileSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { runCli } from '../testing/cli.ts';
import { scratchFolder } from '../testing/databases.ts';

test('converts standard input to cases on standard output', async () => {
  const { code, stdout } = await runCli(['dataset:convert', '-'], { input: 'id;prompt\n1;Why?\n' });
  expect(code).toBe(0);
  expect(JSON.parse(stdout)).toMatchObject({ id: '1', prompt: { parts: [{ text: 'Why?' }] }, response: null });
});

test("takes the format from the output's extension, and keeps that file when a source is faulty", async () => {
  const cwd = scratchFolder();
  writeFileSync(`${cwd}/good.json`, '[{"testCaseId": "a", "input": "Why?", "output": "So."}]');
  writeFileSync(`${cwd}/bad.jsonl`, '{"prompt": "Q"}\n{"prompt": }');
  expect((await runCli(['dataset:convert', 'good.json', '-o', 'out.csv'], { cwd })).code).toBe(0);
  const failed = await runCli(['dataset:convert', 'good.json', 'bad.jsonl', '-o', 'out.csv'], { cwd });
  expect(failed).toMatchObject({ code: 1, stderr: expect.stringMatching(/^error: bad.jsonl, line 2: [^\n]*\n$/) });
  expect(readFileSync(`${cwd}/out.csv`, 'utf8')).toBe('id,prompt,response,input,output\na,Why?,So.,Why?,So.\n');
});

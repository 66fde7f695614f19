import { lstatSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { scratchFolder } from '../../testing/databases.ts';
import { writeOutput } from './output.ts';
import { readDataset } from './read.ts';
import { writeDataset } from './write.ts';

test('a failed conversion leaves the old file, and nothing else', async () => {
  const folder = scratchFolder();
  const content = `${'{"prompt": "Q"}\n'.repeat(10_000)}{"prompt": oops}\n`;
  writeFileSync(`${folder}/data.jsonl`, content);
  const chunks = writeDataset(readDataset(`${folder}/data.jsonl`), 'cases');
  await expect(writeOutput(`${folder}/data.jsonl`, chunks)).rejects.toThrow('line 10001');
  expect(readFileSync(`${folder}/data.jsonl`, 'utf8')).toBe(content);
  expect(readdirSync(folder)).toEqual(['data.jsonl']);
});

test('a private file behind a link is replaced in place, and stays private', async () => {
  const folder = scratchFolder();
  writeFileSync(`${folder}/real`, 'old', { mode: 0o600 });
  symlinkSync(`${folder}/real`, `${folder}/link`);
  await writeOutput(`${folder}/link`, ['ne', Buffer.from('w')]);
  expect(readFileSync(`${folder}/real`, 'utf8')).toBe('new');
  expect(lstatSync(`${folder}/link`).isSymbolicLink()).toBe(true);
  expect(statSync(`${folder}/real`).mode & 0o777).toBe(0o600);
});

test('a path that cannot be written is named before any work is done', async () => {
  const folder = scratchFolder();
  const work = { [Symbol.iterator]: () => expect.unreachable() };
  await expect(writeOutput(`${folder}/no/file`, work)).rejects.toThrow('/no/file: its folder does not exist');
  await expect(writeOutput(folder, work)).rejects.toThrow('it is a folder');
});

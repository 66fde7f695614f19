import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { scratchFolder } from '../../testing/databases.ts';
import { askHolder, FolderInUse, lockFolder } from './lock.ts';

test('a folder has one holder at a time, however long its path', async () => {
  const folder = join(scratchFolder(), 'é'.repeat(100), 'a b'.repeat(80));
  mkdirSync(folder, { recursive: true });
  const lock = await lockFolder(folder);
  lock.announce('here');
  await expect(lockFolder(folder)).rejects.toThrow(FolderInUse);
  expect(await askHolder(folder)).toBe('here');
  await lock.release();
  expect(await askHolder(folder)).toBeUndefined();
  await (await lockFolder(folder)).release();
  expect(readdirSync(folder)).toEqual([]);
});

test('of several that start at once, exactly one gets it', async () => {
  for (let round = 0; round < 5; round++) {
    const folder = scratchFolder();
    const outcomes = await Promise.allSettled(Array.from({ length: 3 }, () => lockFolder(folder)));
    const refusals = outcomes.filter(({ reason }) => reason instanceof FolderInUse);
    await Promise.all(outcomes.map(({ value }) => value?.release()));
    expect(refusals).toHaveLength(2);
  }
});

test('a suspended holder keeps it, and a killed one does not', async () => {
  const folder = scratchFolder();
  const script = `import('#built/store/embedded/lock.js').then(({ lockFolder }) => lockFolder(process.argv[1]))
    .then(() => console.log('held')); process.stdin.resume()`;
  const holder = spawn(process.execPath, ['-e', script, folder]);
  onTestFinished(() => void holder.kill('SIGKILL'));
  await once(holder.stdout, 'data');
  holder.kill('SIGSTOP');
  await expect(lockFolder(folder)).rejects.toThrow(FolderInUse);
  holder.kill('SIGKILL');
  await once(holder, 'exit');
  await (await lockFolder(folder)).release();
  expect(readdirSync(folder)).toEqual([]);
});

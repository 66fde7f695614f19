import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { startChild } from '../harness/processes.ts';
import type { Bench } from '../harness/run.ts';
import { SCRATCH } from '../harness/scratch.ts';

/** Installs the newest release of a peer the first time, and gives its folder. */
async function install(name: string, commandsFor: (folder: string) => string[][]): Promise<string> {
  const folder = join(SCRATCH, 'peers', name);
  const mark = join(folder, 'installed');
  if (existsSync(mark)) return folder;
  console.error(`Installing ${name} in ${folder}`);
  mkdirSync(folder, { recursive: true });
  for (const [command = '', ...args] of commandsFor(folder)) await startChild(command, args).finished();
  writeFileSync(mark, '');
  return folder;
}

export async function installNpm({ versions }: Bench, name: string, packageName: string): Promise<string> {
  const flags = ['--no-audit', '--no-fund', '--ignore-scripts'];
  const folder = await install(name, (prefix) => [['npm', 'install', '--prefix', prefix, ...flags, packageName]]);
  const manifest = readFileSync(join(folder, 'node_modules', packageName, 'package.json'), 'utf8');
  versions.set(packageName, JSON.parse(manifest).version);
  return folder;
}

/** Gives the Python of an environment that has the packages. */
export async function installPython({ versions }: Bench, name: string, packages: string[]): Promise<string> {
  const pythonIn = (folder: string): string => join(folder, 'bin/python');
  const folder = await install(name, (folder) =>
    spawnSync('uv', ['--version']).error
      ? [
          ['python3', '-m', 'venv', '--clear', folder],
          [pythonIn(folder), '-m', 'pip', 'install', ...packages],
        ]
      : [
          ['uv', 'venv', '--allow-existing', folder],
          ['uv', 'pip', 'install', '--compile-bytecode', '--python', pythonIn(folder), ...packages],
        ],
  );
  const print = (code: string): string => spawnSync(pythonIn(folder), ['-c', code], { encoding: 'utf8' }).stdout.trim();
  versions.set('Python', print('import platform; print(platform.python_version())'));
  for (const bare of packages.map((spec) => spec.replace(/[[<].*/, ''))) {
    versions.set(bare, print(`from importlib.metadata import version; print(version('${bare}'))`));
  }
  return pythonIn(folder);
}

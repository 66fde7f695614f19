import { existsSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { UserError } from '../model/errors.ts';

const OWN_NAMES = ['ts', 'mts', 'js', 'mjs', 'cjs'].map((extension) => `tracegrade.config.${extension}`);
const GENKIT_NAME = 'genkit-tools.conf.js';

/** Absolute paths. */
export type ConfigFiles = { own?: string; genkit?: string };

/** Our own config is the named file or in the working directory. Genkit's is sought from there upwards, as it does. */
export function findConfigFiles(named: string | undefined, cwd: string): ConfigFiles {
  if (named === undefined) {
    return { own: OWN_NAMES.map((name) => join(cwd, name)).find(existsSync), genkit: findGenkitConfig(cwd) };
  }
  const file = resolve(cwd, named);
  if (!existsSync(file)) throw new UserError(`the config file ${named} does not exist`);
  return basename(file).startsWith('genkit-tools.conf.')
    ? { genkit: file }
    : { own: file, genkit: findGenkitConfig(cwd) };
}

function findGenkitConfig(start: string): string | undefined {
  for (let folder = start; ; folder = dirname(folder)) {
    if (existsSync(join(folder, GENKIT_NAME))) return join(folder, GENKIT_NAME);
    if (folder === dirname(folder)) return undefined;
  }
}

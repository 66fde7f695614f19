import { mkdir } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { UserError } from '../../model/errors.ts';
import { messageOf } from '../../model/text.ts';

/** Imports a user's TypeScript or JavaScript file. Its imports of `tracegrade` work even where that is not installed. */
export async function importUserModule(file: string): Promise<Record<string, unknown>> {
  const { createJiti } = await import('jiti');
  const { resolve } = createRequire(import.meta.url);
  const alias = {
    'tracegrade/instrumentation': resolve('#built/instrumentation/index.js'),
    tracegrade: resolve('#built/index.js'),
  };
  try {
    return await createJiti(import.meta.url, { alias, fsCache: await privateCache().catch(() => false) }).import(file);
  } catch (error) {
    throw new UserError(`cannot load ${file}: ${messageOf(error)}`, 400, { cause: error });
  }
}

/** jiti's own choice is the shared temporary folder, where other users could read a config's keys or replace its code. */
async function privateCache(): Promise<string> {
  const folder = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'tracegrade', 'modules');
  await mkdir(folder, { recursive: true, mode: 0o700 });
  return folder;
}

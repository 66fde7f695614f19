import { createRequire } from 'node:module';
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
    return await createJiti(import.meta.url, { alias }).import(file);
  } catch (error) {
    throw new UserError(`cannot load ${file}: ${messageOf(error)}`, 400, { cause: error });
  }
}

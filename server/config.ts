import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { z } from 'zod';
import { modelSchema } from '../evaluator/judge/settings.ts';
import { customMetricsSchema } from '../evaluator/metrics/registry.ts';
import { priceOverridesSchema } from '../evaluator/prices.ts';
import { importUserModule } from '../evaluator/user-code/import-module.ts';
import { parseOrThrow, UserError } from '../model/errors.ts';
import { serverOptionsSchema } from './options.ts';

const configSchema = z.strictObject({
  ...serverOptionsSchema.shape,
  prices: priceOverridesSchema.optional(),
  metrics: customMetricsSchema.default([]),
  judge: modelSchema.optional(),
  embedder: modelSchema.optional(),
});

/** The default export of `tracegrade.config.ts`. */
export type ConfigInput = z.input<typeof configSchema>;

/** `file` is the absolute path that it came from, if any. */
export type Config = z.output<typeof configSchema> & { file?: string };

const FILE_NAMES = ['ts', 'mts', 'js', 'mjs', 'cjs'].map((extension) => `tracegrade.config.${extension}`);

/** Loads the named file, or else the working directory's config. A fault is a `UserError` that names the key. */
export async function loadConfig(named = process.env.TRACEGRADE_CONFIG || undefined): Promise<Config> {
  if (named !== undefined && !existsSync(named)) throw new UserError(`the config file ${named} does not exist`);
  const name = named ?? FILE_NAMES.find((candidate) => existsSync(candidate));
  if (name === undefined) return parseConfig({});
  const file = resolve(name);
  const exported = (await importUserModule(file)).default;
  if (exported === undefined) throw new UserError(`${name} has no default export`);
  return { ...parseConfig(exported, name), file };
}

export function parseConfig(config: unknown, name = 'config'): Config {
  return parseOrThrow(configSchema, config, name);
}

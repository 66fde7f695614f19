import { readFileSync } from 'node:fs';
import { relative } from 'node:path';
import { z } from 'zod';
import { redactSchema } from '../collector/redaction/settings.ts';
import { extractorsSchema, genkitConfigSchema, genkitRules, ownRules } from '../evaluator/extractors/rule-schema.ts';
import { type RuleSet, ruleSetOf } from '../evaluator/extractors/rules.ts';
import { modelSchema } from '../evaluator/judge/settings.ts';
import { hashJson } from '../evaluator/metrics/canonical-json.ts';
import type { CustomJudge } from '../evaluator/metrics/judged/custom.ts';
import { customMetricsSchema } from '../evaluator/metrics/registry.ts';
import { scoreExportSchema } from '../evaluator/online/deliveries/score-export.ts';
import { priceOverridesSchema } from '../evaluator/prices.ts';
import { targetsSchema } from '../evaluator/targets/config.ts';
import { importUserModule } from '../evaluator/user-code/import-module.ts';
import { type PortableMetric, portableMetrics } from '../evaluator/user-code/isolated-metrics.ts';
import { alertSchema, webhooksSchema } from '../model/alert.ts';
import type { ConfigFile } from '../model/api/config-files.ts';
import { parseOrThrow, UserError } from '../model/errors.ts';
import type { Metric } from '../model/metric.ts';
import { ruleSchema } from '../model/rule.ts';
import { addressSchema } from '../model/schemas.ts';
import { findConfigFiles } from './config-files.ts';
import { serverOptionsSchema } from './options.ts';

function uniquelyNamed<Item extends z.ZodType<{ name: string }>>(item: Item): z.ZodDefault<z.ZodArray<Item>> {
  const areUnique = (items: { name: string }[]): boolean =>
    new Set(items.map(({ name }) => name)).size === items.length;
  return z.array(item).refine(areUnique, 'two have the same name').default([]);
}

const configSchema = z.strictObject({
  ...serverOptionsSchema.shape,
  redact: redactSchema,
  prices: priceOverridesSchema.optional(),
  extractors: extractorsSchema.default({}),
  extractorTimeoutMs: z.int().min(100).max(600_000).default(5000),
  metrics: customMetricsSchema.default([]),
  judge: modelSchema.optional(),
  embedder: modelSchema.optional(),
  metricTimeoutMs: z.int().min(100).max(600_000).default(30_000),
  targets: targetsSchema.default({}),
  rules: uniquelyNamed(ruleSchema),
  alerts: uniquelyNamed(alertSchema),
  webhooks: webhooksSchema.default({}),
  publicUrl: addressSchema.optional(),
  exportScores: scoreExportSchema.optional(),
});

/** The default export of `tracegrade.config.ts`. */
export type ConfigInput = z.input<typeof configSchema>;

export type Config = z.output<typeof configSchema> & {
  /** The absolute path that it came from, if any. */
  file?: string;
  /** The rules of `extractors` and of `genkit-tools.conf.js` together. */
  extractorRules: RuleSet;
  portableMetrics: PortableMetric[];
  /** Each file that was read, with a hash of its text. */
  sources: ConfigFile[];
};

/** Loads the named file, or else the working directory's config. A fault is a `UserError` that names the key. */
export async function loadConfig(
  named = process.env.TRACEGRADE_CONFIG || undefined,
  cwd = process.cwd(),
): Promise<Config> {
  const { own, genkit } = findConfigFiles(named, cwd);
  const config = own ? parseConfig(await defaultExportOf(own), own, relative(cwd, own)) : parseConfig({});
  const ofGenkit = genkit
    ? genkitRules(parseOrThrow(genkitConfigSchema, await defaultExportOf(genkit), relative(cwd, genkit)), genkit)
    : [];
  return {
    ...config,
    extractorRules: ruleSetOf([...ofGenkit, ...ownRules(config.extractors, own ?? '')]),
    sources: [own, genkit].flatMap((file) => (file ? [{ file, hash: hashJson(readFileSync(file, 'utf8')) }] : [])),
  };
}

/** Without a `file` it can hold no functions, since no other thread could load them. */
export function parseConfig(given: unknown, file?: string, name = 'config'): Config {
  const config = parseOrThrow(configSchema, given, name);
  return {
    ...config,
    file,
    extractorRules: ruleSetOf(ownRules(config.extractors, file ?? '')),
    portableMetrics: portableMetrics((given as { metrics?: (Metric | CustomJudge)[] }).metrics ?? [], file ?? ''),
    sources: [],
  };
}

async function defaultExportOf(file: string): Promise<unknown> {
  const exported = (await importUserModule(file)).default;
  if (exported === undefined) throw new UserError(`${file} has no default export`);
  return exported;
}

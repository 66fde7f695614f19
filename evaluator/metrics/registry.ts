import { z } from 'zod';
import { UserError } from '../../model/errors.ts';
import type { Metric } from '../../model/metric.ts';
import { cutText } from '../../model/text.ts';
import { COMPUTED_METRICS } from './computed.ts';
import { DEFAULT_METRICS } from './defaults.ts';
import { JUDGED_METRICS } from './judged/built-in.ts';
import { type CustomJudge, expandCustomJudge } from './judged/custom.ts';
import { metricSchema } from './metric-schema.ts';
import { nearest } from './nearest.ts';

const BUILT_IN: Metric[] = [...DEFAULT_METRICS, ...COMPUTED_METRICS, ...JUDGED_METRICS];

const entrySchema = z.preprocess(expandCustomJudge, metricSchema);

export type MetricRegistry = {
  /** The built-in metrics, then the user's. */
  list(): Metric[];
  /** Takes Genkit's and Vertex's names too, in any letter case. Throws `UnknownMetricError`. */
  resolve(name: string): Metric;
};

export class UnknownMetricError extends UserError {
  override name = 'UnknownMetricError';
}

/** The `metrics` list of a config. No two metrics may answer to one name. */
export const customMetricsSchema: z.ZodType<Metric[]> = z.array(entrySchema).superRefine((metrics, context) => {
  const owners = byKey(BUILT_IN);
  metrics.forEach((metric, index) => {
    const owner = keysOf(metric)
      .map((key) => owners.get(key))
      .find(Boolean);
    if (owner) {
      const kind = BUILT_IN.includes(owner) ? 'the built-in' : 'an earlier';
      const message = `"${metric.name}" clashes with ${kind} metric "${owner.name}"; choose another name`;
      context.addIssue({ code: 'custom', path: [index, 'name'], message });
    }
    for (const key of keysOf(metric)) owners.set(key, owner ?? metric);
  });
});

/** The built-in metrics and the user's own, by name. Throws, naming the key, if one of the user's is not valid. */
export function metricRegistry(custom: (Metric | CustomJudge)[] = []): MetricRegistry {
  const { error } = z.object({ metrics: customMetricsSchema }).safeParse({ metrics: custom });
  if (error) throw new Error(error.issues.map((i) => `${z.core.toDotPath(i.path)}: ${i.message}`).join('\n'));
  const metrics = [...BUILT_IN, ...custom.map((entry) => ('score' in entry ? entry : entrySchema.parse(entry)))];
  const owners = byKey(metrics);
  return {
    list: () => [...metrics],
    resolve(name) {
      const bare = name.trim().replace(/^(?:\/?evaluator\/)?(?:(?:genkit|genkitEval|vertexai)\/)?/i, '');
      const unversioned = keyOf(bare.replace(/_v\d+$/i, ''));
      const metric = owners.get(keyOf(name)) ?? owners.get(keyOf(bare)) ?? owners.get(unversioned);
      if (metric) return metric;
      const guess = owners.get(nearest(unversioned, [...owners.keys()]) ?? '');
      const hint = guess ? ` Did you mean "${guess.name}"?` : '';
      throw new UnknownMetricError(`Unknown metric "${cutText(name, 100)}".${hint} See \`tracegrade metrics:list\`.`);
    },
  };
}

/** `rougeLsum`, `ROUGE_L_SUM` and `rouge-l-sum` are one name. */
function keyOf(name: string): string {
  return name.toLowerCase().replace(/[\s_-]/g, '');
}

function keysOf(metric: Metric): string[] {
  return [metric.name, ...(metric.aliases ?? [])].map(keyOf);
}

function byKey(metrics: Metric[]): Map<string, Metric> {
  return new Map(metrics.flatMap((metric) => keysOf(metric).map((key) => [key, metric])));
}

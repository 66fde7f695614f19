import { UserError } from '../../model/errors.ts';
import type { Metric } from '../../model/metric.ts';
import { messageOf } from '../../model/text.ts';
import type { MetricRegistry } from '../metrics/registry.ts';

/** The metrics of these names, each once. A Genkit app's own evaluator comes before ours of the same name. */
export function chooseMetrics(names: string[], registry: MetricRegistry, plugins: Metric[] = []): Metric[] {
  const chosen = names.map((name) => {
    const bare = name
      .trim()
      .replace(/^\/?evaluator\//, '')
      .toLowerCase();
    // Genkit's evaluators were once called genkit/..., and its documentation still says so.
    const spellings = [bare, bare.replace(/^genkit\//, 'genkiteval/')];
    try {
      return plugins.find((plugin) => spellings.includes(plugin.name.toLowerCase())) ?? registry.resolve(name);
    } catch (cause) {
      const ofApp = plugins.length > 0 ? ` The app has ${plugins.map((plugin) => plugin.name).join(', ')}.` : '';
      throw new UserError(messageOf(cause) + ofApp, 400, { cause });
    }
  });
  return [...new Set(chosen)];
}

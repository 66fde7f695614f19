import type { Command } from 'commander';
import type { Metric } from '../model/metric.ts';
import { type AppFlags, addAppOptions } from './common/app-options.ts';
import { withPluginMetrics } from './common/with-target.ts';

type Flags = AppFlags & { json?: boolean; config?: string };

export function addMetricsList(program: Command): void {
  const command = program
    .command('metrics:list')
    .description("show the built-in metrics, the config's and a Genkit app's")
    .option('--json', 'print them as JSON')
    .option('--config <file>', 'the config file (default: tracegrade.config.ts, if there is one)');
  addAppOptions(command).action(list);
}

async function list(flags: Flags): Promise<void> {
  const { DEFAULT_METRICS } = await import('../evaluator/metrics/defaults.ts');
  const { metricRegistry } = await import('../evaluator/metrics/registry.ts');
  const { formatTable } = await import('../evaluator/runs/table.ts');
  const { loadConfig } = await import('../server/config.ts');
  const config = await loadConfig(flags.config);
  const sourceOf = (metric: Metric): string =>
    DEFAULT_METRICS.includes(metric) ? 'default' : config.metrics.includes(metric) ? 'config' : 'built-in';
  const own = metricRegistry(config.metrics).list();
  const plugins = await withPluginMetrics(flags, undefined, async (metrics) => metrics);
  const metrics = [
    ...own.map((metric) => described(metric, sourceOf(metric))),
    ...plugins.map((metric) => described(metric, 'genkit')),
  ];
  if (flags.json) return console.log(JSON.stringify(metrics, null, 2));
  const rows = metrics.map(({ name, source, range, better, requires, needs, description }) => [
    name,
    source,
    range?.join(' to ') ?? '',
    better,
    [...Object.keys(needs), ...requires].join(', '),
    description,
  ]);
  console.log(formatTable(['metric', 'source', 'range', 'better', 'needs', 'description'], rows));
}

type Described = Required<Omit<Metric, 'score' | 'reads' | 'range' | 'passMark'>> & {
  source: string;
  range: Metric['range'] | null;
  passMark: number | null;
};

function described(metric: Metric, source: string): Described {
  const { name, aliases = [], description = '', version = 1, requires = [], needs = {} } = metric;
  const { range = null, better = 'higher', passMark = null } = metric;
  return { name, source, aliases, description, version: String(version), requires, needs, range, better, passMark };
}

import { missingModel } from '../../evaluator/judge/lending.ts';
import { DEFAULT_METRICS } from '../../evaluator/metrics/defaults.ts';
import { modelCallsOf, versionOf } from '../../evaluator/metrics/score-case.ts';
import type { METRIC_ROUTES } from '../../model/api/metrics.ts';
import type { Services } from '../services.ts';
import type { Handlers } from './mount.ts';

export function metricHandlers({ metrics, models }: Services): Handlers<typeof METRIC_ROUTES> {
  return {
    listMetrics: () => ({
      judge: models.judge?.settings.name ?? null,
      metrics: metrics.list().map((metric) => ({
        name: metric.name,
        description: metric.description ?? null,
        version: versionOf(metric, models),
        range: metric.range ?? null,
        better: metric.better ?? 'higher',
        passMark: metric.passMark ?? null,
        requires: metric.requires ?? [],
        isDefault: DEFAULT_METRICS.includes(metric),
        modelCalls: modelCallsOf(metric),
        unavailable: missingModel(metric, models) ?? null,
      })),
    }),
  };
}

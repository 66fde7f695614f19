import { createModels } from '../evaluator/judge/models.ts';
import { metricRegistry } from '../evaluator/metrics/registry.ts';
import { checkDefinition } from '../evaluator/online/alerts/check-definition.ts';
import { activate } from '../evaluator/online/rules/active-rules.ts';
import { UserError } from '../model/errors.ts';
import { messageOf } from '../model/text.ts';
import type { Config } from './config.ts';

/** Checks what one key of the config says of another, before anything starts. Metrics get their own names. */
export function checkConfig(config: Config): Config {
  const at = <T>(key: string, check: () => T): T => {
    try {
      return check();
    } catch (error) {
      throw new UserError(`${config.file ?? 'config'}: ${key}: ${messageOf(error)}`);
    }
  };
  const context = {
    ...config,
    metrics: metricRegistry(config.metrics),
    models: at('judge or embedder', () => createModels(config)),
  };
  return {
    ...config,
    rules: config.rules.map((rule, i) => ({
      ...rule,
      metrics: at(`rules.${i}`, () => activate(rule, context)).metrics,
    })),
    alerts: config.alerts.map((alert, i) => at(`alerts.${i}`, () => checkDefinition(alert, context))),
  };
}

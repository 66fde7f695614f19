import type { Webhooks } from '../../model/alert.ts';
import type { Log } from '../../model/log.ts';
import type { Rule } from '../../model/rule.ts';
import type { Sql } from '../../store/schema.ts';
import type { Extractors } from '../extractors/extract.ts';
import { filesOf, type RuleSet } from '../extractors/rules.ts';
import { createModels } from '../judge/models.ts';
import type { ModelConfig } from '../judge/settings.ts';
import type { PriceOverrides } from '../prices.ts';
import { isolatedMetrics, type PortableMetric } from '../user-code/isolated-metrics.ts';
import { UserCode } from '../user-code/user-code.ts';
import type { AlertContext } from './alerts/check-alerts.ts';
import type { ScoreExport } from './deliveries/score-export.ts';
import type { RuleContext } from './rules/active-rules.ts';
import { Pacer } from './rules/pacer.ts';
import { NameLimit } from './settling/name-limit.ts';
import type { Timing } from './timing.ts';

/** The part of the config that the evaluator needs. It is plain data, since it crosses threads. */
export type EvaluatorSettings = Pick<AlertContext, 'alerts' | 'publicUrl'> & {
  timing: Timing;
  prices?: PriceOverrides;
  extractorRules: RuleSet;
  extractorTimeoutMs: number;
  portableMetrics: PortableMetric[];
  metricTimeoutMs: number;
  judge?: ModelConfig;
  embedder?: ModelConfig;
  rules: Rule[];
  webhooks: Webhooks;
  exportScores?: ScoreExport;
};

/** What the evaluator's loops share. */
export type Evaluation = {
  db: Sql;
  settings: EvaluatorSettings;
  extractors: Extractors | undefined;
  context: RuleContext;
  pacer: Pacer;
  nameLimit: NameLimit;
  close(): Promise<void>;
};

export function createEvaluation(db: Sql, settings: EvaluatorSettings, log: Log): Evaluation {
  const { extractorRules, rules } = settings;
  const userCode = new UserCode({ files: filesOf(extractorRules), timeoutMs: settings.extractorTimeoutMs });
  const metrics = isolatedMetrics(settings.portableMetrics, settings.metricTimeoutMs);
  const models = createModels(settings);
  return {
    db,
    settings,
    extractors: extractorRules.size > 0 ? { rules: extractorRules, userCode } : undefined,
    context: { rules, metrics, models },
    pacer: new Pacer(db, models),
    nameLimit: new NameLimit(db, log),
    close: async () => void (await Promise.all([userCode.close(), metrics.close()])),
  };
}

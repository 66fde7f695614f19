import type { Command } from 'commander';
import { addServerOptions, type Connection, type ServerChoice, withServer } from './common/with-server.ts';
import { addReportOptions, type ReportFlags } from './evaluation/evaluation-options.ts';

type Flags = ReportFlags & ServerChoice & { failOnRegression?: boolean };

const LISTED_CHANGES = 10;

export function addEvalCompare(program: Command): void {
  const command = program
    .command('eval:compare')
    .description('compare runs case by case with the first')
    .argument('[runs...]', 'ids or names of stored runs, or result files (default: the last two finished runs)')
    .option('--fail-on-regression', 'fail if a metric is worse beyond its 95% interval, or a case newly fails');
  addServerOptions(addReportOptions(command)).action(compare);
}

async function compare(names: string[], flags: Flags): Promise<void> {
  const { parseThresholds, regressionChecks, thresholdChecks } = await import('../evaluator/runs/checks.ts');
  const { chooseMetrics } = await import('../evaluator/runs/choose-metrics.ts');
  const { comparisonSheet, figure } = await import('../evaluator/runs/summary-text.ts');
  const { metricRegistry } = await import('../evaluator/metrics/registry.ts');
  const { compareRuns } = await import('../evaluator/stats/compare.ts');
  const { loadConfig } = await import('../server/config.ts');
  const { findRuns } = await import('./evaluation/compared-runs.ts');
  const { report } = await import('./evaluation/report.ts');
  const { isStoredName } = await import('./evaluation/source.ts');
  const config = await loadConfig(flags.config);
  const registry = metricRegistry(config.metrics);

  async function compareWith(connection?: Connection): Promise<void> {
    const runs = await findRuns(names, registry, connection?.client);
    const comparison = await compareRuns(runs);
    const known = runs.flatMap(({ metrics }) => metrics.map(({ metric }) => metric));
    const thresholds = parseThresholds(
      flags.failUnder,
      (name) => chooseMetrics([name], registry)[0]?.name ?? name,
      known,
    );
    const checks = [
      ...(flags.failOnRegression ? regressionChecks(comparison) : []),
      ...runs
        .slice(1)
        .flatMap(({ name, metrics }) =>
          thresholdChecks(thresholds, metrics).map((check) => ({ ...check, name: `${check.name} in ${name}` })),
        ),
    ];
    const sheet = comparisonSheet(comparison);
    for (const { metric, differences } of comparison.metrics) {
      for (const { run, changed, wins, losses } of differences) {
        const listed = changed.slice(0, LISTED_CHANGES);
        for (const { id, baseline, value, better } of listed) {
          sheet.notes.push(
            `${metric} is ${better ? 'better' : 'worse'} in ${run} for ${id}: ${figure(baseline)} to ${figure(value)}`,
          );
        }
        if (wins + losses > listed.length)
          sheet.notes.push(`${metric} changed in ${wins + losses - listed.length} more.`);
      }
    }
    await report({ title: comparison.runs.join(' against '), sheet, checks, json: comparison }, flags);
  }
  const needsServer = names.length === 0 || names.some(isStoredName);
  await (needsServer ? withServer(flags, compareWith, config) : compareWith());
}

import { extname } from 'node:path';
import { createInterface } from 'node:readline/promises';
import { writeOutput } from '../../evaluator/datasets/output.ts';
import type { Models } from '../../evaluator/judge/lending.ts';
import { createModels } from '../../evaluator/judge/models.ts';
import { hashJson } from '../../evaluator/metrics/canonical-json.ts';
import { type MetricRegistry, metricRegistry } from '../../evaluator/metrics/registry.ts';
import { failureChecks, parseThresholds, thresholdChecks } from '../../evaluator/runs/checks.ts';
import { chooseMetrics } from '../../evaluator/runs/choose-metrics.ts';
import type { InferenceOptions } from '../../evaluator/runs/infer.ts';
import { describePlan, planRun } from '../../evaluator/runs/stored/plan.ts';
import { recordedRun, runLabel } from '../../evaluator/runs/stored/recorded-run.ts';
import { type Evaluators, resultFormat } from '../../evaluator/runs/stored/result-files.ts';
import { runningSummary } from '../../evaluator/runs/summary.ts';
import { summarySheet } from '../../evaluator/runs/summary-text.ts';
import type { PluginMetric } from '../../evaluator/targets/target.ts';
import { UserError } from '../../model/errors.ts';
import type { Metric } from '../../model/metric.ts';
import type { RowResult } from '../../model/run.ts';
import type { Config } from '../../server/config.ts';
import { resolveOptions } from '../../server/options.ts';
import type { EvaluationFlags } from '../evaluation-options.ts';
import { startProgress } from '../progress.ts';
import type { Connection, ServerChoice } from '../with-server.ts';
import { folderRecord, type OpenRecord, serverCache, serverRecord } from './records.ts';
import { report } from './report.ts';
import type { Source } from './source.ts';

type Evaluation = {
  flags: EvaluationFlags & ServerChoice;
  config: Config;
  /** Without one, the run is left in the data folder. */
  connection?: Connection;
  source: Source;
  /** Whether to read all rows first: to choose metrics, to estimate, and so that a bad last row costs no call. */
  surveyed: boolean;
  plugins: PluginMetric[];
  inference?: Omit<InferenceOptions, 'label'>;
  signal: AbortSignal;
};

export function mayCostMoney({ evaluators }: EvaluationFlags, config: Config, plugins: PluginMetric[]): boolean {
  const metrics = evaluators
    ? chooseMetrics(evaluators, metricRegistry(config.metrics), plugins)
    : [...config.metrics, ...plugins];
  return metrics.some((metric) => metric.needs || plugins.some((plugin) => plugin === metric && plugin.billed));
}

/** What `eval:run` and `eval:flow` do once they have their rows and their target. */
export async function evaluate(evaluation: Evaluation): Promise<void> {
  const { flags, config, connection, source, plugins, inference, signal } = evaluation;
  const { output, outputFormat = /^\.(csv|jsonl)$/i.exec(extname(output ?? ''))?.[1] ?? 'json' } = flags;
  const format = resultFormat(outputFormat);
  const registry = metricRegistry(config.metrics);
  const named = (name: string): string => chooseMetrics([name], registry, plugins)[0]?.name ?? name;
  const models = createModels(config, { cache: connection && serverCache(connection.client) });
  const { metrics, total } = await choose(evaluation, registry, models);
  const evaluators: Evaluators = new Map(metrics.map(({ name }) => [name, name]));
  for (const given of flags.evaluators ?? []) evaluators.set(named(given), given);
  const thresholds = parseThresholds(flags.failUnder, named, [...evaluators.keys()]);

  const record = await openRecord(evaluation, [...evaluators.keys()], total);
  const running = runningSummary(metrics);
  const progress = startProgress(inference ? `Evaluating ${inference.target.name}` : 'Scoring', total);
  async function* rows(): AsyncIterable<RowResult> {
    const options = { metrics, models, signal, concurrency: flags.batchSize, summary: running };
    const labelled = inference && { ...inference, label: runLabel(record.id) };
    for await (const row of recordedRun(source.cases(), record, { ...options, inference: labelled })) {
      progress.advance();
      yield row;
    }
  }
  try {
    // The file is opened first, so that nothing is run whose result cannot be saved.
    if (output) await writeOutput(output, format.write(rows(), evaluators));
    else for await (const _ of rows());
  } catch (error) {
    progress.stop();
    const { rows: done } = running.result();
    const canResume = source.hash && !record.unstored && done > 0 && (signal.aborted || connection);
    if (canResume) console.error(`Stopped with ${done} done. To go on, add --resume ${record.id}`);
    throw error;
  }
  progress.stop();

  const whole = running.result();
  // A default that fitted no row is no news.
  const summary = {
    ...whole,
    metrics: whole.metrics.filter(({ count, failed }) => flags.evaluators || count + failed > 0),
  };
  const checks = [...failureChecks(summary, inference?.target.name), ...thresholdChecks(thresholds, summary.metrics)];
  const id = record.unstored ? null : record.id;
  const title = flags.name ?? inference?.target.name ?? source.origin.dataset ?? source.origin.source ?? 'Evaluation';
  await report({ title, sheet: summarySheet(summary), checks, json: { id, summary } }, flags, output === '-');
  if (record.unstored) console.error(`The run was not stored: ${record.unstored}.`);
  else
    console.error(connection && !connection.temporary ? `Run ${id}: ${connection.url}/evaluations/${id}` : `Run ${id}`);
}

async function choose(
  evaluation: Evaluation,
  registry: MetricRegistry,
  models: Models,
): Promise<{ metrics: Metric[]; total?: number }> {
  const { flags, config, source, surveyed, plugins, inference, signal } = evaluation;
  const names = flags.evaluators;
  if (names && !surveyed) return { metrics: chooseMetrics(names, registry, plugins) };
  const choice = { names, registry, configured: config.metrics, plugins, models, inferred: inference !== undefined };
  const { metrics, plan } = await planRun(source.cases(), { ...choice, signal });
  const isPaid = plan.metrics.some(({ calls }) => calls > 0);
  if (isPaid || !names) console.error(describePlan(plan));
  if (isPaid && !names && !flags.force && !flags.nonInteractive && process.stdin.isTTY && process.stderr.isTTY) {
    const terminal = createInterface({ input: process.stdin, output: process.stderr, terminal: false });
    const answer = await terminal.question('Go on? [y/N] ', { signal }).catch(() => '');
    terminal.close();
    if (!/^y(es)?$/i.test(answer.trim())) throw new UserError('Nothing was run. Choose metrics with --evaluators.');
  }
  return { metrics, total: plan.rows };
}

async function openRecord(evaluation: Evaluation, metrics: string[], total: number | undefined): Promise<OpenRecord> {
  const { flags, config, connection, source, inference } = evaluation;
  const target = inference?.target.name;
  const fingerprint =
    source.hash && hashJson([source.hash, source.origin.dataset, target, inference?.context, metrics.toSorted()]);
  const recording = { ...source.origin, name: flags.name, target, metrics, total, fingerprint };
  if (connection) return serverRecord(connection.client, recording, flags.resume);
  return folderRecord(resolveOptions({ data: flags.data }, config).data, recording);
}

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
import type { Recording } from '../../model/api/runs.ts';
import { UserError } from '../../model/errors.ts';
import type { Metric } from '../../model/metric.ts';
import type { RowResult } from '../../model/run.ts';
import { messageOf } from '../../model/text.ts';
import type { Config } from '../../server/config.ts';
import { startProgress } from '../common/progress.ts';
import type { EvaluationFlags } from './evaluation-options.ts';
import { serverCache, serverRecord } from './records.ts';
import { report } from './report.ts';
import type { Source } from './source.ts';
import type { Store } from './store.ts';

type Evaluation = {
  flags: EvaluationFlags;
  config: Config;
  store: Store;
  /** With `again`, it must be readable more than once. */
  openSource(options: { again: boolean }): Promise<Source>;
  plugins: PluginMetric[];
  inference?: Omit<InferenceOptions, 'label'>;
  signal: AbortSignal;
};

/** What `eval:run` and `eval:flow` do once they have their rows and their target. */
export async function evaluate(evaluation: Evaluation): Promise<void> {
  const { flags, config, store, plugins, inference, signal } = evaluation;
  const connection = 'client' in store ? store : undefined;
  const { output, outputFormat = /^\.(csv|jsonl)$/i.exec(extname(output ?? ''))?.[1] ?? 'json' } = flags;
  const format = resultFormat(outputFormat);
  const registry = metricRegistry(config.metrics);
  const named = (name: string): string => chooseMetrics([name], registry, plugins)[0]?.name ?? name;
  const models = createModels(config, { cache: connection && serverCache(connection.client) });
  const asked = flags.evaluators && chooseMetrics(flags.evaluators, registry, plugins);
  const isCheap =
    !inference &&
    !(asked ?? [...config.metrics, ...plugins]).some((metric) => metric.needs || ('billed' in metric && metric.billed));
  // Otherwise all rows are read first: to choose metrics, to estimate, and so that a bad last row costs no call.
  const known = isCheap && asked ? { metrics: asked, total: undefined } : undefined;
  const source = await evaluation.openSource({ again: !known });
  const { metrics, total } = known ?? (await choose(evaluation, source, registry, models));
  const evaluators: Evaluators = new Map(metrics.map(({ name }) => [name, name]));
  for (const given of flags.evaluators ?? []) evaluators.set(named(given), given);
  const thresholds = parseThresholds(flags.failUnder, named, [...evaluators.keys()]);

  const recording = { ...recordingOf(evaluation, source, [...evaluators.keys()]), total };
  const record = await ('client' in store
    ? serverRecord(store.client, recording, flags.resume)
    : store.open(recording, { isCheap }));
  const running = runningSummary(metrics);
  const progress = startProgress(inference ? `Evaluating ${inference.target.name}` : 'Scoring', total);
  let started = false;
  async function* rows(): AsyncIterable<RowResult> {
    started = true;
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
    if (!started) await record.report({ rows: [], status: 'failed', error: messageOf(error) });
    const { rows: done } = running.result();
    const canResume = source.hash && !record.unstored && done > 0 && (signal.aborted || !isCheap);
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
  source: Source,
  registry: MetricRegistry,
  models: Models,
): Promise<{ metrics: Metric[]; total: number }> {
  const { flags, config, plugins, inference, signal } = evaluation;
  const names = flags.evaluators;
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

function recordingOf({ flags, inference }: Evaluation, { hash, origin }: Source, metrics: string[]): Recording {
  const target = inference?.target.name;
  const fingerprint = hash && hashJson([hash, origin.dataset, target, inference?.context, metrics.toSorted()]);
  return { ...origin, name: flags.name, target, metrics, fingerprint };
}

import { nested } from '../../evaluator/datasets/loose-json.ts';
import { readDataset } from '../../evaluator/datasets/read.ts';
import { shown } from '../../evaluator/datasets/rows/content.ts';
import { asNumber, asObject, asText } from '../../evaluator/messages/values.ts';
import { type MetricRegistry, UnknownMetricError } from '../../evaluator/metrics/registry.ts';
import { runningSummary } from '../../evaluator/runs/summary.ts';
import type { ComparedRun } from '../../evaluator/stats/compare.ts';
import type { Client } from '../../model/api/client.ts';
import type { Run } from '../../model/api/runs.ts';
import { UserError } from '../../model/errors.ts';
import type { EvalCase } from '../../model/eval-case.ts';
import { groupBy } from '../../model/group-by.ts';
import { isObject, type JsonObject, jsonText } from '../../model/json.ts';
import type { Metric } from '../../model/metric.ts';
import { allPages } from '../../model/pages.ts';
import type { MetricSummary } from '../../model/run.ts';
import type { Score } from '../../model/score.ts';
import { isStoredName } from './source.ts';

type Found = ComparedRun & { metrics: MetricSummary[] };
type Described = Pick<Metric, 'name' | 'range' | 'better'>;

/** The runs that these ids, names and files stand for; with none, the last two that finished. */
export async function findRuns(
  names: string[],
  registry: MetricRegistry,
  client: Client | undefined,
): Promise<Found[]> {
  if (client && names.length === 0) {
    const runs = (await client.listRuns()).runs.filter(({ status }) => status === 'finished');
    return runs
      .slice(0, 2)
      .reverse()
      .map((run) => storedRun(run, run.name ?? run.id, client));
  }
  const found: Found[] = [];
  for (const name of names) {
    found.push(
      client && isStoredName(name)
        ? storedRun(await runNamed(name, client), name, client)
        : await fileRun(name, registry),
    );
  }
  return found;
}

/** A name stands for the newest run of that name, even if an older one finished and it did not. */
async function runNamed(name: string, client: Client): Promise<Run> {
  const isId = /^[\da-f]{32}$/.test(name);
  const run = isId
    ? await client.getRun({ params: { id: name } })
    : (await client.listRuns({ query: { name, limit: 1 } })).runs[0];
  if (!run) throw new UserError(`${name} is no file, and no stored run has that id or name.`, 404);
  if (run.status !== 'finished')
    throw new UserError(`The run ${name} has not finished: its status is ${run.status}.`, 409);
  return run;
}

function storedRun({ id, summary }: Run, name: string, client: Client): Found {
  const rows = allPages(async (query) => {
    const { rows: items, cursor } = await client.listRunRows({ params: { id }, query });
    return { items, cursor };
  });
  return { name, rows, metrics: summary?.metrics ?? [] };
}

/** A file of results, ours or Genkit's. It is read twice, to keep no rows in memory. */
async function fileRun(name: string, registry: MetricRegistry): Promise<Found> {
  const described = new Map<string, Described>();
  function describe(evaluator: string): Described {
    const known = described.get(evaluator) ?? knownAs(evaluator, registry);
    described.set(evaluator, known);
    return known;
  }
  async function* rows(): AsyncIterable<{ evalCase: EvalCase; scores: Score[] }> {
    for await (const evalCase of readDataset(name)) {
      const byMetric = groupBy(
        entriesIn(evalCase, name),
        ({ metric, evaluator }) => describe(asText(metric ?? evaluator) ?? '').name,
      );
      yield { evalCase, scores: Array.from(byMetric, ([metric, entries]) => scoreOf(metric, entries)) };
    }
  }
  // The summary must know each metric's direction before it can sum it up, and only the rows name the metrics.
  const summary = runningSummary([]);
  for await (const row of rows()) summary.add(row);
  if (described.size === 0) throw new UserError(`${name} has no scores. Give a file that --output wrote.`);
  const metrics = summary.result().metrics.map((row) => {
    const { better = 'higher', range = null } = describe(row.metric);
    return { ...row, better, range };
  });
  return { name, rows: rows(), metrics };
}

function knownAs(evaluator: string, registry: MetricRegistry): Described {
  try {
    return registry.resolve(evaluator);
  } catch (error) {
    if (error instanceof UnknownMetricError) return { name: evaluator.replace(/^\/evaluator\//i, '') };
    throw error;
  }
}

/** The list `metrics` or, in a table, the columns of scores. */
function entriesIn({ id, extra = {} }: EvalCase, file: string): JsonObject[] {
  if (Array.isArray(extra.metrics)) return extra.metrics.map(asObject);
  return Object.entries(extra).flatMap(([column, score]) => {
    const [, ofGenkit, ofTable] = /^(?:(\/evaluator\/.+)_|(.+)\/)score$/i.exec(column) ?? [];
    const evaluator = ofGenkit ?? ofTable;
    if (!evaluator) return [];
    if (asNumber(score) !== undefined || /^(?:|null|nan|n\/a|true|false)$/i.test(jsonText(score).trim()))
      return [{ evaluator, score }];
    // An evaluator's several scores share a cell.
    const several = nested(score);
    if (isObject(several)) return Object.values(several).map((each) => ({ evaluator, score: each }));
    throw new UserError(
      `${file}, case ${id}: ${column} is ${shown(score)}, which is no number like 0.5. Compare JSON results instead.`,
    );
  });
}

/** An evaluator's several scores give their mean, as they do in a run. */
function scoreOf(metric: string, entries: JsonObject[]): Score {
  const version = asText(entries[0]?.version) ?? '1';
  const values = entries.flatMap(({ score, status }) => {
    if (/^(?:true|false)$/i.test(String(score))) return Number(/true/i.test(String(score)));
    return asNumber(score) ?? (status === 'PASS' ? 1 : status === 'FAIL' ? 0 : []);
  });
  if (values.length === 0 || entries.some(({ error }) => error))
    return { metric, version, status: 'skipped', reason: 'The file has no value.' };
  return { metric, version, status: 'scored', value: values.reduce((sum, value) => sum + value) / values.length };
}

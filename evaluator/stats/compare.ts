import { UserError } from '../../model/errors.ts';
import type { Comparison, Difference, MetricComparison, MetricSummary, RowResult } from '../../model/run.ts';
import { hashJson } from '../metrics/canonical-json.ts';
import { estimateDifference } from './difference.ts';

type Row = Pick<RowResult, 'evalCase' | 'scores'>;

export type ComparedRun = {
  name: string;
  rows: AsyncIterable<Row> | Iterable<Row>;
  /** The run's `summary.metrics`, for their directions and ranges. */
  metrics: Pick<MetricSummary, 'metric' | 'better' | 'range'>[];
};

/** What is kept of a run: by case id, its question and its values, which are under a metric and its version. */
type Columns = {
  name: string;
  questions: Map<string, string>;
  errors: Set<string>;
  values: Map<string, Map<string, Map<string, number>>>;
};

const LISTED_IDS = 20;

/**
 * Compares runs with the first, case by case. Cases pair by id, and only if they ask the same. A case counts for a
 * metric only where both runs have a value of the same version. Throws a `UserError` if a run pairs in no case.
 */
export async function compareRuns(runs: ComparedRun[], { maxChanged = 100 } = {}): Promise<Comparison> {
  const read: Columns[] = [];
  for (const run of runs) read.push(await columnsOf(run));
  const [baseline, ...others] = read;
  if (!baseline || others.length === 0) throw new UserError('A comparison needs two runs or more.');
  const comparison: Comparison = {
    runs: runs.map(({ name }) => name),
    pairings: others.map((run) => pairingOf(baseline, run)),
    metrics: [],
    notCompared: [],
  };
  for (const metric of new Set(read.flatMap(({ values }) => [...values.keys()]))) {
    const versions = read.map(({ values }) => [...(values.get(metric)?.keys() ?? [])]);
    const shared = versions[0]?.filter((version) => versions.slice(1).some((own) => own.includes(version))) ?? [];
    const described = runs.flatMap(({ metrics }) => metrics).find((known) => known.metric === metric);
    const { better = 'higher', range = null } = described ?? {};
    for (const version of shared) {
      comparison.metrics.push(compareMetric(baseline, others, { metric, version, better, range }, maxChanged));
    }
    if (versions.every((own) => shared.some((version) => own.includes(version)))) continue;
    const had = read.map(({ name }, at) => `${name} has ${versionsText(versions[at])}`);
    comparison.notCompared.push({ metric, reason: had.join('; ') });
  }
  return comparison;
}

function versionsText(versions: string[] = []): string {
  return versions.length > 0 ? `version ${versions.join(' and ')}` : 'no values';
}

async function columnsOf({ name, rows }: ComparedRun): Promise<Columns> {
  const columns: Columns = { name, questions: new Map(), errors: new Set(), values: new Map() };
  for await (const { evalCase, scores } of rows) {
    const { id } = evalCase;
    if (columns.questions.has(id)) throw new UserError(`${name} has two cases with the id ${JSON.stringify(id)}.`);
    columns.questions.set(id, hashJson([evalCase.prompt?.parts ?? null, evalCase.conversation_history]));
    if (evalCase.error !== undefined) columns.errors.add(id);
    for (const score of scores) {
      if (score.status === 'scored') mapIn(mapIn(columns.values, score.metric), score.version).set(id, score.value);
    }
  }
  return columns;
}

function mapIn<Value>(maps: Map<string, Map<string, Value>>, key: string): Map<string, Value> {
  const map = maps.get(key) ?? new Map();
  maps.set(key, map);
  return map;
}

function arePaired(baseline: Columns, run: Columns, id: string): boolean {
  return baseline.questions.get(id) === run.questions.get(id);
}

function pairingOf(baseline: Columns, run: Columns): Comparison['pairings'][number] {
  const listed = (ids: Iterable<string>, fits: (id: string) => boolean): { count: number; ids: string[] } => {
    const found = [...ids].filter(fits);
    return { count: found.length, ids: found.slice(0, LISTED_IDS) };
  };
  const { questions } = run;
  const onlyInRun = listed(questions.keys(), (id) => !baseline.questions.has(id));
  const differentPrompt = listed(questions.keys(), (id) => baseline.questions.has(id) && !arePaired(baseline, run, id));
  const paired = questions.size - onlyInRun.count - differentPrompt.count;
  if (paired === 0) {
    const [example] = differentPrompt.ids;
    const cause = example
      ? `the same ids, such as ${JSON.stringify(example)}, have different prompts`
      : 'no id is in both';
    throw new UserError(`${baseline.name} and ${run.name} have no case in common: ${cause}.`);
  }
  return {
    run: run.name,
    paired,
    onlyInBaseline: listed(baseline.questions.keys(), (id) => !questions.has(id)),
    onlyInRun,
    differentPrompt,
    newErrors: listed(run.errors, (id) => arePaired(baseline, run, id) && !baseline.errors.has(id)),
  };
}

type Measure = Pick<MetricSummary, 'metric' | 'version' | 'better' | 'range'>;

function compareMetric(baseline: Columns, others: Columns[], measure: Measure, maxChanged: number): MetricComparison {
  const { metric, version, better } = measure;
  const runs = [baseline, ...others];
  const columns = runs.map((run) => valuesOf(run, measure));
  const wins = runs.map(() => 0);
  let [cases, ties] = [0, 0];
  for (const id of valuesOf(baseline, measure).keys()) {
    if (!runs.every((run, at) => columns[at]?.has(id) && arePaired(baseline, run, id))) continue;
    const merits = columns.map((values) => meritOf(values.get(id) ?? 0, measure));
    const top = Math.max(...merits);
    const [best = 0, ...equals] = merits.flatMap((merit, at) => (areEqual(merit, top) ? [at] : []));
    cases++;
    if (equals.length > 0) ties++;
    else wins[best] = (wins[best] ?? 0) + 1;
  }
  return {
    metric,
    version,
    better,
    cases,
    winRates: cases > 0 ? wins.map((count) => count / cases) : null,
    tieRate: cases > 0 ? ties / cases : null,
    differences: others.map((run) => differenceOf(baseline, run, measure, maxChanged)),
  };
}

function valuesOf(run: Columns, { metric, version }: Measure): Map<string, number> {
  return run.values.get(metric)?.get(version) ?? new Map();
}

/** The larger, the better. */
function meritOf(value: number, { better }: Measure): number {
  return better === 'higher' ? value : better === 'lower' ? -value : -Math.abs(value);
}

/** The same sum in another order is no win. */
function areEqual(a: number, b: number): boolean {
  return Math.abs(a - b) <= 1e-12 * Math.max(Math.abs(a), Math.abs(b));
}

function differenceOf(baseline: Columns, run: Columns, measure: Measure, maxChanged: number): Difference {
  const values = valuesOf(run, measure);
  const pairs: [number, number][] = [];
  const changes: (Difference['changed'][number] & { size: number })[] = [];
  let lost = 0;
  for (const [id, before] of valuesOf(baseline, measure)) {
    if (!arePaired(baseline, run, id)) continue;
    const value = values.get(id);
    if (value === undefined) {
      lost++;
      continue;
    }
    pairs.push([before, value]);
    const [was, is] = [meritOf(before, measure), meritOf(value, measure)];
    if (!areEqual(was, is)) changes.push({ id, baseline: before, value, better: is > was, size: Math.abs(is - was) });
  }
  const wins = changes.filter(({ better }) => better).length;
  const meanOf = (side: 0 | 1): number | null =>
    pairs.length > 0 ? pairs.reduce((sum, pair) => sum + pair[side], 0) / pairs.length : null;
  const estimate = estimateDifference(pairs, measure);
  const sign = (estimate.low ?? 0) > 0 ? 1 : (estimate.high ?? 0) < 0 ? -1 : 0;
  return {
    run: run.name,
    pairs: pairs.length,
    baselineMean: meanOf(0),
    runMean: meanOf(1),
    ...estimate,
    wins,
    losses: changes.length - wins,
    ties: pairs.length - changes.length,
    lost,
    verdict: sign === 0 ? 'unclear' : sign > 0 === (measure.better === 'higher') ? 'better' : 'worse',
    changed: changes
      .sort((a, b) => Number(a.better) - Number(b.better) || b.size - a.size)
      .slice(0, maxChanged)
      .map(({ size, ...change }) => change),
  };
}

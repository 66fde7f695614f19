import type { CountingCollector } from '../collector/collector.ts';
import { readStats } from '../evaluator/online/read-stats.ts';
import { pausedNamesOf, readActiveRules } from '../evaluator/online/rules/active-rules.ts';
import { countOpenIncidents } from '../store/online/alerts.ts';
import { readUsage } from '../store/online/spending.ts';
import { readStatus } from '../store/queue/status.ts';
import type { Services } from './services.ts';

type Sample = [labels: Record<string, string>, value: number | null | undefined];
type Family = { name: string; help: string; samples: Sample[] };

const HOUR_MS = 3_600_000;

/** Answers a Prometheus scrape. The library is loaded at the first one. */
export async function scrape(services: Services, collector: CountingCollector | undefined): Promise<Response> {
  const { Counter, Gauge, Registry } = await import('prom-client');
  const registry = new Registry();
  const add = (Kind: typeof Counter | typeof Gauge, { name, help, samples }: Family): void => {
    const labelNames = Object.keys(samples[0]?.[0] ?? {});
    const metric = new Kind({ name: `tracegrade_${name}`, help, labelNames, registers: [registry] });
    for (const [labels, value] of samples) if (typeof value === 'number') metric.inc(labels, value);
  };
  const shared = await readShared(services).catch(() => undefined);
  for (const family of shared ?? []) add(Gauge, family);
  add(Gauge, single('database_up', 'Whether the database answered this scrape', Number(shared !== undefined)));
  add(Gauge, single('resident_memory_bytes', "This process's memory", process.memoryUsage.rss()));
  if (collector) {
    const { requests, bytes, rejectedRecords } = collector.counts;
    const samples = Object.entries(requests).map(([outcome, count]): Sample => [{ outcome }, count]);
    add(Counter, { name: 'ingest_requests_total', help: 'Export requests to this process', samples });
    add(Counter, single('ingest_bytes_total', 'What this process has stored, before compression', bytes));
    add(Counter, single('rejected_records_total', 'Invalid spans and log records that it left out', rejectedRecords));
  }
  return new Response(await registry.metrics(), { headers: { 'content-type': registry.contentType } });
}

/** The figures of the whole database, which every process reports alike. */
async function readShared({ db, config, metrics: registry, models }: Services): Promise<Family[]> {
  const { metrics } = await readStats(db, { from: Date.now() - HOUR_MS }, { groups: 1, timeZone: 'UTC' }, registry);
  const rules = await readActiveRules(db, { rules: config.rules, metrics: registry, models });
  const { traces, spans, backlog } = await readStatus(db, pausedNamesOf(rules));
  const usages = await readUsage(
    db,
    rules.map(({ name }) => name),
  );
  const perScore = (name: string, help: string, of: (stats: (typeof metrics)[number]) => Sample[1]): Family => ({
    name: `score_${name}`,
    help: `${help}, over the traces of the last hour`,
    samples: metrics.map((stats) => [{ metric: stats.metric, version: stats.version }, of(stats)]),
  });
  const perRule = (name: string, help: string, of: (rule: (typeof rules)[number]) => Sample[1]): Family => ({
    name: `rule_${name}`,
    help,
    samples: rules.map((rule) => [{ rule: rule.name }, of(rule)]),
  });
  return [
    single('traces', 'Settled traces', traces),
    single('spans', 'Their distinct spans', spans),
    single('backlog', 'Work still to do', backlog),
    single('open_incidents', 'Alerts that are firing', await countOpenIncidents(db)),
    perScore('mean', 'The weighted mean', ({ mean }) => mean),
    perScore('low', 'The low end of its 95% interval', ({ low }) => low),
    perScore('high', 'The high end of its 95% interval', ({ high }) => high),
    perScore('pass_rate', 'The weighted pass rate', ({ passRate }) => passRate?.mean),
    perScore('values', 'Scores with a value', ({ count }) => count),
    perScore('failures', 'Scores that failed', ({ failed }) => failed),
    perRule('paused', 'Whether the rule is paused', ({ paused }) => Number(paused !== null)),
    perRule('calls_today', 'Its calls to models since midnight UTC', ({ name }) => usages.get(name)?.calls),
    perRule('usd_today', 'What they cost', ({ name }) => usages.get(name)?.usd),
  ];
}

function single(name: string, help: string, value: number): Family {
  return { name, help, samples: [[{}, value]] };
}

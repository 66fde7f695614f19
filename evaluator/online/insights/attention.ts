import type { Attention } from '../../../model/api/insights.ts';
import { type Filter, inStatistics, toDate } from '../../../model/filter.ts';
import type { Sql } from '../../../store/schema.ts';
import { countToolFailures, findMostFailing } from '../../../store/statistics/problems.ts';
import { TRAFFIC } from '../../../store/statistics/rollups.ts';
import { readSums } from '../../../store/statistics/sums.ts';
import { getTraces } from '../../../store/traces/trace-reads.ts';
import type { MetricRegistry } from '../../metrics/registry.ts';
import { estimateShare } from '../../stats/interval.ts';
import { busiest } from '../read-stats.ts';
import {
  describeFault,
  readHistory,
  type Watch,
  type Watched,
  watchPeers,
  watchPeriods,
  watchVersions,
} from './problems.ts';
import { readSeriesSums, type SeriesSums } from './series.ts';

const MAX_PROBLEMS = 6;
/** Flows, and models. Alerts watch them all, but nobody waits for those. */
const MAX_WATCHED = 200;
const DAY_MS = 86_400_000;

export async function readAttention(db: Sql, registry: MetricRegistry, given: Filter): Promise<Attention> {
  const now = given.to === undefined ? Date.now() : toDate(given.to).getTime();
  const from = given.from === undefined ? now - 7 * DAY_MS : toDate(given.from).getTime();
  const filter = inStatistics({ ...given, from });
  // Whole days are quicker to read, and will do for a ranking.
  const days = { ...filter, from: from - (from % DAY_MS) };
  const traffic = await readSums(db, TRAFFIC, { filter: days, keys: [], groupBy: ['flow', 'model'] });
  const byModel = traffic.map(({ group, traces }) => ({ group: group.slice(1), traces }));
  const watch: Watch = { db, registry, filter, by: ['flow'], among: busiest(traffic, 'flow', MAX_WATCHED), now };
  const busiestModels = busiest(byModel, 'model', MAX_WATCHED);
  const [tools, worstIds, history, [flows, models]] = await Promise.all([
    countToolFailures(db, filter),
    findMostFailing(db, filter, 5),
    readHistory(watch, { byVersion: true }),
    readPeers(watch, from, busiestModels),
  ]);
  const watched = [
    await watchVersions(watch, history),
    watchPeriods(watch, history, () => from),
    watchPeers(flows, 'flow', registry),
    watchPeers(models, 'model', registry),
  ];

  // One cause shows in several ways, and the first is the most useful: a release, then a time, then a bare difference.
  const faults = new Map<string, Required<Watched>>();
  for (const { series, exposure, fault } of watched.flatMap((list) => list.sort((a, b) => gapOf(b) - gapOf(a)))) {
    const key = JSON.stringify([series.metric, series.slice.flow, series.slice.model]);
    const explained =
      fault &&
      'model' in series.slice &&
      [...faults.values()].some((known) => known.series.metric === series.metric && known.fault.kind !== 'peers');
    if (fault && !explained && !faults.has(key)) faults.set(key, { series, exposure, fault });
  }
  const gravest = [...faults.values()].slice(0, MAX_PROBLEMS);
  const worst = await getTraces(db, worstIds);
  return {
    problems: await Promise.all(gravest.map(({ series, fault }) => describeFault(watch, series, fault))),
    busiestOnly: watch.among || busiestModels ? MAX_WATCHED : null,
    failingTools: tools.map((tool) => ({ ...tool, failureRate: estimateShare(tool.failed, tool.traces) })),
    worstTraces: worst.map(({ summary }) => summary),
  };
}

/** The sums by flow and those by model. One read gives both, unless some flows or models are left out. */
function readPeers(
  { db, filter, among: flows }: Watch,
  from: number,
  models: Watch['among'],
): Promise<[SeriesSums, SeriesSums]> {
  const read = (by: Watch['by'], among?: Watch['among']): Promise<SeriesSums> =>
    readSeriesSums(db, { filter, by, among, periodStarts: [from] });
  if (flows || models) return Promise.all([read(['flow'], flows), read(['model'], models)]);
  return read(['flow', 'model']).then((both) => [both, both]);
}

function gapOf({ fault }: Watched): number {
  return fault ? fault.level - fault.after.wx / fault.after.w : 0;
}

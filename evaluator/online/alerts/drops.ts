import { EXTERNAL_VERSION } from '../../../model/score.ts';
import { versionOf } from '../../metrics/score-case.ts';
import { hasRecovered } from '../../stats/drop.ts';
import { lookBack } from '../../stats/periods.ts';
import { describeFault, readHistory, type Watch, watchPeriods, watchVersions } from '../insights/problems.ts';
import type { Series } from '../insights/series.ts';
import { metricBehind } from '../read-stats.ts';
import { type Check, type Reading, sliceKeyOf } from './reading.ts';

export async function readDrops({ db, registry, models, alert, latest, now }: Check): Promise<Map<string, Reading>> {
  const watch: Watch = {
    db,
    registry,
    filter: alert.filter,
    by: alert.by ? [alert.by] : [],
    metric: alert.metric,
    now,
  };
  // A fall that was reported and has healed is not found again.
  const resolvedMsOf = (series: Series): number => latest.get(sliceKeyOf(series))?.incident.resolvedMs ?? 0;
  const byVersion = alert.drop === 'version';
  const history = await readHistory(watch, { byVersion });
  const watched = await (byVersion ? watchVersions : watchPeriods)(watch, history, resolvedMsOf);
  // An older version of a metric gets no more scores, so it could never be seen to recover.
  const metric = metricBehind(registry, alert.metric);
  const current = watched.filter(
    ({ series: { version } }) => !metric || version === EXTERNAL_VERSION || version === versionOf(metric, models),
  );
  const periodEnds = [...lookBack(now).slice(1), Infinity];
  const readings = current.map(({ series, exposure, fault }): [string, Reading] => {
    const key = sliceKeyOf(series);
    const { incident, level = null } = latest.get(key) ?? {};
    const sinceFiring = series.periods.filter((_, i) => (periodEnds[i] as number) > (incident?.firedMs ?? 0));
    // An incident has no level if its alert was a threshold when it fired.
    const healthy = level === null || hasRecovered(sinceFiring, level, exposure);
    return [
      key,
      { healthy, fault: fault && { level: fault.level, describe: () => describeFault(watch, series, fault) } },
    ];
  });
  return new Map(readings);
}

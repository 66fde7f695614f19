import { hasRecovered } from '../../stats/drop.ts';
import { lookBack } from '../../stats/periods.ts';
import { describeFault, type Watch, watchPeriods, watchVersions } from '../insights/problems.ts';
import type { Series } from '../insights/series.ts';
import { type Check, type Reading, sliceKeyOf } from './reading.ts';

export async function readDrops({ db, registry, alert, latest, now }: Check): Promise<Map<string, Reading>> {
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
  const watched = await (alert.drop === 'version' ? watchVersions(watch) : watchPeriods(watch, resolvedMsOf));
  const periodEnds = [...lookBack(now).slice(1), Infinity];
  const readings = watched.map(({ series, exposure, fault }): [string, Reading] => {
    const key = sliceKeyOf(series);
    const { incident, level = null } = latest.get(key) ?? {};
    const sinceFiring = series.periods.filter((_, i) => (periodEnds[i] as number) > (incident?.firedMs ?? 0));
    const healthy = level !== null && hasRecovered(sinceFiring, level, exposure);
    const isNews = fault && (alert.drop === 'period' || !healthy);
    return [
      key,
      {
        healthy,
        fault: isNews ? { level: fault.level, describe: () => describeFault(watch, series, fault) } : undefined,
      },
    ];
  });
  return new Map(readings);
}

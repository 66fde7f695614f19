import { readAttention } from '../../evaluator/online/insights/attention.ts';
import type { INSIGHT_ROUTES } from '../../model/api/insights.ts';
import { toDate } from '../../model/filter.ts';
import { readReleases } from '../../store/statistics/releases.ts';
import type { Services } from '../services.ts';
import type { Handlers } from './mount.ts';

export function insightHandlers({ db, metrics }: Services): Handlers<typeof INSIGHT_ROUTES> {
  return {
    getAttention: ({ filter }) => readAttention(db, metrics, filter),
    listReleases: async ({ filter }) => {
      const [from, to] = [
        toDate(filter.from ?? 0).getTime(),
        filter.to === undefined ? Infinity : toDate(filter.to).getTime(),
      ];
      return { releases: (await readReleases(db, filter)).filter(({ firstMs }) => firstMs >= from && firstMs < to) };
    },
  };
}

import { readStats } from '../../evaluator/online/read-stats.ts';
import type { STATS_ROUTES } from '../../model/api/stats.ts';
import type { Services } from '../services.ts';
import type { Handlers } from './mount.ts';

export function statsHandlers({ db, metrics }: Services): Handlers<typeof STATS_ROUTES> {
  return { getStats: ({ filter, query }) => readStats(db, filter, query, metrics) };
}

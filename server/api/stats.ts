import { readStats } from '../../evaluator/online/read-stats.ts';
import type { STATS_ROUTES } from '../../model/api/stats.ts';
import type { Services } from '../services.ts';
import type { Handlers } from './mount.ts';

export function statsHandlers({ db, metrics }: Services): Handlers<typeof STATS_ROUTES> {
  const ranges = new Map(metrics.list().map(({ name, range }) => [name, range]));
  return { getStats: ({ filter, query }) => readStats(db, filter, query, (metric) => ranges.get(metric)) };
}

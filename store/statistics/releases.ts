import { sql } from 'kysely';
import type { Release } from '../../model/api/insights.ts';
import type { Filter } from '../../model/filter.ts';
import type { Sql } from '../schema.ts';
import { matchesFilter } from '../traces/filter-sql.ts';
import { UNBINNED_DAY } from './rollups.ts';

const MAX_RELEASES = 100;

/** The latest versions of each service, by when their first production trace started, oldest first. */
export async function readReleases(db: Sql, { service, environment }: Filter): Promise<Release[]> {
  const those = sql`version is not null and traces > 0 and ${matchesFilter({ service, environment })}`;
  const { rows } = await sql<Omit<Release, 'firstMs'> & { first: Date }>`
    select service, version, min(first_at) as first from (
      select service, version, first_at from traffic_rollups where grain = ${UNBINNED_DAY} and ${those}
      union all
      select service, version, first_at from traffic_deltas where ${those}
    ) seen group by service, version order by first desc, version desc limit ${MAX_RELEASES}`.execute(db);
  return rows.map(({ first, ...release }) => ({ ...release, firstMs: first.getTime() })).reverse();
}

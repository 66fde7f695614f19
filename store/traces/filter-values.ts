import { sql } from 'kysely';
import type { FilterValues } from '../../model/api/filter-values.ts';
import type { Sql } from '../schema.ts';
import { DIMENSIONS, UNBINNED_DAY } from '../statistics/rollups.ts';

type Key = Exclude<keyof FilterValues, 'firstMs'>;

/** Reads only the daily rollups and the latest traces, so its cost does not grow with the number of traces. */
export async function readFilterValues(db: Sql): Promise<FilterValues> {
  const dimensions = sql.raw(DIMENSIONS.join());
  const { rows } = await sql<{ key: Key; value: string }>`
    with slices as (
      select ${dimensions}, sum(traces) as uses from (
        select ${dimensions}, traces from traffic_rollups where grain = ${UNBINNED_DAY}
        union all select ${dimensions}, traces from traffic_deltas
      ) both_tables group by ${dimensions}
    ), latest as (
      select label, tools, metadata, score_metrics from traces order by started_at desc limit 2000
    ), used as (
      ${sql.raw(DIMENSIONS.map((name) => `select '${name}' as key, ${name} as value, uses from slices`).join(' union all '))}
      union all select 'label', label, 1 from latest
      union all select 'tool', unnest(tools), 1 from latest
      union all select 'metadataKeys', jsonb_object_keys(metadata), 1 from latest
      union all select 'metrics', unnest(score_metrics), 1 from latest
    )
    select key, value from (
      select key, value, row_number() over (partition by key order by sum(uses) desc, value) as place
      from used where value is not null group by key, value having sum(uses) > 0
    ) ranked where place <= 200 order by place`.execute(db);
  const oldest = await db.selectFrom('traces').select('started_at').orderBy('started_at').limit(1).executeTakeFirst();
  const valuesOf = (key: Key): string[] => rows.filter((row) => row.key === key).map((row) => row.value);
  const keys = [...DIMENSIONS, 'label', 'tool', 'metadataKeys', 'metrics'] as const;
  const values = Object.fromEntries(keys.map((key) => [key, valuesOf(key)])) as Record<Key, string[]>;
  return { firstMs: oldest?.started_at.getTime() ?? null, ...values };
}

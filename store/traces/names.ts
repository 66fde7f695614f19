import { sql } from 'kysely';
import type { Sql } from '../schema.ts';

// The flows, models, services, versions and environments that are in use. Each is a series in the rollups.

/** Notes that the names are in use, as far as their dimension has room for new ones. Gives those that it noted. */
export async function admitNames(db: Sql, dimension: string, names: string[], limit: number): Promise<string[]> {
  // Evaluators that do this at the same moment may pass the limit by a batch. A fixed order keeps them from deadlocking.
  const { rows } = await sql<{ name: string }>`
    with asked as (
      select name, exists (select from names where dimension = ${dimension} and name = given.name) as known
      from unnest(${names}::text[]) given(name)
    )
    insert into names (dimension, name)
    select ${dimension}, name from (select *, row_number() over (partition by known) as place from asked) placed
    where known or place <= ${limit} - (select count(*) from names where dimension = ${dimension})
    order by name
    on conflict (dimension, name) do update set seen_at = now()
    returning name`.execute(db);
  return rows.map(({ name }) => name);
}

/** Makes room again after an app that sent too many names has been mended. */
export async function forgetUnusedNames(db: Sql): Promise<void> {
  await sql`delete from names where seen_at < now() - interval '7 days'`.execute(db);
}

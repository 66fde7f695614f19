import { type Kysely, sql } from 'kysely';

const DIMENSIONS = 'service, version, environment, flow, model';
const SERIES = `left(encode(sha256(convert_to(row(${DIMENSIONS}, null::int2)::text, 'UTF8')), 'hex'), 32)::uuid`;
const SUMS = ['traces', 'errors', 'duration_ms', 'input_tokens', 'output_tokens', 'priced', 'cost_usd'];

export async function up(db: Kysely<unknown>): Promise<void> {
  await sql
    .raw(`
      insert into traffic_rollups (grain, bucket, series, first_at, ${DIMENSIONS}, ${SUMS})
      select 'day unbinned', bucket, ${SERIES}, min(first_at), ${DIMENSIONS}, ${SUMS.map((sum) => `sum(${sum})`)}
      from traffic_rollups where grain = 'day' group by bucket, ${DIMENSIONS}`)
    .execute(db);
}

import { type RawBuilder, sql } from 'kysely';
import type { Alert, Incident, Problem } from '../../model/alert.ts';
import type { Sql } from '../schema.ts';

export type AlertWithSource = Alert & { source: 'api' | 'config' };

/** `level` is where the slice's values, scaled from 0 to 1, must return to. */
export type StoredIncident = { incident: Incident; sliceKey: string; level: number | null };

/** The config's alerts and the stored ones, by name. Where both have a name, the config's counts. */
export async function readAlerts(db: Sql, configured: Alert[]): Promise<AlertWithSource[]> {
  const { rows } = await sql<{ definition: Alert }>`select definition from alerts`.execute(db);
  const alerts = new Map<string, AlertWithSource>();
  for (const { definition } of rows) alerts.set(definition.name, { ...definition, source: 'api' });
  for (const alert of configured) alerts.set(alert.name, { ...alert, source: 'config' });
  return [...alerts.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
}

/** Gives false if there is one of that name already. */
export async function insertAlert(db: Sql, alert: Alert): Promise<boolean> {
  const { rows } = await sql`
    insert into alerts values (${alert.name}, ${JSON.stringify(alert)}) on conflict do nothing returning name`.execute(
    db,
  );
  return rows.length > 0;
}

export async function replaceAlert(db: Sql, alert: Alert): Promise<void> {
  await sql`update alerts set definition = ${JSON.stringify(alert)} where name = ${alert.name}`.execute(db);
}

export async function deleteAlert(db: Sql, name: string): Promise<void> {
  await sql`
    with gone as (delete from alerts where name = ${name})
    update incidents set resolved_at = now() where alert = ${name} and resolved_at is null`.execute(db);
}

/** Ends the incidents of alerts that have left the config. */
export async function resolveOrphans(db: Sql, configured: Alert[]): Promise<void> {
  await sql`
    update incidents set resolved_at = now()
    where resolved_at is null and alert <> all(${configured.map(({ name }) => name)}::text[]) and
      alert not in (select name from alerts)`.execute(db);
}

/** Gives undefined if the slice has an open incident already, as when another process was first. */
export async function openIncident(
  trx: Sql,
  alert: string,
  sliceKey: string,
  problem: Problem,
  level: number | null,
): Promise<Incident | undefined> {
  const [opened] = await incidents(
    trx,
    sql`insert into incidents (alert, slice_key, problem, level) values (${alert}, ${sliceKey}, ${JSON.stringify(problem)}, ${level})
      on conflict do nothing returning *`,
  );
  return opened?.incident;
}

/** Gives undefined if it was resolved already. */
export async function resolveIncident(trx: Sql, id: string): Promise<Incident | undefined> {
  const [resolved] = await incidents(
    trx,
    sql`update incidents set resolved_at = now() where id = ${id} and resolved_at is null returning *`,
  );
  return resolved?.incident;
}

/** The latest incident of each of an alert's slices. */
export function readLatestIncidents(db: Sql, alert: string): Promise<StoredIncident[]> {
  return incidents(
    db,
    sql`select distinct on (slice_key) * from incidents where alert = ${alert} order by slice_key, fired_at desc`,
  );
}

/** Open incidents first, then the latest. */
export async function listIncidents(db: Sql, limit: number): Promise<Incident[]> {
  const found = await incidents(
    db,
    sql`select * from incidents order by resolved_at is not null, fired_at desc limit ${limit}`,
  );
  return found.map(({ incident }) => incident);
}

export async function countOpenIncidents(db: Sql): Promise<number> {
  const { rows } = await sql<{ count: number }>`select count(*) from incidents where resolved_at is null`.execute(db);
  return rows[0]?.count ?? 0;
}

async function incidents(db: Sql, query: RawBuilder<unknown>): Promise<StoredIncident[]> {
  type Row = {
    id: string;
    alert: string;
    slice_key: string;
    problem: Problem;
    level: number | null;
    fired_at: Date;
    resolved_at: Date | null;
  };
  const { rows } = await (query as RawBuilder<Row>).execute(db);
  return rows.map(({ id, alert, problem, fired_at, resolved_at, slice_key: sliceKey, level }) => ({
    incident: { id, alert, ...problem, firedMs: fired_at.getTime(), resolvedMs: resolved_at?.getTime() ?? null },
    sliceKey,
    level,
  }));
}

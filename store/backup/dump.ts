import { PassThrough } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { sql } from 'kysely';
import { UserError } from '../../model/errors.ts';
import { listTables, type Table } from '../connection/catalog.ts';
import { hasCitus } from '../connection/citus.ts';
import { connect } from '../connection/connect.ts';
import type { Database, Engine } from '../connection/database.ts';
import { appliedMigrations } from '../connection/migrate.ts';
import { openSnapshot } from '../embedded/snapshot.ts';
import { listPartitions } from '../queue/partitions.ts';
import type { Sql } from '../schema.ts';
import { type Backup, encodeBackup } from './file.ts';

const CHUNK_BYTES = 2 * 2 ** 20;
const ESCAPES: Record<string, string> = { '\\': '\\\\', '\n': '\\n', '\r': '\\r', '\t': '\\t' };

/** A backup file of the database as it is at one moment, made as fast as it is read. `folder` holds an embedded one. */
export async function* dumpDatabase(database: Database, folder: string): AsyncIterable<Buffer> {
  if (await hasCitus(database.sql)) {
    throw new UserError('Citus cannot show all its nodes at one moment. Back up each with the tools of Postgres.');
  }
  const snapshot = database.embedded ? await openSnapshot(database.sql, folder) : undefined;
  try {
    yield* dumpAt(snapshot ?? database);
  } finally {
    await snapshot?.close();
  }
}

async function* dumpAt(engine: Engine): AsyncIterable<Buffer> {
  const db = connect(engine.address(), { size: 1 });
  const file = new PassThrough();
  const written = db
    .transaction()
    .setIsolationLevel('repeatable read')
    .execute(async (trx) => {
      // A download that has stalled must not hold up vacuum and retention for ever.
      if (!engine.embedded) await sql`set local idle_in_transaction_session_timeout = '10min'`.execute(trx);
      await pipeline(encodeBackup(await readBackup(trx)), file);
    })
    .catch((error) => file.destroy(error));
  try {
    yield* file;
  } finally {
    await written;
    await db.destroy();
  }
}

async function readBackup(trx: Sql): Promise<Backup> {
  // The lock comes before the snapshot, so that retention cannot drop a day that the snapshot needs.
  await sql`lock table fragments in access share mode;
    set local datestyle = 'ISO'; set local extra_float_digits = 1; set local synchronize_seqscans = off`.execute(trx);
  const tables = await listTables(trx);
  return {
    manifest: {
      migrations: await appliedMigrations(trx),
      partitions: await listPartitions(trx),
      tables: tables.map(({ name, columns }) => ({ name, columns })),
    },
    rowsOf: (name) => readRows(trx, tables.find((table) => table.name === name) as Table),
  };
}

/** One cursor runs ahead and tells the rows' sizes, so that a chunk stays small however large they are. */
async function* readRows(trx: Sql, { name, columns, types }: Table): AsyncIterable<Buffer> {
  const sizes = columns.map((column, i) =>
    /^(bytea|text)$/.test(types[i] ?? '')
      ? sql`octet_length(${sql.id(column)})`
      : sql`4 * pg_column_size(${sql.id(column)})`,
  );
  const size = sql.join(
    sizes.map((part) => sql`coalesce(${part}, 0)`),
    sql` + `,
  );
  const texts = columns.map((column, i) => sql`${sql.id(column)}::text as ${sql.id(`c${i}`)}`);
  await sql`
    declare sizes no scroll cursor for select ${size} as size from ${sql.id(name)};
    declare texts no scroll cursor for select ${sql.join(texts)} from ${sql.id(name)}`.execute(trx);
  const fetch = async <Row>(count: number, cursor: string): Promise<Row[]> =>
    (await sql<Row>`fetch ${sql.lit(count)} from ${sql.id(cursor)}`.execute(trx)).rows;

  for (let ahead: { size: number }[] = []; ; ) {
    if (ahead.length === 0) ahead = await fetch(5000, 'sizes');
    if (ahead.length === 0) break;
    let [count, bytes] = [0, 0];
    while (count < ahead.length && bytes < CHUNK_BYTES) bytes += ahead[count++]?.size ?? 0;
    ahead = ahead.slice(count);
    const rows = await fetch<Record<string, string | null>>(count, 'texts');
    yield Buffer.from(rows.map((row) => `${Object.values(row).map(asField).join('\t')}\n`).join(''));
  }
  await sql`close all`.execute(trx);
}

function asField(text: string | null): string {
  return text === null ? '\\N' : text.replace(/[\\\n\r\t]/g, (character) => ESCAPES[character] as string);
}

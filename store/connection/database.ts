import { UserError } from '../../model/errors.ts';
import { messageOf } from '../../model/text.ts';
import { startEmbedded } from '../embedded/start.ts';
import { releaseRunsAndDatasets } from '../experiments/run-leases.ts';
import { releaseAllLanes } from '../queue/lanes.ts';
import { ensurePartitions } from '../queue/partitions.ts';
import type { Sql } from '../schema.ts';
import { type Address, connect, type PoolOptions } from './connect.ts';
import { migrate } from './migrate.ts';

/** A Postgres server, or a folder for the embedded database. */
export type DatabaseLocation = { url: string } | { folder: string };

export type Engine = {
  embedded: boolean;
  /** An address for `connect`, which may be handed to another thread. */
  address(): Address;
  /** Throws if the embedded database's disk is too full to take more traces. */
  checkRoom(): void;
  /** Tells other processes that want the embedded database's folder how to reach this one. */
  announce(message: string): void;
  close(): Promise<void>;
};

export type Database = Engine & {
  sql: Sql;
  /** Connections that other work cannot use up. They close with the database. */
  pool(options: PoolOptions): Sql;
};

/** Opens the database and brings its schema up to date. */
export async function openDatabase(location: DatabaseLocation): Promise<Database> {
  const engine = 'url' in location ? postgresAt(location.url) : await startEmbedded(location.folder);
  const pools: Sql[] = [];
  const pool = (options: PoolOptions): Sql => {
    const opened = connect(engine.address(), options);
    pools.push(opened);
    return opened;
  };
  const close = async (): Promise<void> => {
    await Promise.all(pools.map((opened) => opened.destroy()));
    await engine.close();
  };
  const sql = pool({ size: 10 });
  try {
    await migrate(sql);
    await ensurePartitions(sql);
    // The folder's lock shows that whoever held a lease is dead.
    if (engine.embedded) await Promise.all([releaseAllLanes(sql), releaseRunsAndDatasets(sql)]);
  } catch (error) {
    await close();
    throw error instanceof UserError ? error : new UserError(`cannot open the database: ${messageOf(error)}`);
  }
  return { ...engine, sql, pool, close };
}

export function postgresAt(url: string): Engine {
  if (!/^postgres(ql)?:\/\//.test(url)) throw new UserError('the database URL must start with postgres://');
  // Read as it stands, such a URL has a piece of the password for its host or database, which errors then quote.
  if (/^\w+:\/\/[^/?#]*[/?#].*@/.test(url.replace(/[?&]\w+=[^&]*/g, ''))) {
    throw new UserError("the database URL's password must have / ? # and @ written as %2F %3F %23 and %40");
  }
  return { embedded: false, address: () => ({ url }), checkRoom: () => {}, announce: () => {}, close: async () => {} };
}

import type { MessagePort } from 'node:worker_threads';
import { Kysely, PostgresDialect, type PostgresPool, type PostgresPoolClient } from 'kysely';
import pg from 'pg';
import { messageOf } from '../../model/text.ts';
import { PortSocket } from '../embedded/port-socket.ts';
import type { Sql } from '../schema.ts';
import { CopyRequest } from './copy.ts';

/** Where the database is. Both kinds speak Postgres's protocol, so one driver serves them. */
export type Address = { url: string } | { port: MessagePort };

export type PoolOptions = {
  size: number;
  /** On the embedded database, which runs one transaction at a time, these go before the others. */
  urgent?: boolean;
  /** A statement with no answer by then fails, and its connection is dropped. */
  timeoutMs?: number;
};

export function connect(address: Address, { size, urgent = false, timeoutMs }: PoolOptions): Sql {
  const place: pg.PoolConfig =
    'url' in address
      ? {
          connectionString: address.url,
          connectionTimeoutMillis: 4000,
          keepAlive: true,
          keepAliveInitialDelayMillis: 10_000,
          query_timeout: timeoutMs,
        }
      : { user: 'postgres', ssl: false, idleTimeoutMillis: 0, stream: () => new PortSocket(address.port, urgent) };
  const pool = new pg.Pool({ ...place, max: size, types: { getTypeParser }, application_name: 'tracegrade' });
  // A lost connection also fails the query that is using it, and that is where it is reported.
  pool.on('error', () => {}).on('connect', (client) => client.on('error', () => {}));
  const begin = 'url' in address ? guardedBegin(timeoutMs) : 'begin';
  const kyselyPool: PostgresPool = {
    connect: () =>
      pool.connect().then(
        (client) => forKysely(client, begin),
        (error) => Promise.reject(lost(error)),
      ),
    end: () => pool.end(),
  };
  return new Kysely({ dialect: new PostgresDialect({ pool: kyselyPool }) });
}

/** A transaction whose client has vanished would keep its locks, and so hold up a lane, for hours. */
function guardedBegin(timeoutMs = 0): string {
  return `begin; set local idle_in_transaction_session_timeout = ${timeoutMs};
    set local tcp_keepalives_idle = 10; set local tcp_keepalives_interval = 2; set local tcp_keepalives_count = 5`;
}

/** The five-character SQLSTATE, if the database itself refused the statement. */
export function sqlState(error: unknown): string | undefined {
  return error instanceof pg.DatabaseError ? error.code : undefined;
}

/** Whether a value was refused, by the database or in encoding it, so that trying again cannot help. */
export function isDataError(error: unknown): error is Error {
  // Citus passes on the words with which a worker refused a `COPY`, but not their code.
  const relayed = error instanceof pg.DatabaseError && error.routine === 'ReportCopyError' && error.code === 'XX000';
  return relayed || error instanceof RangeError || /^(22|54)/.test(sqlState(error) ?? '');
}

/** Whether the database could not be reached, or is starting, stopping or out of resources. */
export function isUnavailable(error: unknown): boolean {
  return error instanceof ConnectionLost || /^(08|25P03|53|57P)/.test(sqlState(error) ?? '');
}

class ConnectionLost extends Error {}

function lost(error: unknown): Error {
  return sqlState(error) ? (error as Error) : new ConnectionLost(messageOf(error), { cause: error });
}

/** Lets `COPY` pass through Kysely, and keeps a broken connection from going back to the pool. */
function forKysely(client: pg.PoolClient, begin: string): PostgresPoolClient {
  let broken: Error | undefined;
  // A failed COPY leaves its transaction open, and PgBouncer waiting for an answer to the rest of its data.
  let spent = false;
  const copy = (request: CopyRequest): Promise<unknown> =>
    new Promise((resolve, reject) => {
      request.callback = (error) => {
        spent ||= Boolean(error);
        return error ? reject(error) : resolve({ rows: [] });
      };
      client.query(request);
    });
  const query = async (text: string, values: unknown[]): Promise<unknown> => {
    if (broken) throw broken;
    try {
      return await (values[0] instanceof CopyRequest
        ? copy(values[0])
        : client.query(text === 'begin' ? begin : text, values));
    } catch (error) {
      if (isUnavailable(lost(error))) broken = lost(error);
      throw broken ?? error;
    }
  };
  return { query, release: () => client.release(broken ?? spent) } as PostgresPoolClient;
}

const hexOf = (uuid: string): string => uuid.replaceAll('-', '');
const UUID_ARRAY = 2951;
const PARSERS: Record<number, (text: string) => unknown> = {
  [pg.types.builtins.INT8]: Number,
  [pg.types.builtins.NUMERIC]: Number,
  [pg.types.builtins.UUID]: hexOf,
  [UUID_ARRAY]: (text) => (text === '{}' ? [] : hexOf(text.slice(1, -1)).split(',')),
};

const getTypeParser = ((oid: number) => PARSERS[oid] ?? pg.types.getTypeParser(oid)) as typeof pg.types.getTypeParser;

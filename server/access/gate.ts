import type { IncomingHttpHeaders } from 'node:http';
import { parse as parseCookies } from 'hono/utils/cookie';
import { GRANTS, type KeyRole } from '../../model/api/route.ts';
import { UserError } from '../../model/errors.ts';
import type { Database } from '../../store/connection/database.ts';
import { findSignIn, readKeys } from '../../store/keys.ts';
import type { Sql } from '../../store/schema.ts';
import { KeyCache, type KeySet } from './key-cache.ts';
import { checkLocal, checkSameOrigin, isLoopback } from './origins.ts';
import { hashOf, newKey } from './secrets.ts';
import { isTicket, type Key, readTicket } from './tickets.ts';

export const SIGN_IN_COOKIE = 'tracegrade_sign_in';

export type Visit = {
  headers: IncomingHttpHeaders;
  /** From a sender that can set nothing but the address. */
  keyInPath?: string;
};

/** Decides who may do what, for HTTP and gRPC alike. */
export class Gate {
  /** An admin key for whoever started this process. It is in no database, and ends with the process. */
  readonly owner: Key & { secret: string };
  readonly keys: KeyCache;
  readonly #db: Sql;
  readonly #onLoopback: boolean;

  constructor(database: Database, host: string) {
    const { key, stored } = newKey('owner', 'admin');
    this.owner = { ...stored, id: 'owner', secret: key };
    const db = database.pool({ size: 1, urgent: true, timeoutMs: 8000 });
    this.keys = new KeyCache(() => readKeys(db));
    this.#db = database.sql;
    this.#onLoopback = isLoopback(host);
  }

  /**
   * Gives the key behind a visit, or undefined if the server needs none: it is on loopback and has never had one.
   * Refuses with a `UserError` of 401 or 403. If the database cannot say, its own error comes through instead.
   */
  async admit({ headers, keyInPath }: Visit, role: KeyRole): Promise<Key | undefined> {
    const presented = keyInPath ?? keyInHeaders(headers, role);
    const keys = await this.keys.recent();
    if (this.#onLoopback && !keys.everHadKeys) return void checkLocal(headers);

    const key = presented ? await this.#identify(presented, keys) : await this.#signedIn(headers);
    if (!GRANTS[key.role].includes(role)) {
      throw new UserError(`this needs the role ${role}, and the key "${key.name}" has the role ${key.role}`, 403);
    }
    if (keyInPath && key.role !== 'ingest') {
      throw new UserError('only an ingest key may be part of an address, since addresses end up in logs', 403);
    }
    return key;
  }

  async #identify(presented: string, keys: KeySet): Promise<Key> {
    const hash = hashOf(presented);
    if (hash === this.owner.hash) return this.owner;
    const among = ({ byHash }: KeySet): Key | undefined =>
      isTicket(presented) ? readTicket(presented, [this.owner, ...byHash.values()]) : byHash.get(hash);
    // Another process may have made it a moment ago, and a sender that is told 401 throws its batch away.
    return among(keys) ?? among(await this.keys.latest()) ?? unauthenticated('the key is unknown, revoked or expired');
  }

  async #signedIn(headers: IncomingHttpHeaders): Promise<Key> {
    const token = parseCookies(headers.cookie ?? '', SIGN_IN_COOKIE)[SIGN_IN_COOKIE];
    if (!token) return unauthenticated('this server needs a key: send the header `Authorization: Bearer <key>`');
    checkSameOrigin(headers);
    return (await findSignIn(this.#db, hashOf(token))) ?? unauthenticated('the sign-in has ended; sign in again');
  }
}

export function bearerKey({ authorization = '' }: IncomingHttpHeaders): string | undefined {
  return /^bearer +(\S+)$/i.exec(authorization)?.[1];
}

/** Langfuse's SDKs send their secret key as a password, and LangSmith's have a header of their own. */
function keyInHeaders(headers: IncomingHttpHeaders, role: KeyRole): string | undefined {
  const bearer = bearerKey(headers);
  // Elsewhere a password is more likely meant for a proxy in front of the dashboard.
  if (bearer || role !== 'ingest') return bearer;
  const basic = /^basic +(\S+)$/i.exec(headers.authorization ?? '')?.[1];
  return basic ? Buffer.from(basic, 'base64').toString().split(':')[1] : headers['x-api-key']?.toString();
}

function unauthenticated(reason: string): never {
  throw new UserError(reason, 401);
}

import type { Context } from 'hono';
import { deleteCookie, getCookie, setCookie } from 'hono/cookie';
import type { ACCESS_ROUTES, Caller, KeyInfo } from '../../model/api/access.ts';
import { UserError } from '../../model/errors.ts';
import { deleteSignIn, insertKey, insertSignIn, type KeyRow, readKeys, revokeKey } from '../../store/keys.ts';
import { bearerKey, SIGN_IN_COOKIE } from '../access/gate.ts';
import { hashOf, newKey, newSecret } from '../access/secrets.ts';
import { ticketFor } from '../access/tickets.ts';
import type { Services } from '../services.ts';
import type { Handlers } from './mount.ts';

const SIGN_IN_SECONDS = 14 * 24 * 3600;
const TICKET_MS = 7 * 24 * 3_600_000;

export function accessHandlers({ db, gate }: Services): Handlers<typeof ACCESS_ROUTES> {
  const forgetSignIn = async (c: Context): Promise<void> => {
    const token = getCookie(c, SIGN_IN_COOKIE);
    if (token) await deleteSignIn(db, hashOf(token));
  };
  return {
    async createKey({ body: { name, role } }) {
      const { key, stored } = newKey(name, role);
      const row = await insertKey(db, stored);
      if (!row) throw new UserError(`there is already a key named "${name}"; revoke it or choose another name`, 409);
      // The key exists by now, so a failure must not keep it from its owner. The cache is soon renewed anyway.
      await gate.keys.latest().catch(() => {});
      return { ...describeKey(row), key };
    },
    listKeys: async () => ({ keys: (await readKeys(db)).map(describeKey) }),
    async revokeKey({ params: { name } }) {
      const row = await revokeKey(db, name);
      if (!row) throw new UserError(`no key in use is named "${name}"`, 404);
      await gate.keys.latest();
      return describeKey(row);
    },
    createTicket(_, c) {
      const key = c.get('key');
      return { key: key && ticketFor(key, TICKET_MS) };
    },
    async signIn(_, c) {
      const key = c.get('key');
      if (!key) return callerOf(c);
      // Or a stolen cookie could renew itself for ever.
      if (!bearerKey(c.req.header()) || key === gate.owner) throw new UserError('signing in takes a named key', 401);
      const token = newSecret();
      await forgetSignIn(c);
      await insertSignIn(db, hashOf(token), key.id, SIGN_IN_SECONDS);
      // Behind a proxy, only the page's origin shows that the browser uses TLS.
      const secure = [c.req.url, c.req.header('origin')].some((url) => url?.startsWith('https:'));
      setCookie(c, SIGN_IN_COOKIE, token, { httpOnly: true, sameSite: 'Strict', secure, maxAge: SIGN_IN_SECONDS });
      return callerOf(c);
    },
    whoAmI: (_, c) => callerOf(c),
    async signOut(_, c) {
      await forgetSignIn(c);
      deleteCookie(c, SIGN_IN_COOKIE);
      return {};
    },
  };
}

function callerOf(c: Context): Caller {
  const { name = null, role = 'admin' } = c.get('key') ?? {};
  return { name, role };
}

function describeKey({ name, role, hint, created_at, revoked_at }: KeyRow): KeyInfo {
  return { name, role, hint, createdAt: created_at.toISOString(), revokedAt: revoked_at?.toISOString() ?? null };
}

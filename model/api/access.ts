import { z } from 'zod';
import { KEY_ROLES, type Route } from './route.ts';

const role = z.enum(KEY_ROLES);
const name = z
  .string()
  .regex(/^[\p{L}\p{N}][\p{L}\p{M}\p{N} ._@+-]{0,63}$/u, 'must be 1 to 64 letters, digits, spaces or ._@+-');

const keySchema = z.object({
  name: z.string(),
  role,
  hint: z.string().describe('The first characters of the key, to recognise it by'),
  createdAt: z.string(),
  revokedAt: z.string().nullable(),
});
export type KeyInfo = z.infer<typeof keySchema>;

const callerSchema = z.object({
  name: z.string().nullable().describe("The key's name; null on a server that is open to its own machine"),
  role,
});
export type Caller = z.infer<typeof callerSchema>;

export const ACCESS_ROUTES = {
  createKey: {
    method: 'POST',
    path: '/api/keys',
    summary: 'Make a key. This answer is the only place where it is ever shown',
    role: 'admin',
    body: z.strictObject({ name, role }),
    response: keySchema.extend({ key: z.string() }),
  },
  listKeys: {
    method: 'GET',
    path: '/api/keys',
    summary: 'All keys, oldest first',
    role: 'admin',
    response: z.object({ keys: z.array(keySchema) }),
  },
  revokeKey: {
    method: 'DELETE',
    path: '/api/keys/:name',
    summary: 'Revoke a key, and end its sign-ins',
    role: 'admin',
    params: z.object({ name }),
    response: keySchema,
  },
  createTicket: {
    method: 'POST',
    path: '/api/tickets',
    summary: "A stand-in for the caller's key that can only send traces, for a week",
    role: 'ingest',
    response: z.object({ key: z.string().optional().describe('Absent if the server needs no key') }),
  },
  signIn: {
    method: 'POST',
    path: '/api/sign-in',
    summary: 'Exchange the key in the Authorization header for a cookie',
    role: 'read',
    response: callerSchema,
  },
  whoAmI: {
    method: 'GET',
    path: '/api/me',
    summary: 'Who is asking; 401 if they must sign in',
    role: 'read',
    response: callerSchema,
  },
  signOut: {
    method: 'POST',
    path: '/api/sign-out',
    summary: "End the cookie's sign-in",
    role: 'read',
    response: z.object({}),
  },
} as const satisfies Record<string, Route>;

import { z } from 'zod';
import { filterSchema } from '../filter.ts';
import type { Route } from './route.ts';

export const taskSchema = z.object({
  id: z.string(),
  kind: z.string(),
  rule: z.string().nullable().describe('The rule that a backfill applies'),
  createdMs: z.number(),
  filter: filterSchema,
  status: z.enum(['running', 'done', 'cancelled']),
  total: z.int().describe('The traces that matched the filter'),
  done: z.int(),
  jobs: z.int().describe('Scores still to be made for the traces that are done'),
});

/** Work on the stored traces that match a filter. It is done after all live work. */
export type Task = z.infer<typeof taskSchema>;

const params = z.object({ id: z.string().regex(/^[\da-f]{32}$/, 'must be 32 hex digits') });

export const TASK_ROUTES = {
  reprocessTraces: {
    method: 'POST',
    path: '/api/traces/reprocess',
    summary: "Derive the matching traces again, under the server's current rules, dialects and prices",
    role: 'admin',
    body: z.strictObject({ filter: filterSchema.default({}) }),
    response: taskSchema,
  },
  getTask: {
    method: 'GET',
    path: '/api/tasks/:id',
    summary: "A task's progress",
    role: 'read',
    params,
    response: taskSchema,
  },
  cancelTask: {
    method: 'POST',
    path: '/api/tasks/:id/cancel',
    summary: 'Drop what is left of a task',
    role: 'admin',
    params,
    response: taskSchema,
  },
} as const satisfies Record<string, Route>;

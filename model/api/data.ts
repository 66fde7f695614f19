import { z } from 'zod';
import { traceIdSchema } from '../schemas.ts';
import type { Route } from './route.ts';

const deletionSchema = z
  .strictObject({
    traceIds: z.array(traceIdSchema).min(1).max(100_000),
    sessionId: z.string().min(1),
    userId: z.string().min(1),
  })
  .partial()
  .refine((given) => Object.keys(given).length === 1, 'give exactly one of traceIds, sessionId and userId');

export const DATA_ROUTES = {
  deleteTraces: {
    method: 'POST',
    path: '/api/traces/delete',
    summary: 'Delete some traces, or those of a session or a user, with their scores, feedback and statistics',
    role: 'admin',
    body: deletionSchema,
    response: z.object({
      deleted: z.int().describe('How many stored traces were deleted'),
      datasets: z.array(z.string()).describe('The datasets that still hold a copy of one, in some version'),
      runs: z.array(z.string()).describe('The runs that do'),
    }),
  },
  getBackup: {
    method: 'GET',
    path: '/api/backup',
    summary: 'The whole database at one moment, as a file for `tracegrade restore`',
    role: 'admin',
    response: 'file',
  },
} as const satisfies Record<string, Route>;

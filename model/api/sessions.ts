import { z } from 'zod';
import { contentSchema, scoreSchema } from '../schemas.ts';
import type { Route } from './route.ts';
import { pageSchema, traceSummarySchema } from './traces.ts';

const sessionSummarySchema = z.object({
  sessionId: z.string(),
  service: z.string().nullable(),
  userId: z.string().nullable(),
  traces: z.int(),
  errors: z.int(),
  notPassed: z.int().describe('Traces with a score that did not pass'),
  startMs: z.number(),
  lastMs: z.number().describe('When its latest trace started'),
  costUsd: z.number().nullable(),
  prompt: z.string().nullable().describe('The start of its latest matching prompt'),
});
export type SessionSummary = z.infer<typeof sessionSummarySchema>;

export const SESSION_ROUTES = {
  listSessions: {
    method: 'GET',
    path: '/api/sessions',
    summary: 'Sessions with a matching trace, the latest first',
    role: 'read',
    filter: true,
    query: pageSchema,
    response: z.object({ sessions: z.array(sessionSummarySchema), cursor: z.string().nullable() }),
  },
  getSession: {
    method: 'GET',
    path: '/api/sessions/:sessionId',
    summary: "A session's latest turns, oldest first. The cursor leads to earlier ones",
    role: 'read',
    params: z.object({ sessionId: z.string() }),
    query: pageSchema,
    response: z.object({
      turns: z.array(
        z.object({ trace: traceSummarySchema, prompt: contentSchema.nullable(), response: contentSchema.nullable() }),
      ),
      scores: z.array(scoreSchema).describe('Of the session as a whole'),
      cursor: z.string().nullable(),
    }),
  },
} as const satisfies Record<string, Route>;

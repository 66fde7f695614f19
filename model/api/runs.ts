import { z } from 'zod';
import { isObject, type JsonObject } from '../json.ts';
import { PAGE_ITEMS } from '../pages.ts';
import { comparisonSchema, rowResultSchema, runSummarySchema } from '../run.ts';
import { jsonObjectSchema, jsonSchema, traceIdSchema } from '../schemas.ts';
import { flag, MAX_INT, wholeNumber } from './datasets.ts';
import type { Route } from './route.ts';

const runIdSchema = traceIdSchema;

export function newRunId(): string {
  return crypto.randomUUID().replaceAll('-', '');
}

const ENDINGS = ['finished', 'failed', 'cancelled', 'interrupted'] as const;

const runSchema = z
  .object({
    id: z.string(),
    name: z.string().nullable(),
    status: z.enum(['queued', 'running', ...ENDINGS]).describe('`finished` even if some rows failed'),
    runner: z.enum(['server', 'command']).describe('Who does the work, and so who can resume it'),
    dataset: z.object({ name: z.string(), version: z.int() }).nullable(),
    source: z.string().nullable().describe('The file that a command read'),
    target: z.string().nullable().describe('Null if the rows came with their responses'),
    metrics: z.array(z.string()),
    total: z.int().nullable(),
    done: z.int(),
    summary: runSummarySchema.nullable().describe('Of the rows that are done'),
    warnings: z.array(z.string()),
    error: z.string().nullable().describe('Why the run as a whole failed'),
    createdMs: z.number(),
    endedMs: z.number().nullable(),
  })
  .meta({ id: 'Run' });
export type Run = z.infer<typeof runSchema>;

const runName = z.string().min(1).max(200).optional();
const storedDataset = { dataset: z.string().optional(), version: z.int().min(0).max(MAX_INT).optional() };

const requestSchema = z
  .strictObject({
    name: runName,
    ...storedDataset,
    rows: z
      .array(jsonSchema)
      .min(1)
      .optional()
      .describe('In place of a dataset: rows in any shape that a file may have'),
    target: z.string().optional().describe("A target in the config. Without one, the rows' own responses are scored"),
    metrics: z.array(z.string()).max(200).optional().describe('Default: the configured and the applicable free ones'),
    context: (jsonObjectSchema.refine(isObject, 'must be an object') as z.ZodType<JsonObject, JsonObject>)
      .optional()
      .describe('The run context, such as `{ auth }`. It is never given back'),
  })
  .refine(({ dataset, rows }) => (dataset === undefined) !== (rows === undefined), 'give either dataset or rows');
export type RunRequest = z.infer<typeof requestSchema>;

const planSchema = z.object({
  rows: z.int(),
  metrics: z.array(
    z.object({
      metric: z.string(),
      calls: z.number().describe('To models, at most, with none answered from the cache'),
      costUsd: z.number().nullable().describe('Roughly. Null if the price is unknown'),
    }),
  ),
});
export type RunPlan = z.infer<typeof planSchema>;

const recordingSchema = z.strictObject({
  name: runName,
  ...storedDataset,
  source: z.string().optional(),
  target: z.string().optional(),
  metrics: z.array(z.string()),
  total: z.int().min(0).max(MAX_INT).optional(),
  fingerprint: z.string().max(100).optional().describe('The same only for runs that can take over from each other'),
});
export type Recording = z.infer<typeof recordingSchema>;

const progressSchema = z.strictObject({
  rows: z
    .array(
      z.object({
        row: rowResultSchema.refine(({ index }) => index >= 0 && index <= MAX_INT, 'has an index out of range'),
        scored: z.boolean().describe('False for a row that is only answered so far'),
      }),
    )
    .max(PAGE_ITEMS),
  summary: runSummarySchema.optional(),
  warnings: z.array(z.string()).optional(),
  status: z.enum(ENDINGS).optional().describe('Ends the run'),
  error: z.string().optional(),
});
export type RunProgress = z.infer<typeof progressSchema>;

const run = z.object({ id: runIdSchema });
const page = { limit: wholeNumber.min(1).max(PAGE_ITEMS).default(100), cursor: wholeNumber.optional() };
const runs = z
  .string()
  .refine((ids) => /^[\da-f]{32}(?:,[\da-f]{32}){1,19}$/.test(ids), 'must be 2 to 20 run ids, separated by commas')
  .describe('Run ids, separated by commas. The first is the baseline');
const answer = z.object({ key: traceIdSchema });

export const RUN_ROUTES = {
  listTargets: {
    method: 'GET',
    path: '/api/targets',
    summary: "The config's targets",
    role: 'read',
    response: z.object({
      targets: z.array(z.object({ name: z.string(), kind: z.enum(['module', 'genkit', 'url', 'model']) })),
    }),
  },
  getTarget: {
    method: 'GET',
    path: '/api/targets/:name',
    summary: 'Load a target, and give its schemas and the metrics that come with it',
    role: 'review',
    params: z.object({ name: z.string() }),
    response: z.object({
      type: z.enum(['flow', 'agent', 'model']),
      inputSchema: jsonObjectSchema.optional(),
      outputSchema: jsonObjectSchema.optional(),
      metrics: z.array(z.object({ name: z.string(), description: z.string().optional(), billed: z.boolean() })),
    }),
  },
  listRuns: {
    method: 'GET',
    path: '/api/runs',
    summary: 'Runs, newest first',
    role: 'read',
    query: z.object({
      dataset: z.string().optional(),
      name: z.string().optional(),
      limit: page.limit,
      cursor: runIdSchema.optional(),
    }),
    response: z.object({ runs: z.array(runSchema), cursor: z.string().nullable() }),
  },
  planRun: {
    method: 'POST',
    path: '/api/runs/plan',
    summary: 'The metrics that a run would use, and what they would cost. Starts nothing',
    role: 'review',
    body: requestSchema,
    response: planSchema,
  },
  startRun: {
    method: 'POST',
    path: '/api/runs',
    summary: 'Start a run in the background',
    role: 'admin',
    body: requestSchema,
    response: runSchema,
  },
  getRun: {
    method: 'GET',
    path: '/api/runs/:id',
    summary: 'One run, with its progress and summary',
    role: 'read',
    params: run,
    response: runSchema,
  },
  cancelRun: {
    method: 'POST',
    path: '/api/runs/:id/cancel',
    summary: 'Stop a run. Its finished rows stay',
    role: 'admin',
    params: run,
    response: runSchema,
  },
  resumeRun: {
    method: 'POST',
    path: '/api/runs/:id/resume',
    summary: "Go on with a cancelled or failed run of the server's",
    role: 'admin',
    params: run,
    response: runSchema,
  },
  deleteRun: {
    method: 'DELETE',
    path: '/api/runs/:id',
    summary: 'Delete a run and its rows',
    role: 'admin',
    params: run,
    response: z.object({}),
  },
  listRunRows: {
    method: 'GET',
    path: '/api/runs/:id/rows',
    summary: "A run's results, in the dataset's order",
    role: 'read',
    params: run,
    query: z.object({
      ...page,
      failing: flag.describe('Only rows with an error, or with a score that failed or did not pass'),
      unscored: flag.describe('Also rows that are answered and not yet scored'),
    }),
    response: z.object({ rows: z.array(rowResultSchema), cursor: z.int().nullable() }),
  },
  downloadRun: {
    method: 'GET',
    path: '/api/runs/:id/download',
    summary: "A run's results as a file",
    role: 'read',
    params: run,
    query: z.object({ format: z.string().default('json').describe("json, jsonl or csv, in Genkit's shape, or table") }),
    response: 'file',
  },
  compareRuns: {
    method: 'GET',
    path: '/api/comparison',
    summary: 'Runs paired by case: win rates, differences with their intervals, and the cases that changed',
    role: 'read',
    query: z.object({ runs }),
    response: comparisonSchema.describe('Runs are named by their ids'),
  },
  listComparedRows: {
    method: 'GET',
    path: '/api/comparison/rows',
    summary: "The baseline's rows, each beside the other runs' rows with its id",
    role: 'read',
    query: z.object({ runs, ...page, changed: flag.describe('Only cases whose values or failures differ') }),
    response: z.object({
      cases: z.array(
        z.object({ id: z.string(), rows: z.array(rowResultSchema.nullable()).describe('One for each run') }),
      ),
      cursor: z.int().nullable(),
    }),
  },
  recordRun: {
    method: 'POST',
    path: '/api/runs/recorded',
    summary: 'Open a run that the caller works on itself, or take over an unfinished one',
    role: 'admin',
    body: recordingSchema.extend({
      resume: z
        .union([runIdSchema, z.literal(true)])
        .optional()
        .describe('A run id, or true for the newest with this fingerprint'),
    }),
    response: z.object({ id: z.string(), holder: z.string() }),
  },
  reportProgress: {
    method: 'POST',
    path: '/api/runs/:id/progress',
    summary: 'Store rows of a recorded run. With no report for 15 s, it counts as interrupted',
    role: 'admin',
    params: run,
    body: progressSchema.extend({ holder: runIdSchema }),
    response: runSchema.pick({ status: true }),
  },
  getModelAnswer: {
    method: 'GET',
    path: '/api/model-answers/:key',
    summary: "A judge's or embedder's cached answer",
    role: 'admin',
    params: answer,
    response: z.object({ value: z.string().nullable() }),
  },
  putModelAnswer: {
    method: 'PUT',
    path: '/api/model-answers/:key',
    summary: 'Cache an answer for 30 days',
    role: 'admin',
    params: answer,
    body: z.strictObject({ value: z.string() }),
    response: z.object({}),
  },
} as const satisfies Record<string, Route>;

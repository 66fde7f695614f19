import { z } from 'zod';
import type { EvalCase } from '../eval-case.ts';
import type { ExtractedField } from '../extraction.ts';
import { flag, formatSchema, wholeNumber } from './datasets.ts';
import type { Route } from './route.ts';

export const otlpSchema = z
  .array(z.object({ signal: z.enum(['traces', 'logs']), body: z.base64() }))
  .describe('The trace as export requests in protobuf, for applying other extractor rules');
export type Otlp = z.infer<typeof otlpSchema>;

/** A line of `exportCases`. */
export type ExportedCase = {
  evalCase: EvalCase;
  /** The fields that an extractor rule decided. */
  extracted: ExtractedField[];
  /** The history is not in the trace, but made of its session's earlier turns. */
  historyFromSession: boolean;
  ruleFailures: string[];
  otlp?: Otlp;
};

const choice = {
  limit: wholeNumber.min(1).optional().describe('Default: all'),
  seed: z.string().max(200).optional().describe('Takes a repeatable random sample of `limit`, not the newest'),
};

export const EXTRACTION_ROUTES = {
  extractTraces: {
    method: 'GET',
    path: '/api/extract',
    summary: 'Settled traces as a dataset file, newest first. The header `x-matching-traces` counts all that match',
    role: 'read',
    filter: true,
    query: z.object({ format: formatSchema.default('genkit'), ...choice }),
    response: 'file',
  },
  exportCases: {
    method: 'GET',
    path: '/api/extract/cases',
    summary: 'Waits for what has arrived to settle, then gives JSON lines of `{ evalCase, otlp? }`, newest first',
    role: 'read',
    filter: true,
    query: z.object({
      ...choice,
      spans: flag.describe('Gives `otlp` always, not only where an extractor rule applied'),
      ownHistory: flag.describe("Gives only the history that a trace recorded, never its session's earlier turns"),
    }),
    response: 'file',
  },
} as const satisfies Record<string, Route>;

import { z } from 'zod';
import { estimateSchema } from './api/stats.ts';
import type { EvalCase } from './eval-case.ts';
import { EXTRACTED_FIELDS } from './extraction.ts';
import { evalCaseSchema, noticeSchema, scoreSchema, traceFactsSchema } from './schemas.ts';
import type { Score } from './score.ts';

/** What is known of a target's call for one row, besides the case that it gave. */
export const inferenceSchema = traceFactsSchema.pick({ durationMs: true, usage: true, costUsd: true });
export type Inference = z.infer<typeof inferenceSchema>;

export const tracedCaseSchema = traceFactsSchema.pick({ usage: true, costUsd: true }).extend({
  evalCase: evalCaseSchema,
  extracted: z.array(z.enum(EXTRACTED_FIELDS)).describe('The fields that an extractor rule decided'),
  notices: z.array(noticeSchema),
});
/** A trace's case, with extractor rules applied. */
export type TracedCase = Omit<z.infer<typeof tracedCaseSchema>, 'evalCase'> & { evalCase: EvalCase };

/** One row of a run. If its target failed, `evalCase` has an `error` and no response, and there are no scores. */
export type RowResult = {
  /** Its place in the dataset, from 0. */
  index: number;
  evalCase: EvalCase;
  /** Absent if the response came with the dataset. */
  inference?: Inference;
  /** In the order of the run's metrics. */
  scores: Score[];
};

export const rowResultSchema: z.ZodType<RowResult> = z
  .object({
    index: z.int(),
    evalCase: evalCaseSchema,
    inference: inferenceSchema.optional(),
    scores: z.array(scoreSchema),
  })
  .meta({ id: 'RowResult' });

const metricSummarySchema = estimateSchema.extend({
  metric: z.string(),
  version: z.string().describe('Versions are never pooled, so a metric has a row for each'),
  better: z.enum(['higher', 'lower', 'zero']),
  range: z.tuple([z.number(), z.number()]).nullable(),
  count: z.int().describe('Scores with a value'),
  skipped: z.int(),
  failed: z.int(),
  stdev: z.number().nullable().describe('Of the sample; null below two values'),
  passRate: estimateSchema.nullable(),
  reason: z.string().nullable().describe('Why the first score failed or, if none did, why the first was skipped'),
});
export type MetricSummary = z.infer<typeof metricSummarySchema>;

export const runSummarySchema = z
  .object({
    rows: z.int(),
    errors: z.int().describe('Rows whose run failed. They are not scored'),
    firstError: z.string().nullable(),
    metrics: z.array(metricSummarySchema),
    judging: z
      .object({ calls: z.int(), costUsd: z.number().nullable() })
      .describe('What the metrics spent on models. The cost is null if a price is unknown'),
  })
  .meta({ id: 'RunSummary' });
export type RunSummary = z.infer<typeof runSummarySchema>;

const caseIdsSchema = z.object({ count: z.int(), ids: z.array(z.string()).describe('The first few') });

const differenceSchema = estimateSchema.extend({
  run: z.string(),
  pairs: z.int().describe('Cases with a value in this run and in the baseline'),
  baselineMean: z.number().nullable().describe('Over those pairs'),
  runMean: z.number().nullable(),
  wins: z.int(),
  losses: z.int(),
  ties: z.int(),
  lost: z.int().describe('Cases with a value in the baseline and none in this run'),
  verdict: z.enum(['better', 'worse', 'unclear']).describe('`unclear` unless the interval leaves out 0'),
  changed: z
    .array(z.object({ id: z.string(), baseline: z.number(), value: z.number(), better: z.boolean() }))
    .describe('Losses first, the largest first. Limited in number'),
});
/** A run minus the baseline. Where nearer to 0 is better, it is the difference in distance from 0. */
export type Difference = z.infer<typeof differenceSchema>;

const metricComparisonSchema = z.object({
  metric: z.string(),
  version: z.string(),
  better: metricSummarySchema.shape.better,
  cases: z.int().describe('Cases with a value in every run, which the rates are shares of'),
  winRates: z.array(z.number()).nullable().describe('For each run, how often it alone was best'),
  tieRate: z.number().nullable(),
  differences: z.array(differenceSchema).describe('For each run after the first'),
});
export type MetricComparison = z.infer<typeof metricComparisonSchema>;

export const comparisonSchema = z
  .object({
    runs: z.array(z.string()).describe('The first is the baseline'),
    pairings: z
      .array(
        z.object({
          run: z.string(),
          paired: z.int(),
          onlyInBaseline: caseIdsSchema,
          onlyInRun: caseIdsSchema,
          differentPrompt: caseIdsSchema.describe('The same id for another question, so not paired'),
          newErrors: caseIdsSchema.describe('Paired cases that failed in this run and not in the baseline'),
        }),
      )
      .describe('For each run after the first'),
    metrics: z.array(metricComparisonSchema),
    notCompared: z.array(z.object({ metric: z.string(), reason: z.string() })),
  })
  .meta({ id: 'Comparison' });
export type Comparison = z.infer<typeof comparisonSchema>;

import type { FlowExtractors } from '../evaluator/extractors/rule-schema.ts';
import type { ModelConfig } from '../evaluator/judge/settings.ts';
import type { CustomJudge } from '../evaluator/metrics/judged/custom.ts';
import type { PriceOverrides } from '../evaluator/prices.ts';
import type { TargetConfig } from '../evaluator/targets/config.ts';
import type { TargetFunction } from '../evaluator/targets/flow-call.ts';
import type { JsonObject } from '../model/json.ts';
import type { Metric } from '../model/metric.ts';
import type { RowResult } from '../model/run.ts';

/** Rows of any supported shape, cases from `readDataset`, a path, or an `https://`, `gs://` or `bq://` address. */
export type Dataset = string | URL | readonly unknown[] | AsyncIterable<unknown>;

/** A function, an entry like those of the config's `targets`, `provider/model`, an address or a Genkit flow's name. */
export type TargetChoice = TargetFunction | TargetConfig | string;

/** A metric's name, a metric, a custom judge, or a named function of the case. */
export type MetricChoice = string | Metric | CustomJudge | Metric['score'];

type Common = {
  prices?: PriceOverrides;
  signal?: AbortSignal;
  /** Called as each row finishes, which may be out of order. */
  onRow?(row: RowResult, candidate: string): void | Promise<void>;
};

export type CallOptions = Common & {
  /** The run context, such as `{ auth }`. */
  context?: JsonObject;
  /** Calls to the target at once. Default: 4, or a model's own limit. */
  concurrency?: number;
  /** For one call to the target. Default: 5 minutes. */
  timeoutMs?: number;
  /** For the traces. Default: `library` and the time. */
  label?: string;
  /** Rules for the target's traces, as for one flow in the config. A `server` applies its own instead. */
  extractors?: FlowExtractors;
  /** A tracegrade server to send the traces to. Without it they stay in memory. */
  server?: { url: string; key?: string };
};

export type EvaluateOptions = CallOptions & {
  /** Default: the metrics that run on every trace. */
  metrics?: MetricChoice[];
  /** `TRACEGRADE_JUDGE` and `TRACEGRADE_EMBEDDER` are used where these are not given. */
  judge?: ModelConfig;
  embedder?: ModelConfig;
};

export type EvaluateOne = EvaluateOptions & {
  dataset: Dataset;
  /** Answers the rows first. Without it, their own responses are scored. */
  target?: TargetChoice;
  /** False keeps only the summary, so that a dataset of any size fits in memory. `onRow` still gets each row. */
  keepRows?: boolean;
};

/** Datasets with responses or, beside a `dataset`, targets that answer it. The first is the baseline. */
export type EvaluateMany<Name extends string> = EvaluateOptions &
  (
    | { candidates: Record<Name, Dataset>; dataset?: never }
    | { candidates: Record<Name, TargetChoice>; dataset: Dataset }
  );

export type InferOne = CallOptions & { dataset: Dataset; target: TargetChoice };
export type InferMany<Name extends string> = CallOptions & { dataset: Dataset; candidates: Record<Name, TargetChoice> };

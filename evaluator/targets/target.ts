import type { EvalCase } from '../../model/eval-case.ts';
import type { Json, JsonObject } from '../../model/json.ts';
import type { Metric } from '../../model/metric.ts';
import type { Inference } from '../../model/run.ts';

/** Something that answers a dataset's cases: a flow, an agent, an HTTP endpoint, a model or a function. */
export type Target = {
  name: string;
  type: 'flow' | 'agent' | 'model';
  /** JSON Schema. */
  inputSchema?: JsonObject;
  outputSchema?: JsonObject;
  /** Metrics that come with it, as a Genkit app's evaluators do. They work until it is closed. */
  metrics?: PluginMetric[];
  /** Its own limits, which a run may override. */
  concurrency?: number;
  timeoutMs?: number;
  /** How long after an answer its trace may take to arrive. Default: 10 s. */
  traceWaitMs?: number;
  /**
   * Answers one case, which has no answer in it. Calls may overlap. A rejection fails that row only, unless it is a
   * `UserError`, which says that no row can work, as with a bad key.
   */
  run(evalCase: EvalCase, call: TargetCall): Promise<TargetReply>;
  /** Resolves once its spans have been sent and what it started has ended. */
  close(): Promise<void>;
};

/** `billed`: it may cost money, of which we see nothing. */
export type PluginMetric = Metric & { billed: boolean };

export type TargetCall = {
  /** Goes on the trace, which keeps it out of production statistics. */
  label: string;
  /** The run context, such as `{ auth }`. */
  context?: JsonObject;
  /** Aborts when the run does, or the row's time is up. */
  signal: AbortSignal;
  /** Asks for the answer as it is written, where the target can stream. */
  onChunk?(chunk: Json): void;
  /** Starts the row's clock again after a wait that is not the target's doing, as for a process to load. */
  untimed<Result>(wait: Promise<Result>): Promise<Result>;
};

export type TargetReply = {
  /** The call's trace, if it has one. */
  traceId?: string;
  /** Gets the trace to its destination, if that takes work. It runs outside the row's slot, until `signal` aborts. */
  sendTrace?(signal: AbortSignal): Promise<void>;
  /** What the target knows without a trace, as a model does its tool calls. */
  fields?: Partial<EvalCase>;
  spent?: Pick<Inference, 'usage' | 'costUsd'>;
} & ({ output: Json | undefined } | { error: string });

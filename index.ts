export type { CustomJudge } from './evaluator/metrics/judged/custom.ts';
export { type Content, type Part, textOf } from './model/content.ts';
export type { CaseField, ContextDocument, EvalCase, IntermediateEvent } from './model/eval-case.ts';
export type { Json } from './model/json.ts';
export type { Embedder, Finding, Findings, Judge, JudgeRequest, ModelFailure } from './model/judge.ts';
export type { Metric, MetricContext, Verdict } from './model/metric.ts';
export type { Score } from './model/score.ts';
export { type ToolCall, toolCallsOf } from './model/tool-calls.ts';

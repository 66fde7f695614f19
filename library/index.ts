// Configs import the package too, so the work is loaded only when one of these is called.
import type { EvalCase } from '../model/eval-case.ts';
import type { EvaluateMany, EvaluateOne, InferMany, InferOne } from './options.ts';
import type { ComparisonResult, EvaluationResult } from './result.ts';

/**
 * Scores a dataset, or compares several candidates. It needs no server and no database.
 *
 *     const result = await evaluate({ dataset: 'answers.csv', metrics: ['exact_match', 'rouge_l'] });
 *     result.show();
 */
export function evaluate(options: EvaluateOne): Promise<EvaluationResult>;
export function evaluate<Name extends string>(options: EvaluateMany<Name>): Promise<ComparisonResult<Name>>;
export async function evaluate(options: EvaluateOne | EvaluateMany<string>): Promise<unknown> {
  const { evaluateMany, evaluateOne } = await import('./run.ts');
  return 'candidates' in options ? evaluateMany(options) : evaluateOne(options);
}

/**
 * Has a target, or each of several, answer a dataset. A call that fails gives a case with an `error` and no response.
 *
 *     const dataset = await runInference({ dataset: 'questions.csv', target: 'openai/gpt-4o-mini' });
 */
export function runInference(options: InferOne): Promise<EvalCase[]>;
export function runInference<Name extends string>(options: InferMany<Name>): Promise<Record<Name, EvalCase[]>>;
export async function runInference(options: InferOne | InferMany<string>): Promise<unknown> {
  const { inferMany, inferOne } = await import('./run.ts');
  return 'candidates' in options ? inferMany(options) : inferOne(options);
}

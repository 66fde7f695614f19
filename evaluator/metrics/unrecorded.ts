// A field that a trace did not record looks empty, and a score of that emptiness would be wrong.
import type { CaseField, EvalCase } from '../../model/eval-case.ts';

type Skip = { status: 'skipped'; reason: string };

export function isMissing(value: unknown): boolean {
  return value === undefined || value === null || (Array.isArray(value) && value.length === 0);
}

/** Those of `fields` that are empty only because the trace does not hold them. */
export function unknownIn<Field extends CaseField>(evalCase: EvalCase, fields: readonly Field[]): Field[] {
  const unrecorded: CaseField[] = evalCase.unrecorded ?? [];
  return fields.filter((field) => unrecorded.includes(field) && isMissing(evalCase[field]));
}

/** The skip to return if one of `fields` is unknown. */
export function skipIfUnknown(evalCase: EvalCase, fields: readonly CaseField[]): Skip | undefined {
  const [field] = unknownIn(evalCase, fields);
  const why = "Content capture may be off, or an extractor rule may have failed; the trace's notices tell which.";
  return field && { status: 'skipped', reason: `The trace did not record its ${field}. ${why}` };
}

/**
 * Runs a metric's function, and skips the case if it looked at an unknown field. A function that also looks at
 * `unrecorded` has taken the matter in hand.
 */
export function unlessUnknown<Result>(
  evalCase: EvalCase,
  score: (evalCase: EvalCase) => Result,
): Result | Skip | Promise<Awaited<Result> | Skip> {
  if (!evalCase.unrecorded) return score(evalCase);
  const read = new Set<CaseField>();
  const watched = { ...evalCase };
  for (const field of [...evalCase.unrecorded, 'unrecorded'] as const) {
    Object.defineProperty(watched, field, {
      get() {
        read.add(field);
        return evalCase[field];
      },
    });
  }
  const skipped = (): Skip | undefined => (read.has('unrecorded') ? undefined : skipIfUnknown(evalCase, [...read]));
  const recover = (error: unknown): Skip => {
    const skip = skipped();
    if (!skip) throw error;
    return skip;
  };
  try {
    const result = score(watched);
    return result instanceof Promise ? result.then((value) => skipped() ?? value, recover) : (skipped() ?? result);
  } catch (error) {
    return recover(error);
  }
}

import { hash } from 'node:crypto';
import { UserError } from '../../../model/errors.ts';
import type { EvalCase } from '../../../model/eval-case.ts';
import { canonicalJson } from '../../metrics/canonical-json.ts';

const MAX_ROWS = 10_000_000;

/**
 * Gives a function that finds each case of a dataset an id of its own. A case with none gets a hash of what it asks,
 * so that it pairs with other answers to the same question, in any order. A repeat gets `#2`, `#3` and so on.
 */
export function idGiver(): (evalCase: EvalCase) => string {
  const uses = new Map<string, number>();
  return (evalCase) => {
    if (uses.size >= MAX_ROWS) throw new UserError(`a dataset has at most ${MAX_ROWS.toLocaleString('en')} rows.`, 413);
    const wanted = evalCase.id || hashOfQuestion(evalCase);
    let id = wanted;
    let count = uses.get(wanted) ?? 1;
    while (uses.has(id)) id = `${wanted}#${++count}`;
    uses.set(id, 1).set(wanted, count);
    return id;
  };
}

function hashOfQuestion({ input, prompt, conversation_history: history }: EvalCase): string {
  const asked =
    typeof input === 'object' && input !== null ? canonicalJson(input) : JSON.stringify(prompt?.parts ?? null);
  return hash('sha256', history.length > 0 ? asked + JSON.stringify(history) : asked).slice(0, 12);
}

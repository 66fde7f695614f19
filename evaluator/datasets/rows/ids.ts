import { hash } from 'node:crypto';
import type { Content } from '../../../model/content.ts';
import type { EvalCase } from '../../../model/eval-case.ts';
import { canonicalJson } from '../../metrics/canonical-json.ts';
import { Fingerprints } from './fingerprints.ts';

/**
 * Gives a function that finds each case of a dataset an id of its own. A case with none gets a hash of what it asks,
 * so that it pairs with other answers to the same question, in any order. A repeat gets `#2`, `#3` and so on.
 */
export function idGiver(): (evalCase: EvalCase) => string {
  const taken = new Fingerprints();
  const repeats = new Map<string, number>();
  return (evalCase) => {
    const wanted = evalCase.id || hashOfQuestion(evalCase);
    if (taken.add(wanted)) return wanted;
    let count = (repeats.get(wanted) ?? 1) + 1;
    while (!taken.add(`${wanted}#${count}`)) count++;
    // Low counts are quick to find again, and most repeated ids come only twice.
    if (count > 3) repeats.set(wanted, count);
    return `${wanted}#${count}`;
  };
}

/** Editors change spaces and accents unasked, and the question stays the same. */
function hashOfQuestion({ input, prompt, conversation_history: history }: EvalCase): string {
  const asked = typeof input === 'object' && input !== null ? canonicalJson(input) : spelled(prompt);
  const whole = history.length > 0 ? [...history.map(spelled), asked].join('\0') : asked;
  return hash('sha256', whole.normalize('NFKC').trim()).slice(0, 16);
}

function spelled(content: Content | null): string {
  return content?.parts.map((part) => ('text' in part ? part.text : canonicalJson(part))).join('') ?? '';
}

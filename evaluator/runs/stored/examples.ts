import { randomBytes } from 'node:crypto';
import type { Example } from '../../../model/api/datasets.ts';
import { contentOf } from '../../../model/content.ts';
import { UserError } from '../../../model/errors.ts';
import type { EvalCase } from '../../../model/eval-case.ts';
import type { Json } from '../../../model/json.ts';
import { bareValue } from '../../datasets/formats/genkit.ts';
import { caseOf } from '../../datasets/rows/case.ts';
import { inputOf } from '../../targets/input.ts';
import { unanswered } from '../answered-case.ts';

export function exampleOf(evalCase: EvalCase): Example {
  return { id: evalCase.id, input: inputOf(evalCase), reference: bareValue(evalCase.reference), evalCase };
}

/** The cases of rows that are added one by one. A row without an id is always a new example. */
export function newExamples(rows: Json[]): EvalCase[] {
  const ids = new Set<string>();
  return rows.map((row, index) => {
    try {
      const evalCase = caseOf(row);
      evalCase.id ||= randomBytes(6).toString('hex');
      if (ids.has(evalCase.id)) throw new UserError(`the id ${JSON.stringify(evalCase.id)} is given twice`);
      ids.add(evalCase.id);
      return evalCase;
    } catch (error) {
      throw error instanceof UserError ? new UserError(`example ${index + 1}: ${error.message}`) : error;
    }
  });
}

/** An example with another input or reference. The answer to its old input goes; its history and tools stay. */
export function edited(evalCase: EvalCase, { input, reference }: { input?: Json; reference?: Json }): EvalCase {
  const isSame = input === undefined || JSON.stringify(input) === JSON.stringify(inputOf(evalCase));
  const result = isSame ? evalCase : withInput(evalCase, input);
  if (reference === undefined) return result;
  return { ...result, reference: reference === null ? undefined : contentOf('model', reference) };
}

function withInput(evalCase: EvalCase, input: Json): EvalCase {
  const [was, is] = [caseOf({ input: evalCase.input ?? null }), caseOf({ input })];
  const result = { ...unanswered(evalCase), input, prompt: is.prompt };
  for (const field of ['conversation_history', 'system_instruction', 'tools', 'request_settings'] as const) {
    // What the old input supplied goes with it.
    if ([was[field] ?? [], is[field] ?? []].flat().length > 0) Object.assign(result, { [field]: is[field] });
  }
  return result;
}

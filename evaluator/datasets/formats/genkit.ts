import { type Content, textOf } from '../../../model/content.ts';
import type { ContextDocument, EvalCase } from '../../../model/eval-case.ts';
import type { Json } from '../../../model/json.ts';
import { hasOwnText } from '../../messages/documents.ts';
import { messageIn } from '../rows/content.ts';
import { cellOf, extraColumns, type FlatRow, flatRow } from './flat-row.ts';
import type { DatasetFormat } from './format.ts';

/** A row of Genkit's raw dataset. */
export function genkitRow(evalCase: EvalCase): FlatRow {
  const { id, input, output, prompt, response, reference, context, error, traceIds } = evalCase;
  const expected = bareValue(reference);
  return {
    testCaseId: id,
    input: input === undefined ? (bareValue(prompt) ?? null) : input,
    output: output === undefined ? bareValue(response) : output,
    error,
    context: context.map(({ text, value }) => value ?? text),
    reference: typeof expected === 'string' && messageIn(expected) ? cellOf(reference) : expected,
    traceIds,
  };
}

/** Genkit has a retriever's documents as their text, and as objects only those that an extractor rule gave. */
export function asRetrieved(context: ContextDocument[]): ContextDocument[] {
  return context.map((document) => {
    const { value, ...plain } = document;
    return hasOwnText(document) ? plain : document;
  });
}

export function bareValue(content: Content | null | undefined): Json | undefined {
  const [part] = content?.parts ?? [];
  if (part && 'data' in part && content?.parts.length === 1) return part.data;
  return content ? textOf(content) : undefined;
}

/** Genkit ignores other keys, so a case from a file keeps what its input alone would lose. */
function fullRow(evalCase: EvalCase): FlatRow {
  const row = { ...genkitRow(evalCase), ...extraColumns(evalCase) };
  if (evalCase.traceIds.length > 0) return row;
  const { instruction, conversation_history, intermediate_events, session_inputs, tools, request_settings } =
    flatRow(evalCase);
  return { ...row, instruction, conversation_history, intermediate_events, session_inputs, tools, request_settings };
}

export const genkit: DatasetFormat = {
  name: 'genkit',
  extension: '.json',
  mediaType: 'application/json',
  async *write(batches) {
    let opening = '[';
    for await (const cases of batches) {
      // Without its own brackets, each batch continues one list.
      yield opening + JSON.stringify(cases.map(fullRow), null, 2).slice(1, -2);
      opening = ',';
    }
    yield opening === '[' ? '[]\n' : '\n]\n';
  },
};

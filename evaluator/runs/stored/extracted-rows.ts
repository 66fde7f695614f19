import type { ExportedCase } from '../../../model/api/extraction.ts';
import type { EvalCase } from '../../../model/eval-case.ts';
import { EXTRACTED_FIELDS, type Extraction } from '../../../model/extraction.ts';
import type { Filter } from '../../../model/filter.ts';
import type { Reconstruction } from '../../../model/reconstruction.ts';
import { asRetrieved } from '../../datasets/formats/genkit.ts';
import { idGiver } from '../../datasets/rows/ids.ts';

export type ExtractedTrace = Pick<ExportedCase, 'evalCase' | 'extracted' | 'ruleFailures'>;

export function extractedTrace(
  { evalCase, notices }: Reconstruction,
  extraction: Extraction | undefined,
): ExtractedTrace {
  const ruleFailures = notices.flatMap(({ code, message }) => (code === 'extractor_failed' ? message : []));
  return { evalCase, extracted: EXTRACTED_FIELDS.filter((field) => extraction?.fields[field]), ruleFailures };
}

/** Traces as the rows of a file. */
export async function* asDatasetRows(
  traces: AsyncIterable<ExtractedTrace>,
  { label }: Filter,
  format: string,
): AsyncIterable<EvalCase> {
  const idOf = idGiver();
  for await (const { evalCase, extracted } of traces) {
    // A labelled run's rows are named by what they ask, so that they pair with another run's.
    if (label !== undefined) evalCase.id = idOf({ ...evalCase, id: '' });
    // Genkit's rows have only `input` for the prompt.
    if (format === 'genkit' && extracted.includes('prompt')) delete evalCase.input;
    if (format === 'genkit' && !extracted.includes('context')) evalCase.context = asRetrieved(evalCase.context);
    yield evalCase;
  }
}

/** Whether `asDatasetRows` has a use for the history. Finding a session's earlier turns can take most of the time. */
export function needsHistory({ label }: Filter, format: string): boolean {
  return format !== 'genkit' || label !== undefined;
}

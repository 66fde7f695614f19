import { readDocuments } from '../messages/documents.ts';
import { asObject } from '../messages/values.ts';
import { type Dialect, kindTable } from './dialect.ts';
import { failureOf } from './opentelemetry.ts';

const SUBTYPE = 'genkit:metadata:subtype';

const KINDS = kindTable({
  flow: ['flow'],
  agent: ['agent'],
  model: ['model'],
  embedding: ['embedder'],
  retriever: ['retriever'],
  reranker: ['reranker'],
  tool: ['tool', 'tool.v2'],
  evaluator: ['evaluator'],
});

/** Genkit, in any language. Its `generate` helper repeats the model span below it, and is read as a plain step. */
export const genkit: Dialect = {
  matches: (span) => span.has('genkit:type') || span.has('genkit:name'),
  captureHint: 'Export spans with a plain OTLP span processor: the Google Cloud plugin redacts inputs and outputs.',
  kind: (span) => KINDS.get(span.get(SUBTYPE) ?? span.get('genkit:type')) ?? 'step',
  name: (span) => span.text('genkit:name'),
  input: (span) => (span.get('genkit:input') === '<redacted>' ? undefined : span.json('genkit:input')),
  output: (span) => (span.get('genkit:output') === '<redacted>' ? undefined : span.json('genkit:output')),
  error: (span) => (span.get('genkit:state') === 'error' ? failureOf(span) : undefined),
  documents(span) {
    // Documents that the app found by other means and passed to the model.
    const docs = span.get(SUBTYPE) === 'model' ? asObject(span.json('genkit:input')).docs : undefined;
    return docs ? readDocuments(docs) : undefined;
  },
  model: (span) => span.text('genkit:name'),
  isRoot: (span) => span.get('genkit:isRoot') === true,
  tags: (span) => ({
    sessionId: span.get('genkit:metadata:agent:sessionId') ?? span.get('genkit:sessionId'),
    label: span.get('batchRun'),
    evaluation: span.get('batchRun') !== undefined,
    // Telemetry labels have no prefix.
    metadata: span.get(SUBTYPE) === 'flow' ? span.under('').filter(([key]) => !/[:.]|^batchRun$/.test(key)) : undefined,
  }),
};

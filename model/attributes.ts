/** Attributes for what the OpenTelemetry GenAI conventions have no name for. Apps write them and dialects read them. */
export const TRACEGRADE_ATTRIBUTES = {
  /** `step` on a named step, which has no GenAI operation. */
  kind: 'tracegrade.kind',
  /** A flow's, agent's or step's own argument, as JSON text. */
  input: 'tracegrade.input',
  /** Its own result, as JSON text. */
  output: 'tracegrade.output',
  label: 'tracegrade.label',
  /** True on the spans of an evaluation run, which are kept out of production statistics. */
  evaluation: 'tracegrade.evaluation',
  /** The right answer, as JSON text. */
  reference: 'tracegrade.reference',
  /** True on a span cut short by a stream left unread, or by exit. Its output is the part that was read. */
  abandoned: 'tracegrade.abandoned',
  /** With content capture off, true on a flow or agent whose result was not empty. */
  answered: 'tracegrade.answered',
  /** How many documents a retriever returned, which is known even when content capture is off. */
  documentCount: 'tracegrade.document_count',
  /** Followed by the key. */
  metadataPrefix: 'tracegrade.metadata.',
} as const;

/** Attributes for what the OpenTelemetry GenAI conventions have no name for. Apps write them and dialects read them. */
export const TRACEGRADE_ATTRIBUTES = {
  /** `step` on a named step, which has no GenAI operation. */
  kind: 'tracegrade.kind',
  /** A flow's, agent's or step's own argument, as JSON text. */
  input: 'tracegrade.input',
  /** Its own result, as JSON text. */
  output: 'tracegrade.output',
  label: 'tracegrade.label',
  /** The right answer, as JSON text. */
  reference: 'tracegrade.reference',
  /** Followed by the key. */
  metadataPrefix: 'tracegrade.metadata.',
} as const;

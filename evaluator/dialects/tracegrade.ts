import { TRACEGRADE_ATTRIBUTES as KEYS } from '../../model/attributes.ts';
import { asNumber } from '../messages/values.ts';
import type { Dialect } from './dialect.ts';

/** Our own attributes. They may be on any span, and add to the GenAI conventions. */
export const tracegrade: Dialect = {
  matches({ span }) {
    for (const key of span.attributes.keys()) if (key.startsWith('tracegrade.')) return true;
    return false;
  },
  kind: (span) => (span.get(KEYS.kind) === 'step' ? 'step' : undefined),
  input: (span) => span.json(KEYS.input),
  output: (span) => span.json(KEYS.output),
  documentCount(span) {
    const count = asNumber(span.get(KEYS.documentCount)) ?? -1;
    return Number.isSafeInteger(count) && count >= 0 ? count : undefined;
  },
  abandoned: (span) => span.get(KEYS.abandoned) === true,
  answered: (span) => span.get(KEYS.answered) === true,
  tags: (span) => ({
    label: span.get(KEYS.label),
    evaluation: span.get(KEYS.evaluation) === true,
    reference: span.json(KEYS.reference),
    metadata: span.under(KEYS.metadataPrefix),
  }),
};

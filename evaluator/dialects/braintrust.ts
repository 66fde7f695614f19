import { readUsage } from '../messages/usage.ts';
import { asObject, asText } from '../messages/values.ts';
import { type Dialect, kindTable } from './dialect.ts';

const KINDS = kindTable({ model: ['llm'], tool: ['tool'], evaluator: ['score'] });

/** Braintrust's OpenTelemetry attributes. Inputs and outputs are in the shape that the model's client gave them. */
export const braintrust: Dialect = {
  matches: (span) => span.has('braintrust.input_json') || span.has('braintrust.span_attributes'),
  kind(span) {
    const kind = KINDS.get(asObject(span.value('braintrust.span_attributes')).type);
    if (kind === 'model' && /embed/i.test(span.span.name)) return 'embedding';
    return kind ?? (span.has('gen_ai.operation.name') || span.has('gen_ai.request.model') ? undefined : 'step');
  },
  input: (span) => span.json('braintrust.input_json'),
  output: (span) => span.json('braintrust.output_json'),
  model: (span) => asText(asObject(span.value('braintrust.metadata')).model),
  usage: (span) => readUsage(span.value('braintrust.metrics')),
};

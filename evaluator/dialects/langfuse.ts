import type { Json } from '../../model/json.ts';
import type { Usage } from '../../model/reconstruction.ts';
import { requestOf } from '../messages/request.ts';
import { addCounts, readUsage, usageOf } from '../messages/usage.ts';
import { asObject } from '../messages/values.ts';
import { callArgument } from './call-argument.ts';
import { type Dialect, kindTable } from './dialect.ts';
import { failureOf } from './opentelemetry.ts';
import type { RecordedSpan } from './recorded-span.ts';

const KINDS = kindTable({
  model: ['generation'],
  embedding: ['embedding'],
  retriever: ['retriever'],
  tool: ['tool'],
  agent: ['agent'],
  guardrail: ['guardrail'],
  evaluator: ['evaluator'],
  other: ['event'],
});

const TYPE = 'langfuse.observation.type';
const INPUT = 'langfuse.observation.input';

/** Langfuse's SDKs. Inputs and outputs are in whatever shape the app or the model's client gave them. */
export const langfuse: Dialect = {
  matches: (span) =>
    span.has(TYPE) ||
    span.has(INPUT) ||
    span.has('langfuse.session.id') ||
    span.has('langfuse.trace.name') ||
    span.has('langfuse.trace.input'),
  captureHint: "Leave input and output capture on in Langfuse's observe wrappers, and check its mask function.",
  kind: (span) => KINDS.get(span.get(TYPE)) ?? (span.has(TYPE) || inputOf(span) !== undefined ? 'step' : undefined),
  input: inputOf,
  output: (span) => span.value('langfuse.observation.output') ?? span.value('langfuse.trace.output'),
  error(span) {
    if (span.get('langfuse.observation.level') !== 'ERROR') return undefined;
    return span.text('langfuse.observation.status_message') ?? failureOf(span);
  },
  request(span) {
    const system =
      span.get('langfuse.observation.metadata.instructions') ??
      asObject(span.value('langfuse.observation.metadata')).instructions;
    return requestOf(inputOf(span), system);
  },
  model: (span) => span.text('langfuse.observation.model.name'),
  usage: (span) => usageIn(span.value('langfuse.observation.usage_details')),
  isRoot: (span) =>
    span.get('langfuse.internal.is_app_root') === true || span.get('langfuse.internal.as_root') === true,
  tags: (span) => ({
    sessionId: span.get('langfuse.session.id'),
    userId: span.get('langfuse.user.id'),
    environment: span.get('langfuse.environment') ?? span.span.resource.get('langfuse.environment'),
    version: span.get('langfuse.release') ?? span.get('langfuse.version') ?? span.span.resource.get('langfuse.release'),
    metadata: span.under('langfuse.trace.metadata.'),
  }),
};

function inputOf(span: RecordedSpan): Json | undefined {
  return callArgument(span.value(INPUT) ?? span.value('langfuse.trace.input'));
}

/** Langfuse takes details, such as cached tokens, out of `input` and `output`, so that all counts add up to `total`. */
function usageIn(value: Json | undefined): Usage | undefined {
  const details = asObject(value);
  if (details.input === undefined && details.output === undefined) return readUsage(value);
  const sum = (pattern: RegExp): number =>
    Object.entries(details).reduce((total, [key, count]) => (pattern.test(key) ? addCounts(total, count) : total), 0);
  const whole = addCounts(details.input, details.output) === details.total;
  return usageOf({
    input: whole ? details.input : sum(/input/),
    output: whole ? details.output : sum(/output/),
    cacheRead: sum(/cached|cache_read/),
    cacheWrite: sum(/cache_creation|cache_write/),
    reasoning: sum(/reasoning/),
  });
}

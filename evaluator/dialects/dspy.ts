import { isObject, type JsonObject } from '../../model/json.ts';
import { unprinted } from '../messages/printed.ts';
import { readReply } from '../messages/reply.ts';
import { readRequest } from '../messages/request.ts';
import { usageOf } from '../messages/usage.ts';
import { asObject } from '../messages/values.ts';
import type { Dialect } from './dialect.ts';
import type { RecordedSpan } from './recorded-span.ts';

/** Recent versions of DSPy call a model with objects of their own, which OpenInference records as Python prints them. */
export const dspy: Dialect = {
  matches: (span) =>
    span.span.scope.name === 'openinference.instrumentation.dspy' && span.get('openinference.span.kind') === 'LLM',
  request(span) {
    const request = unprinted(asObject(span.value('input.value')).prompt);
    return isObject(request) ? readRequest(request) : undefined;
  },
  reply: (span) => readReply(responseOf(span)),
  usage(span) {
    const usage = asObject(responseOf(span).usage);
    return usageOf({
      input: usage.input_tokens,
      output: usage.output_tokens,
      cacheRead: usage.cache_read_tokens,
      cacheWrite: usage.cache_write_tokens,
      reasoning: usage.reasoning_tokens,
    });
  },
};

function responseOf(span: RecordedSpan): JsonObject {
  return asObject(unprinted(span.json('output.value')));
}

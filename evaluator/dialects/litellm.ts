import type { JsonObject } from '../../model/json.ts';
import { unprinted } from '../messages/printed.ts';
import { readReply } from '../messages/reply.ts';
import { readRequest } from '../messages/request.ts';
import type { Dialect } from './dialect.ts';
import type { RecordedSpan } from './recorded-span.ts';

/**
 * LiteLLM writes its GenAI attributes on the app's own span, if there is one, so each call overwrites the last.
 * Only the span with the provider's raw request and response is left of every call.
 */
export const liteLlm: Dialect = {
  matches: ({ span }) => span.name === 'raw_gen_ai_request',
  kind: (span) => (span.under('llm.').some(([key]) => /\.(?:messages|contents)$/.test(key)) ? 'model' : undefined),
  request: (span) => readRequest(bodiesOf(span)),
  reply: (span) => readReply(bodiesOf(span)),
};

/** The fields of both bodies, from keys of the form `llm.<provider>.<field>`. */
function bodiesOf(span: RecordedSpan): JsonObject {
  return Object.fromEntries(
    span.under('llm.').map(([key, value]) => [key.slice(key.indexOf('.') + 1), unprinted(value)]),
  );
}

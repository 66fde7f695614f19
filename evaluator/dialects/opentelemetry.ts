import { asText } from '../messages/values.ts';
import type { Dialect } from './dialect.ts';
import type { RecordedSpan } from './recorded-span.ts';

/** What any span can say, in OpenTelemetry's general conventions. */
export const openTelemetry: Dialect = {
  matches: () => true,
  error: (span) => (span.span.status === 'error' ? failureOf(span) : undefined),
  tags: (span) => ({
    sessionId: span.get('session.id') ?? span.get('gen_ai.conversation.id'),
    userId: span.get('user.id') ?? span.get('enduser.id'),
  }),
};

/** The message of a span that is known to have failed, without the stack trace that some producers append. */
export function failureOf(recorded: RecordedSpan): string {
  const { statusMessage, events, name } = recorded.span;
  const exception = events.findLast((event) => event.name === 'exception')?.attributes;
  const message = statusMessage || asText(exception?.get('exception.message')) || recorded.text('error.type');
  return message?.split(/\n {2,8}at |Traceback \(most recent call last\)/, 1)[0]?.trim() || `${name} failed`;
}

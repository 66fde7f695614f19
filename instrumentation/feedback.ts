import { cutText, messageOf } from '../model/text.ts';
import { currentTraceId } from './scope.ts';
import { state } from './state.ts';
import { warn } from './warn.ts';

export type Feedback = {
  /** Default: the trace that this code runs in. */
  traceId?: string;
  /** What was rated, such as `helpful`. */
  name: string;
  value: number | boolean;
  comment?: string;
  userId?: string;
};

const MAX_COMMENT_LENGTH = 10_000;

/**
 * Attaches a user's verdict to a trace. It is sent in the background, and never throws.
 *
 *     feedback({ traceId, name: 'helpful', value: false, comment: 'Out of date' });
 */
export function feedback(given: Feedback): void {
  if (!state.delivery) return;
  try {
    const { traceId = currentTraceId(), name, value, comment, userId: author } = given;
    if (!traceId) throw new Error('it needs a traceId outside a trace');
    if (!name) throw new Error('it needs a name');
    if (typeof value !== 'boolean' && !Number.isFinite(value)) throw new Error('its value must be a number or boolean');
    const shortened = comment ? cutText(comment, MAX_COMMENT_LENGTH) : undefined;
    state.delivery.feedback.add(JSON.stringify({ traceId, name, value, comment: shortened, author, source: 'user' }));
  } catch (error) {
    warn('bad feedback', `feedback was dropped: ${messageOf(error)}`);
  }
}

/** How long the evaluator waits, in milliseconds. Only tests change these. */
export const TIMING = {
  /** A trace settles when nothing more has arrived for this long, with and without its top span. */
  quietMs: 1000,
  incompleteQuietMs: 30_000,
  /** No trace waits longer than this to settle. */
  longestMs: 300_000,
  /** A batch costs some twenty statements however small it is, so work gathers this long after each. */
  gatherMs: 300,
  /** Metrics that cost money wait longer, since SDKs send a batch every 5 s. */
  paidQuietMs: 10_000,
  paidIncompleteQuietMs: 120_000,
  alertEveryMs: 60_000,
  /** The pause after a failed delivery. It doubles with each failure. */
  redeliveryMs: 2000,
  /** A connection that gives no answer for this long is taken for dead. */
  statementMs: 120_000,
};

export type Timing = typeof TIMING;

import { createHash } from 'node:crypto';
import { type Trace, topSpanOf } from '../../model/span.ts';

/**
 * A number from 0 up to 1 that every process computes alike for an id, which is taken if this is under its probability.
 * The salt keeps it independent of upstream samplers, which use the trace id's own bits.
 */
export function drawOf(id: string): number {
  return createHash('sha256').update(`tracegrade sampling ${id}`).digest().readUIntBE(0, 6) / 2 ** 48;
}

/** The probability with which the app's sampler kept the trace, if it says so with `ot=th`; else 1. */
export function upstreamProbability(trace: Trace): number {
  const top = topSpanOf(trace);
  if (!top?.traceState) return 1;
  const fields = /(?:^|,)\s*ot=([^,]*)/.exec(top.traceState)?.[1] ?? '';
  const threshold = /(?:^|;)th:([\da-f]{1,14})\s*(?:;|$)/.exec(fields)?.[1];
  return threshold ? Number(2n ** 56n - BigInt(`0x${threshold.padEnd(14, '0')}`)) / 2 ** 56 : 1;
}

import { messageOf } from '../model/text.ts';
import { RequestTooLarge } from '../otlp/limits.ts';
import { MalformedOtlp } from '../otlp/wire.ts';

/** Why a request was not stored. Each receiver translates the kind into its own status. */
export class Refusal extends Error {
  readonly kind: 'malformed' | 'too-large' | 'unsupported' | 'unavailable' | 'unauthenticated' | 'forbidden';

  constructor(kind: Refusal['kind'], message: string) {
    super(message);
    this.kind = kind;
  }
}

// 503 and not 429 for overload, because Python's exporter discards the batch on 429.
export const STATUSES = {
  malformed: { http: 400, grpc: 3 },
  'too-large': { http: 413, grpc: 8 },
  unsupported: { http: 415, grpc: 12 },
  unauthenticated: { http: 401, grpc: 16 },
  forbidden: { http: 403, grpc: 7 },
  unavailable: { http: 503, grpc: 14 },
} as const;

/** An unknown failure counts as passing, since a sender throws away whatever it is told not to retry. */
export function toRefusal(error: unknown): Refusal {
  if (error instanceof Refusal) return error;
  if (error instanceof MalformedOtlp) return new Refusal('malformed', error.message);
  if (error instanceof RequestTooLarge) return new Refusal('too-large', error.message);
  return new Refusal('unavailable', `cannot store traces now: ${messageOf(error)}`);
}

import { messageOf } from '../model/text.ts';
import { RequestTooLarge } from '../otlp/split.ts';
import { MalformedOtlp } from '../otlp/wire.ts';

/** Why a request was not stored. Each receiver translates the kind into its own status. */
export class Refusal extends Error {
  readonly kind: 'malformed' | 'too-large' | 'unsupported' | 'unavailable';

  constructor(kind: Refusal['kind'], message: string) {
    super(message);
    this.kind = kind;
  }
}

/** An unknown failure counts as passing, since a sender throws away whatever it is told not to retry. */
export function toRefusal(error: unknown): Refusal {
  if (error instanceof Refusal) return error;
  if (error instanceof MalformedOtlp) return new Refusal('malformed', error.message);
  if (error instanceof RequestTooLarge) return new Refusal('too-large', error.message);
  return new Refusal('unavailable', `cannot store traces now: ${messageOf(error)}`);
}

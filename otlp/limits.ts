// Size alone does not bound the work: two bytes can stand for a whole span, and one for an array.

/** Spans or log records in one request. The OpenTelemetry Collector's batches hold about 8,192. */
const MAX_RECORDS = 200_000;

/** Attributes, list items and other nested values in one request. */
const MAX_VALUES = 5_000_000;

/** Each fragment repeats its resource and scope, so a small request could otherwise become a huge one. */
export const MAX_SPLIT_BYTES = 256 * 2 ** 20;

export class RequestTooLarge extends Error {}

/** Counts what one request holds, and throws `RequestTooLarge` past a limit. */
export class Tally {
  readonly #maxValues: number;
  #records = 0;
  #values = 0;

  constructor(maxValues = MAX_VALUES) {
    this.#maxValues = maxValues;
  }

  record(): void {
    if (++this.#records > MAX_RECORDS) throw tooMany(MAX_RECORDS, 'records');
  }

  value(): void {
    if (++this.#values > this.#maxValues) throw tooMany(this.#maxValues, 'values');
  }
}

function tooMany(limit: number, things: string): RequestTooLarge {
  return new RequestTooLarge(`the request holds over ${limit.toLocaleString('en')} ${things}; send smaller batches`);
}

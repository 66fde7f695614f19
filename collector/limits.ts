/** A request's size, as sent and after decompression. It is the limit that the OTLP specification recommends. */
export const MAX_BODY_BYTES = 64 * 2 ** 20;

/** What all requests together may hold in memory before more are turned away. One request alone may pass it. */
export const MEMORY_BUDGET_BYTES = 48 * 2 ** 20;

export const RETRY_AFTER_SECONDS = 1;

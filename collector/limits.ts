/** A request's size, as sent and after decompression. It is the limit that the OTLP specification recommends. */
export const MAX_BODY_BYTES = 64 * 2 ** 20;

/** What all requests together may hold in memory before more are turned away. One request at a time stands outside it. */
export const MEMORY_BUDGET_BYTES = 48 * 2 ** 20;

/** How long a body may pause, and take in all, while it holds memory. Exporters give up after 10 to 30 s anyway. */
export const MAX_PAUSE_MS = 5000;
export const MAX_UPLOAD_MS = 30_000;

export const RETRY_AFTER_SECONDS = 1;

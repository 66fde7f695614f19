/** A trace's fragments are held in memory together, so a larger one is marked and not processed. */
export const MAX_TRACE_BYTES = 256 * 2 ** 20;

export const TRACE_TOO_LARGE = `the trace is over the limit of ${MAX_TRACE_BYTES / 2 ** 20} MiB`;

/** Distinct spans and log records. An agent that works for a day makes some thousands. */
export const MAX_TRACE_RECORDS = 100_000;

export const CHUNK_BYTES = 8 * 2 ** 20;

/** Groups traces, in order, so that each group's fragments can be read at once in little memory. */
export function chunkBySize<T>(traces: T[], bytesOf: (trace: T) => number): T[][] {
  const chunks: T[][] = [];
  let room = 0;
  for (const trace of traces) {
    room -= bytesOf(trace);
    if (room < 0 || chunks.length === 0) {
      chunks.push([]);
      room = CHUNK_BYTES - bytesOf(trace);
    }
    chunks.at(-1)?.push(trace);
  }
  return chunks;
}

/** Where what traces weigh is known only once they are loaded, so many are taken first. */
export const FIRST_PAGE_SIZE = 16;
const LARGEST_PAGE_SIZE = 1000;

/** How many to take next, when the last `size` came to so many bytes. */
export function nextPageSize(size: number, bytes: number): number {
  return Math.min(LARGEST_PAGE_SIZE, size * 4, Math.ceil((size * CHUNK_BYTES) / Math.max(1, bytes)));
}

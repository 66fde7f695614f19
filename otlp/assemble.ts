import type { LogRecord, Span, Trace } from '../model/span.ts';
import { decodeLogs, decodeSpans } from './decode.ts';
import type { Fragment } from './split.ts';

export class TooManyRecords extends Error {}

/** Builds a trace from its fragments, given in the order that they arrived. Repeats change nothing. */
export function assembleTrace(
  traceId: string,
  fragments: Pick<Fragment, 'signal' | 'body'>[],
  maxRecords = Infinity,
): Trace {
  const spans = new Map<string, Span>();
  const logs = new Map<string, LogRecord>();
  for (const { signal, body } of fragments) {
    if (signal === 'logs') addLogs(logs, decodeLogs(body));
    else {
      for (const span of decodeSpans(body)) {
        const known = spans.get(span.spanId);
        if (!known || supersedes(span, known)) spans.set(span.spanId, span);
      }
    }
    if (spans.size + logs.size > maxRecords) {
      throw new TooManyRecords(
        `the trace is over the limit of ${maxRecords.toLocaleString('en')} spans and log records`,
      );
    }
  }
  return {
    traceId,
    spans: [...spans.values()].sort(
      (a, b) => compare(a.startNs, b.startNs) || compare(a.endNs, b.endNs) || compare(a.spanId, b.spanId),
    ),
    logs: [...logs.values()].sort((a, b) => compare(a.timeNs, b.timeNs) || compare(a.spanId ?? '', b.spanId ?? '')),
  };
}

/** Picks between two copies of a span by their content alone, so that arrival order cannot matter. */
function supersedes(span: Span, known: Span): boolean {
  const order =
    compare(span.endNs, known.endNs) ||
    span.attributes.size - known.attributes.size ||
    compare(fingerprint(span), fingerprint(known));
  return order > 0;
}

/** Log records have no id. Equal ones in one request are distinct messages; in another request they are a retry. */
function addLogs(logs: Map<string, LogRecord>, records: LogRecord[]): void {
  const seen = new Map<string, number>();
  for (const record of records) {
    const content = fingerprint(record);
    const occurrence = (seen.get(content) ?? 0) + 1;
    seen.set(content, occurrence);
    logs.set(`${occurrence} ${content}`, record);
  }
}

function fingerprint(record: Span | LogRecord): string {
  return JSON.stringify(record, (_, value) => {
    if (value instanceof Map) return [...value];
    return typeof value === 'bigint' ? String(value) : value;
  });
}

function compare<T extends bigint | string>(a: T, b: T): number {
  return a < b ? -1 : a > b ? 1 : 0;
}

import { context, ROOT_CONTEXT } from '@opentelemetry/api';
import { ExportResultCode, suppressTracing } from '@opentelemetry/core';
import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-http';
import { JsonTraceSerializer } from '@opentelemetry/otlp-transformer';
import type { ReadableSpan } from '@opentelemetry/sdk-trace-base';
import { messageOf } from '../model/text.ts';
import { abandonOpenCalls } from './call.ts';
import { type Destination, positiveFromEnv } from './environment.ts';
import { Outbox } from './outbox.ts';
import { type Post, post, postBlocking } from './post.ts';
import { warn } from './warn.ts';

// Otherwise HTTP instrumentation would trace our own requests, without end.
const UNTRACED = suppressTracing(ROOT_CONTEXT);
const PATIENT_TIMEOUT_MS = 10_000;

/** Gets spans and feedback to the server: in the background while the app runs, and the rest when it exits. */
export class Delivery {
  readonly spans: Outbox<ReadableSpan>;
  /** Request bodies. */
  readonly feedback: Outbox<string>;
  readonly #destination: Destination;

  constructor(destination: Destination) {
    const { tracesUrl, feedbackUrl } = destination;
    const slowly = { ...destination, timeoutMs: Math.max(destination.timeoutMs, PATIENT_TIMEOUT_MS) };
    const [exporter, patientExporter] = [exporterFor(destination), exporterFor(slowly)];
    this.#destination = destination;
    this.spans = new Outbox({
      what: 'spans',
      url: tracesUrl,
      maxItems: positiveFromEnv('OTEL_BSP_MAX_QUEUE_SIZE') ?? 200_000,
      batchItems: positiveFromEnv('OTEL_BSP_MAX_EXPORT_BATCH_SIZE') ?? 512,
      delayMs: positiveFromEnv('OTEL_BSP_SCHEDULE_DELAY') ?? 500,
      sizeOf,
      send: (spans, patient) => context.with(UNTRACED, () => exportSpans(patient ? patientExporter : exporter, spans)),
    });
    this.feedback = new Outbox({
      what: 'feedback',
      url: feedbackUrl,
      maxItems: 10_000,
      batchItems: 1,
      delayMs: 0,
      sizeOf: (body) => body.length,
      send: ([body = ''], patient) =>
        context.with(UNTRACED, () => post({ url: feedbackUrl, body }, patient ? slowly : destination)),
    });
    process.on('beforeExit', this.#onIdle).on('exit', this.#onExit);
  }

  async flush(): Promise<void> {
    await Promise.all([this.spans.flush(), this.feedback.flush()]);
  }

  async close(): Promise<void> {
    await this.#finish();
    process.off('beforeExit', this.#onIdle).off('exit', this.#onExit);
  }

  async #finish(): Promise<void> {
    abandonOpenCalls();
    await Promise.all([this.spans.finish(), this.feedback.finish()]);
  }

  readonly #onIdle = (): void => void this.#finish();

  readonly #onExit = (): void => {
    const { tracesUrl, feedbackUrl } = this.#destination;
    try {
      abandonOpenCalls();
      const posts: Post[] = [
        ...this.spans
          .takeAll()
          .map((spans) => ({ url: tracesUrl, body: JsonTraceSerializer.serializeRequest(spans) ?? '' })),
        ...this.feedback.takeAll().map(([body = '']) => ({ url: feedbackUrl, body })),
      ];
      if (posts.length > 0) postBlocking(posts, this.#destination);
    } catch (error) {
      warn('exit', `could not send the last spans to ${new URL(tracesUrl).origin}: ${messageOf(error)}`);
    }
  };
}

function exporterFor({ tracesUrl, headers, timeoutMs, tls }: Destination): OTLPTraceExporter {
  // The exporter's timeout starts only once it is connected. The agent's covers a host that never answers.
  const httpAgentOptions = { ...tls, keepAlive: true, timeout: timeoutMs };
  return new OTLPTraceExporter({ url: tracesUrl, headers, timeoutMillis: timeoutMs, httpAgentOptions });
}

function exportSpans(exporter: OTLPTraceExporter, spans: ReadableSpan[]): Promise<void> {
  return new Promise((resolve, reject) => {
    exporter.export(spans, ({ code, error }) => {
      if (code === ExportResultCode.SUCCESS) resolve();
      else reject(error ?? new Error('the export failed'));
    });
  });
}

/** Roughly the bytes that a span holds and will take in a request. */
function sizeOf({ attributes, events }: ReadableSpan): number {
  let size = 500;
  for (const fields of [attributes, ...events.map((event) => event.attributes)]) {
    for (const key in fields) {
      const value = fields[key];
      size += typeof value === 'string' || Array.isArray(value) ? value.length : 0;
    }
  }
  return size;
}

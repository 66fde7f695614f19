import { context, ROOT_CONTEXT } from '@opentelemetry/api';
import { ExportResultCode, suppressTracing } from '@opentelemetry/core';
import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-http';
import { JsonTraceSerializer } from '@opentelemetry/otlp-transformer';
import type { ReadableSpan } from '@opentelemetry/sdk-trace-base';
import { messageOf } from '../model/text.ts';
import { type Destination, positiveFromEnv } from './environment.ts';
import { Outbox } from './outbox.ts';
import { type Post, post, postBlocking } from './post.ts';
import { abandonUnreadStreams } from './streams.ts';
import { warn } from './warn.ts';

// Otherwise HTTP instrumentation would trace our own requests, without end.
const UNTRACED = suppressTracing(ROOT_CONTEXT);

/** Gets spans and feedback to the server: in the background while the app runs, and the rest when it exits. */
export class Delivery {
  readonly spans: Outbox<ReadableSpan>;
  /** Request bodies. */
  readonly feedback: Outbox<string>;
  readonly #destination: Destination;

  constructor(destination: Destination) {
    const { tracesUrl, feedbackUrl, headers, timeoutMs, tls } = destination;
    const exporter = new OTLPTraceExporter({
      url: tracesUrl,
      headers,
      timeoutMillis: timeoutMs,
      // The exporter's timeout starts only once it is connected. The agent's covers a host that never answers.
      httpAgentOptions: { ...tls, keepAlive: true, timeout: timeoutMs },
    });
    const exportSpans = (spans: ReadableSpan[]): Promise<void> =>
      new Promise((resolve, reject) => {
        exporter.export(spans, ({ code, error }) => (code === ExportResultCode.SUCCESS ? resolve() : reject(error)));
      });
    this.#destination = destination;
    this.spans = new Outbox({
      what: 'spans',
      url: tracesUrl,
      maxItems: positiveFromEnv('OTEL_BSP_MAX_QUEUE_SIZE') ?? 200_000,
      batchItems: positiveFromEnv('OTEL_BSP_MAX_EXPORT_BATCH_SIZE') ?? 512,
      delayMs: positiveFromEnv('OTEL_BSP_SCHEDULE_DELAY') ?? 500,
      sizeOf,
      send: (spans) => context.with(UNTRACED, exportSpans, undefined, spans),
    });
    this.feedback = new Outbox({
      what: 'feedback',
      url: feedbackUrl,
      maxItems: 10_000,
      batchItems: 1,
      delayMs: 0,
      sizeOf: (body) => body.length,
      send: ([body = '']) => context.with(UNTRACED, () => post({ url: feedbackUrl, body }, destination)),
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
    abandonUnreadStreams();
    await Promise.all([this.spans.finish(), this.feedback.finish()]);
  }

  readonly #onIdle = (): void => void this.#finish();

  readonly #onExit = (): void => {
    const { tracesUrl, feedbackUrl } = this.#destination;
    try {
      abandonUnreadStreams();
      const posts: Post[] = [
        ...this.spans
          .takeAll()
          .map((spans) => ({ url: tracesUrl, body: JsonTraceSerializer.serializeRequest(spans) ?? '' })),
        ...this.feedback.takeAll().map(([body = '']) => ({ url: feedbackUrl, body })),
      ];
      if (posts.length > 0 && !postBlocking(posts, this.#destination)) throw new Error('it did not accept them');
    } catch (error) {
      warn('exit', `could not send the last spans to ${new URL(tracesUrl).origin}: ${messageOf(error)}`);
    }
  };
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

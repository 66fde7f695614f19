import { ProtobufTraceSerializer } from '@opentelemetry/otlp-transformer';
import type { ReadableSpan } from '@opentelemetry/sdk-trace-base';
import { observeSpans } from '../../instrumentation/setup.ts';
import { TRACEGRADE_ATTRIBUTES } from '../../model/attributes.ts';
import { callFlow, describeFlow, flowCallOf, flowOf, type TargetFunction } from './flow-call.ts';
import { spanSender } from './span-sender.ts';
import type { Target } from './target.ts';
import type { Destination } from './traces.ts';

/** Runs in this process. Whatever tracing the process has set up goes on as before. */
export async function functionTarget(fn: TargetFunction, destination: Destination): Promise<Target> {
  const flow = flowOf(fn, fn.name || 'function');
  const description = await describeFlow(flow);
  const send = spanSender(destination);
  const labels = new Set<unknown>();
  const spans = new Map<string, ReadableSpan[]>();
  const stop = observeSpans((span) => {
    if (!labels.has(span.attributes[TRACEGRADE_ATTRIBUTES.label])) return;
    const { traceId } = span.spanContext();
    if (!spans.get(traceId)?.push(span)) spans.set(traceId, [span]);
  });
  return {
    ...description,
    async run(evalCase, call) {
      labels.add(call.label);
      const reply = await callFlow(flow, flowCallOf(evalCase, call, description), call.onChunk);
      const ended = spans.get(reply.traceId ?? '') ?? [];
      spans.delete(reply.traceId ?? '');
      return {
        ...reply,
        sendTrace: () => send(ProtobufTraceSerializer.serializeRequest(ended) ?? new Uint8Array()),
      };
    },
    close: async () => stop(),
  };
}

import { JsonTraceSerializer } from '@opentelemetry/otlp-transformer';
import type { ReadableSpan } from '@opentelemetry/sdk-trace-base';
import type { RunContext } from '../../instrumentation/call.ts';
import { flow as wrap } from '../../instrumentation/flows.ts';
import { observeSpans } from '../../instrumentation/setup.ts';
import { type Target as Flow, targetOf } from '../../instrumentation/target.ts';
import { TRACEGRADE_ATTRIBUTES } from '../../model/attributes.ts';
import { callFlow, describeFlow, flowCallOf } from './flow-call.ts';
import type { Target } from './target.ts';
import { type Destination, sendTo } from './traces.ts';

/** A wrapped flow or agent, or any function of a row's input and its run context. */
export type TargetFunction = (input: never, context: RunContext) => unknown;

/** A plain function becomes a flow, so that the wrappers inside it share one trace. */
export function flowOf(fn: TargetFunction, name: string): Flow {
  return targetOf(fn) ?? (targetOf(wrap(name, fn)) as Flow);
}

/** Runs in this process. Whatever tracing the process has set up goes on as before. */
export async function functionTarget(fn: TargetFunction, destination: Destination): Promise<Target> {
  const flow = flowOf(fn, fn.name || 'function');
  const description = await describeFlow(flow);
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
        sendTrace: () => sendTo(destination, '/v1/traces', JsonTraceSerializer.serializeRequest(ended) ?? ''),
      };
    },
    close: async () => stop(),
  };
}

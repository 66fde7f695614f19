import { randomBytes } from 'node:crypto';
import { TRACEGRADE_ATTRIBUTES as KEYS } from '../../model/attributes.ts';
import type { Json } from '../../model/json.ts';
import { encodeRequest } from '../../otlp/json.ts';
import type { TargetReply } from './target.ts';

/** Tells our span from the app's, which may still be on their way. */
export const PARENT_SCOPE = 'tracegrade.run';

/** `end` gives an OTLP protobuf request. */
type ParentSpan = { traceId: string; traceparent: string; end(reply: TargetReply): Uint8Array };

/** A span around a call to an app that knows nothing of labels, so that its trace has one all the same. */
export function startParentSpan(name: string, label: string, input: Json | undefined): ParentSpan {
  const [traceId, spanId] = [randomBytes(16).toString('hex'), randomBytes(8).toString('hex')];
  const startTimeUnixNano = now();
  function end(reply: TargetReply): Uint8Array {
    const attributes = Object.entries({
      'gen_ai.operation.name': 'invoke_workflow',
      'gen_ai.workflow.name': name,
      [KEYS.label]: label,
      [KEYS.evaluation]: true,
      [KEYS.input]: JSON.stringify(input),
      [KEYS.output]: 'output' in reply ? JSON.stringify(reply.output) : undefined,
    }).flatMap(([key, value]): Json[] =>
      value === undefined ? [] : [{ key, value: { [value === true ? 'boolValue' : 'stringValue']: value } }],
    );
    const status: Json = 'error' in reply ? { code: 2, message: reply.error } : {};
    const times = { startTimeUnixNano, endTimeUnixNano: now() };
    const spans = [{ traceId, spanId, name: `invoke_workflow ${name}`, kind: 3, ...times, attributes, status }];
    return encodeRequest('traces', { resourceSpans: [{ scopeSpans: [{ scope: { name: PARENT_SCOPE }, spans }] }] })
      .request;
  }
  return { traceId, traceparent: `00-${traceId}-${spanId}-01`, end };
}

function now(): string {
  return `${Date.now()}000000`;
}

import type { Content } from '../../model/content.ts';
import { isObject, type Json } from '../../model/json.ts';
import { readRequest } from '../messages/request.ts';
import type { Dialect, Kind } from './dialect.ts';
import { genAiRequest } from './gen-ai.ts';
import type { RecordedSpan } from './recorded-span.ts';

const REQUEST = 'gcp.vertex.agent.llm_request';

/** Older versions and failed spans have no attributes, so the span's name is what tells its kind. */
const NAMES: [Kind, RegExp][] = [
  ['model', /^call_llm$/],
  // Parallel calls get one more span, for their merged results.
  ['other', /^execute_tool \(merged/],
  ['tool', /^(?:execute_tool (.+)|tool_response \[(.+)\])$/],
  ['agent', /^(?:invoke_agent (.+)|agent_run \[(.+)\])$/],
];

/** Google's Agent Development Kit. */
export const googleAdk: Dialect = {
  matches: (span) => span.span.scope.name === 'gcp.vertex.agent' || span.has(REQUEST),
  captureHint:
    'Set OTEL_SEMCONV_STABILITY_OPT_IN to gen_ai_latest_experimental and OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT to SPAN_ONLY. In older versions, unset ADK_CAPTURE_MESSAGE_CONTENT_IN_SPANS.',
  kind: kindOf,
  name({ span }) {
    const [, current, older] = NAMES.map(([, pattern]) => pattern.exec(span.name)).find(Boolean) ?? [];
    return current ?? older;
  },
  input: (span) => captured(span, kindOf(span) === 'tool' ? 'gcp.vertex.agent.tool_call_args' : REQUEST),
  output(span) {
    if (kindOf(span) !== 'tool') return captured(span, 'gcp.vertex.agent.llm_response');
    const response = captured(span, 'gcp.vertex.agent.tool_response');
    // A result that is not an object is wrapped in one.
    const wrapped = isObject(response) && Object.keys(response).join() === 'result' && !isObject(response.result);
    return wrapped ? response.result : response;
  },
  error(span) {
    // Attributes are set only after the work has succeeded, and the status is left unset.
    const kind = kindOf(span);
    const bare = span.span.attributes.size === 0 && span.span.status === 'unset';
    return bare && (kind === 'model' || kind === 'tool') ? `${span.span.name} failed` : undefined;
  },
  request(span) {
    const request = readRequest(captured(span, REQUEST)) ?? genAiRequest(span);
    return request && { ...request, messages: request.messages.flatMap(asOriginallySaid) };
  },
  tags: (span) => ({ sessionId: span.get('gcp.vertex.agent.session_id') }),
};

function kindOf({ span }: RecordedSpan): Kind | undefined {
  return NAMES.find(([, pattern]) => pattern.test(span.name))?.[0];
}

/** With capture off, the attributes stay and hold an empty object. */
function captured(span: RecordedSpan, key: string): Json | undefined {
  const text = span.get(key);
  return text === '{}' || text === '<not serializable>' ? undefined : span.json(key);
}

/** What other agents said and did is replayed to this one as notes under the role `user`. */
function asOriginallySaid(message: Content): Content[] {
  const [first, ...notes] = message.parts;
  if (!first || !('text' in first) || !first.text.startsWith('For context:') || notes.length === 0) return [message];
  const parts = notes.flatMap((note) => {
    const [intro] = ('text' in note && /^\[[^\]]{1,200}\] said:\s*/.exec(note.text)) || [];
    return intro && 'text' in note ? [{ text: note.text.slice(intro.length) }] : [];
  });
  return parts.length > 0 ? [{ role: 'model', parts }] : [];
}

// Describes a run once, and records it as each of several instrumentations would.

const json = JSON.stringify;
const bare = (value) => (typeof value === 'string' ? value : json(value));

export const system = (content) => ({ role: 'system', content });
export const user = (content) => ({ role: 'user', content });
export const said = (content) => ({ role: 'assistant', content });
/** Each call is `{ id, name, args, result }`. */
export const asks = (...calls) => ({ role: 'assistant', calls });
export const resultOf = (call) => ({ role: 'tool', call });

const node =
  (kind) =>
  (name, input, output, ...children) => ({ kind, name, input, output, children });
export const flow = node('flow');
export const agent = node('agent');
export const step = node('step');
export const guardrail = node('guardrail');
export const retriever = (query, documents, ...children) => node('retriever')('search', query, documents, ...children);
export const reranker = (query, documents) => node('reranker')('rerank', query, documents);
export const tool = (call, ...children) => node('tool')(call.name, call.args, call.result, ...children);
/** Every call reports 10 input and 2 output tokens. */
export const llm = (messages, reply, ...children) =>
  node('model')('chat', messages, typeof reply === 'string' ? said(reply) : reply, ...children);
/** A span with exactly these attributes. */
export const span = (name, attributes, ...children) => ({ name, attributes, children });
export const http = (...children) => span('POST /ask', { 'http.request.method': 'POST' }, ...children);
export const failed = (work, error) => ({ ...work, output: undefined, error });

function openAiMessage({ role, content = null, calls, call }) {
  if (call) return { role, tool_call_id: call.id, content: json(call.result) };
  const tool_calls = calls?.map(({ id, name, args }) => ({ id, function: { name, arguments: json(args) } }));
  return { role, content, tool_calls };
}

function genAiMessage({ role, content, calls = [], call }) {
  if (call) return { role, parts: [{ type: 'tool_call_response', id: call.id, response: call.result }] };
  const requests = calls.map(({ id, name, args }) => ({ type: 'tool_call', id, name, arguments: args }));
  return { role, parts: [...(content === undefined ? [] : [{ type: 'text', content }]), ...requests] };
}

function genkitMessage({ role, content, calls = [], call }) {
  if (call) return { role, content: [{ toolResponse: { name: call.name, output: call.result } }] };
  const requests = calls.map(({ name, args }) => ({ toolRequest: { name, input: args } }));
  return {
    role: role === 'assistant' ? 'model' : role,
    content: [...(content ? [{ text: content }] : []), ...requests],
  };
}

function flatten(prefix, value) {
  if (typeof value !== 'object') return { [prefix]: value };
  return Object.assign({}, ...Object.entries(value ?? {}).map(([key, item]) => flatten(`${prefix}.${key}`, item)));
}

function openInferenceMessage(message) {
  const { tool_calls, ...rest } = openAiMessage(message);
  return { message: { ...rest, tool_calls: tool_calls?.map((tool_call) => ({ tool_call })) } };
}

function flatMessage(message) {
  const { tool_calls, ...rest } = openAiMessage(message);
  return { ...rest, tool_calls: tool_calls?.map((call) => call.function) };
}

const pages = (texts) => texts?.map((page_content) => ({ page_content, metadata: {} }));

export const RECORDERS = {
  genAi({ kind, name, input, output }) {
    const operation = { flow: 'invoke_workflow', agent: 'invoke_agent', tool: 'execute_tool', retriever: 'retrieval' };
    const base = {
      'gen_ai.operation.name': kind === 'model' ? 'chat' : kind === 'reranker' ? 'rerank' : (operation[kind] ?? kind),
    };
    if (kind === 'model') {
      return {
        ...base,
        'gen_ai.request.model': 'gpt-4o-mini',
        'gen_ai.input.messages': json(input?.map(genAiMessage)),
        'gen_ai.output.messages': output && json([genAiMessage(output)]),
        ...(output && { 'gen_ai.usage.input_tokens': 10, 'gen_ai.usage.output_tokens': 2 }),
      };
    }
    if (kind === 'tool') {
      return {
        ...base,
        'gen_ai.tool.name': name,
        'gen_ai.tool.call.arguments': json(input),
        'gen_ai.tool.call.result': json(output),
      };
    }
    if (kind !== 'retriever' && kind !== 'reranker')
      return { ...base, 'tracegrade.input': json(input), 'tracegrade.output': json(output) };
    return {
      ...base,
      'gen_ai.retrieval.query.text': input,
      'gen_ai.retrieval.documents': json(output?.map((content) => ({ content }))),
    };
  },

  openInference({ kind, input, output }) {
    const base = {
      'openinference.span.kind': { flow: 'CHAIN', step: 'CHAIN', model: 'LLM' }[kind] ?? kind.toUpperCase(),
    };
    if (kind === 'model') {
      return {
        ...base,
        'llm.model_name': 'gpt-4o-mini',
        ...flatten('llm.input_messages', input?.map(openInferenceMessage)),
        ...flatten('llm.output_messages', output && [openInferenceMessage(output)]),
        ...flatten('llm.token_count', output && { prompt: 10, completion: 2 }),
      };
    }
    const documents = { retriever: 'retrieval.documents', reranker: 'reranker.output_documents' }[kind];
    if (!documents) return { ...base, 'input.value': bare(input), 'output.value': bare(output) };
    return {
      ...base,
      'input.value': input,
      ...flatten(
        documents,
        output?.map((content) => ({ document: { content } })),
      ),
    };
  },

  genkit({ kind, name, input, output }) {
    const values = {
      model: () => [
        input && { messages: input.map(genkitMessage) },
        output && { message: genkitMessage(output), usage: { inputTokens: 10, outputTokens: 2 } },
      ],
      retriever: () => [
        { query: { content: [{ text: input }] } },
        output && { documents: output.map((text) => ({ content: [{ text }] })) },
      ],
    };
    const [given, returned] = values[kind === 'reranker' ? 'retriever' : kind]?.() ?? [input, output];
    return {
      'genkit:name': kind === 'model' ? 'openai/gpt-4o-mini' : name,
      ...(['step', 'guardrail'].includes(kind) ? { 'genkit:type': 'flowStep' } : { 'genkit:metadata:subtype': kind }),
      'genkit:input': json(given),
      'genkit:output': json(returned),
    };
  },

  langfuse({ kind, input, output }) {
    const isModel = kind === 'model';
    const returned = isModel ? output && openAiMessage(output) : kind.startsWith('re') ? pages(output) : output;
    return flatten('langfuse.observation', {
      type: { flow: 'span', step: 'span', reranker: 'span', model: 'generation' }[kind] ?? kind,
      input: bare(isModel ? input?.map(openAiMessage) : input),
      output: bare(returned),
      model: isModel ? { name: 'gpt-4o-mini' } : undefined,
      usage_details: isModel && output ? json({ input: 10, output: 2 }) : undefined,
    });
  },

  mlflow({ kind, input, output }) {
    const isModel = kind === 'model';
    const completion = output &&
      isModel && { choices: [{ message: openAiMessage(output) }], usage: { prompt_tokens: 10, completion_tokens: 2 } };
    return {
      'mlflow.spanType': json({ flow: 'CHAIN', step: 'UNKNOWN', model: 'CHAT_MODEL' }[kind] ?? kind.toUpperCase()),
      'mlflow.spanInputs': json(
        isModel ? input && { model: 'gpt-4o-mini', messages: input.map(openAiMessage) } : input,
      ),
      'mlflow.spanOutputs': json(isModel ? completion : kind.startsWith('re') ? pages(output) : output),
    };
  },

  openLlmetry({ kind, name, input, output }) {
    if (kind === 'model') {
      return {
        'llm.request.type': 'chat',
        'gen_ai.request.model': 'gpt-4o-mini',
        ...flatten('gen_ai.prompt', input?.map(flatMessage)),
        ...flatten('gen_ai.completion', output && [flatMessage(output)]),
        ...flatten('gen_ai.usage', output && { prompt_tokens: 10, completion_tokens: 2 }),
      };
    }
    return {
      'traceloop.span.kind': { flow: 'workflow', agent: 'agent', tool: 'tool' }[kind] ?? 'task',
      'traceloop.entity.name': name,
      'traceloop.entity.input': input === undefined ? undefined : json({ args: [input], kwargs: {} }),
      'traceloop.entity.output': json(kind.startsWith('re') ? pages(output) : output),
      ...(kind === 'retriever' && { 'gen_ai.operation.name': 'vector_db_retrieve' }),
    };
  },
};

const TRACE_ID = 'ab'.repeat(16);
const START_NS = 1_800_000_000_000_000_000n;

/**
 * The trace of a run in which each step follows the last. A step may name a `dialect` of its own, run `alongside` the
 * step before it, carry `logs`, and override the span's `fields`.
 */
export function record(dialect, ...roots) {
  const trace = { traceId: TRACE_ID, spans: [], logs: [] };
  let clock = START_NS;
  const pending = roots.map((work) => ({ work, parent: null })).reverse();
  for (let next = pending.pop(); next; next = pending.pop()) {
    clock += 1_000_000n;
    if (next.ends) {
      next.ends.endNs = clock;
      continue;
    }
    const { work, parent } = next;
    const scope = { name: work.dialect ?? dialect, version: '' };
    const attributes = { ...(work.kind && RECORDERS[scope.name](work)), ...work.attributes };
    const recorded = {
      traceId: TRACE_ID,
      spanId: (trace.spans.length + 1).toString(16).padStart(16, '0'),
      parentSpanId: parent,
      remoteParent: false,
      traceState: '',
      name: work.name,
      kind: 'internal',
      startNs: work.alongside ? trace.spans.at(-1).startNs : clock,
      attributes: new Map(Object.entries(attributes).filter(([, value]) => value !== undefined)),
      droppedAttributes: 0,
      events: [],
      links: [],
      status: work.error ? 'error' : 'unset',
      statusMessage: work.error ?? '',
      resource: new Map([['service.name', 'shop']]),
      scope,
      ...work.fields,
    };
    trace.spans.push(recorded);
    for (const [eventName, body] of work.logs ?? []) {
      const { traceId, spanId, resource } = recorded;
      trace.logs.push({ traceId, spanId, timeNs: clock, eventName, body, attributes: new Map(), resource, scope });
    }
    pending.push({ ends: recorded });
    for (const child of work.children.toReversed()) pending.push({ work: child, parent: recorded.spanId });
  }
  return trace;
}

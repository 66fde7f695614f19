// How the workload's steps look in each of its two attribute conventions.
export type Usage = { input: number; output: number };
export type Call = { id: string; name: string; args: object; result: object };
/** Has one of: a text, the calls that the model asks for, or the call whose result it returns. */
export type Message = { role: string; text?: string; calls?: Call[]; call?: Call };

type Attributes = Record<string, string | number>;
type Dialect = {
  root(flow: string, prompt: string, response: string): Attributes;
  model(model: string, messages: Message[], output: Message, usage: Usage): Attributes;
  retriever(query: string, documents: { id: string; score: number; content: string }[]): Attributes;
  tool(call: Call): Attributes;
};

const json = JSON.stringify;

function flatMessage(prefix: string, { role, text, call, calls = [] }: Message): Attributes {
  const flat: Attributes = { [`${prefix}.message.role`]: role };
  if (text) flat[`${prefix}.message.content`] = text;
  if (call) {
    flat[`${prefix}.message.content`] = json(call.result);
    flat[`${prefix}.message.tool_call_id`] = call.id;
  }
  for (const [at, { id, name, args }] of calls.entries()) {
    const key = `${prefix}.message.tool_calls.${at}.tool_call`;
    flat[`${key}.id`] = id;
    flat[`${key}.function.name`] = name;
    flat[`${key}.function.arguments`] = json(args);
  }
  return flat;
}

export const openInference: Dialect = {
  root: (flow, prompt, response) => ({
    'openinference.span.kind': flow === 'agent' ? 'AGENT' : 'CHAIN',
    'input.value': prompt,
    'output.value': response,
  }),
  model: (model, messages, output, usage) =>
    Object.assign(
      {
        'openinference.span.kind': 'LLM',
        'llm.model_name': model,
        'llm.token_count.prompt': usage.input,
        'llm.token_count.completion': usage.output,
      },
      ...messages.map((message, at) => flatMessage(`llm.input_messages.${at}`, message)),
      flatMessage('llm.output_messages.0', output),
    ),
  retriever: (query, documents) =>
    Object.assign(
      { 'openinference.span.kind': 'RETRIEVER', 'input.value': query },
      ...documents.map(({ content, score }, at) => ({
        [`retrieval.documents.${at}.document.content`]: content,
        [`retrieval.documents.${at}.document.score`]: score,
      })),
    ),
  tool: ({ name, args, result }) => ({
    'openinference.span.kind': 'TOOL',
    'tool.name': name,
    'input.value': json(args),
    'input.mime_type': 'application/json',
    'output.value': json(result),
    'output.mime_type': 'application/json',
  }),
};

function partsMessage({ role, text, call, calls }: Message): object {
  if (call) return { role, parts: [{ type: 'tool_call_response', id: call.id, response: call.result }] };
  if (!calls) return { role, parts: [{ type: 'text', content: text }] };
  return { role, parts: calls.map(({ id, name, args }) => ({ type: 'tool_call', id, name, arguments: args })) };
}

const outputMessages = (output: Message): string =>
  json([{ ...partsMessage(output), finish_reason: output.calls ? 'tool_call' : 'stop' }]);

export const genAi: Dialect = {
  root: (flow, prompt, response) => ({
    'gen_ai.operation.name': flow === 'agent' ? 'invoke_agent' : 'invoke_workflow',
    'gen_ai.input.messages': json([partsMessage({ role: 'user', text: prompt })]),
    'gen_ai.output.messages': outputMessages({ role: 'assistant', text: response }),
  }),
  model: (model, messages, output, usage) => ({
    'gen_ai.operation.name': 'chat',
    'gen_ai.provider.name': model.startsWith('gpt') ? 'openai' : 'gcp.gemini',
    'gen_ai.request.model': model,
    'gen_ai.usage.input_tokens': usage.input,
    'gen_ai.usage.output_tokens': usage.output,
    'gen_ai.input.messages': json(messages.map(partsMessage)),
    'gen_ai.output.messages': outputMessages(output),
  }),
  retriever: (query, documents) => ({
    'gen_ai.operation.name': 'retrieval',
    'gen_ai.retrieval.query.text': query,
    'gen_ai.retrieval.documents': json(documents),
  }),
  tool: ({ id, name, args, result }) => ({
    'gen_ai.operation.name': 'execute_tool',
    'gen_ai.tool.name': name,
    'gen_ai.tool.call.id': id,
    'gen_ai.tool.call.arguments': json(args),
    'gen_ai.tool.call.result': json(result),
  }),
};

import { SpanKind } from '@opentelemetry/api';
import type { Call, Recipe } from './call.ts';
import { type ModelRequest, messagesOf, partsOfMessage, toolDefinitionsOf } from './model-request.ts';
import { type ModelResponse, type Reply, replyOf, StreamedReply } from './model-response.ts';
import { type AnyFunction, wrap } from './run.ts';
import { fieldsOf, type Named, optionsOf, recordValues } from './steps.ts';

type ChunkOrWhole<Result> = Result extends AsyncIterable<infer Chunk> | Generator<infer Chunk> ? Chunk : Result;

export type ModelOptions<Fn extends AnyFunction> = {
  /** Describes the call, if its first argument is not in a known shape. */
  request?: (...args: Parameters<Fn>) => ModelRequest | string;
  /** Describes the result, or each chunk of a stream, if it is not in a known shape. */
  response?: (result: ChunkOrWhole<Awaited<ReturnType<Fn>>>) => ModelResponse | string;
};

/**
 * A call to a model, named `provider/model`, or just `provider` if each request names its model. It understands text,
 * `ModelRequest` and `ModelResponse`, and the requests, responses and streams of OpenAI, Anthropic and Gemini.
 *
 *     const chat = model('openai', (request: ChatRequest) => openai.chat.completions.create(request));
 */
export function model<Fn extends AnyFunction>(named: Named<ModelOptions<Fn>>, fn: Fn): Fn {
  const { name, request, response } = optionsOf(named);
  const [provider, ...path] = name.split('/');
  const modelName = path.join('/') || undefined;
  const describe = (result: unknown): unknown => (response ? response(result as never) : result);
  const recipe: Recipe = {
    spanName: `chat ${modelName ?? provider}`,
    spanKind: SpanKind.CLIENT,
    attributes: {
      'gen_ai.operation.name': 'chat',
      'gen_ai.provider.name': provider,
      ...(modelName && { 'gen_ai.request.model': modelName }),
    },
    recordArguments(call, args): void {
      if (!recordRequest(call, request ? request(...(args as Parameters<Fn>)) : args[0])) {
        // The other arguments are request options, which hold keys.
        recordValues.recordArguments(call, args.slice(0, 1));
      }
    },
    recordResult(call, result): void {
      if (result === undefined) return;
      const streamed = result instanceof StreamedReply;
      const reply = streamed ? result.reply : replyOf(describe(result));
      recordReply(call, reply);
      if (!reply.parts) recordValues.recordResult(call, streamed ? result.unknownChunks?.result() : result);
    },
    gather(): ReturnType<Recipe['gather']> {
      const streamed = new StreamedReply();
      return { add: (chunk) => streamed.add(describe(chunk)), result: () => streamed };
    },
  };
  return wrap(recipe, fn);
}

/** Says whether the request's shape was known. */
function recordRequest(call: Call, request: unknown): boolean {
  const fields = fieldsOf(request);
  const config = fieldsOf(fields.config);
  const modelName = fieldsOf(fields.model).modelId ?? fields.model;
  if (typeof modelName === 'string') {
    call.set('gen_ai.request.model', modelName);
    call.span.updateName(`chat ${modelName}`);
  }
  const maxTokens = fields.maxTokens ?? fields.max_tokens ?? fields.max_completion_tokens ?? config.maxOutputTokens;
  const temperature = fields.temperature ?? config.temperature;
  if (typeof maxTokens === 'number') call.set('gen_ai.request.max_tokens', maxTokens);
  if (typeof temperature === 'number') call.set('gen_ai.request.temperature', temperature);
  const system = fields.system ?? fields.instructions ?? config.systemInstruction;
  if (system) call.setJson('gen_ai.system_instructions', partsOfMessage(system));
  call.setJson('gen_ai.tool.definitions', toolDefinitionsOf(fields.tools ?? config.tools));
  const messages = messagesOf(request);
  call.setJson('gen_ai.input.messages', messages);
  return messages !== undefined;
}

function recordReply(call: Call, { parts, finishReason, model: modelName, id, usage }: Reply): void {
  const reason = typeof finishReason === 'string' ? finishReason : undefined;
  if (reason) call.set('gen_ai.response.finish_reasons', [reason]);
  if (typeof modelName === 'string') call.set('gen_ai.response.model', modelName);
  if (typeof id === 'string') call.set('gen_ai.response.id', id);
  for (const key in usage) call.set(key, usage[key]);
  if (parts) call.setJson('gen_ai.output.messages', [{ role: 'assistant', parts, finish_reason: reason }]);
}

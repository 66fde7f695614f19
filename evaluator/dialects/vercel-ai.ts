import type { Json } from '../../model/json.ts';
import { readFinishReason, readReply } from '../messages/reply.ts';
import { readTools } from '../messages/tools.ts';
import { usageOf } from '../messages/usage.ts';
import { asList } from '../messages/values.ts';
import { type Dialect, kindTable } from './dialect.ts';
import type { RecordedSpan } from './recorded-span.ts';

const KINDS = kindTable({
  model: ['doGenerate', 'doStream'],
  embedding: ['doEmbed'],
  reranker: ['doRerank'],
  tool: ['toolCall'],
});

/** The Vercel AI SDK. From version 7 it writes the GenAI conventions, and only its metadata is read here. */
export const vercelAi: Dialect = {
  matches: (span) => span.has('ai.operationId') || span.span.scope.name === 'gen_ai',
  captureHint: "Leave recordInputs and recordOutputs on in the AI SDK's telemetry settings.",
  kind(span) {
    const operation = span.text('ai.operationId');
    return operation ? (KINDS.get(operation.slice(operation.lastIndexOf('.') + 1)) ?? 'step') : undefined;
  },
  name: (span) => span.text('ai.toolCall.name') ?? (isOuter(span) ? span.text('ai.telemetry.functionId') : undefined),
  input: (span) =>
    span.json('ai.toolCall.args') ??
    span.json('ai.toolCall.input') ??
    span.json('ai.prompt.messages') ??
    span.json('ai.prompt') ??
    span.json('ai.value'),
  output: (span) =>
    span.json('ai.toolCall.result') ??
    span.json('ai.toolCall.output') ??
    span.json('ai.response.object') ??
    (callsOf(span).length > 0 ? replyOf(span) : textOf(span)),
  reply: (span) => readReply(replyOf(span)),
  tools: (span) => (span.has('ai.prompt.tools') ? readTools(span.get('ai.prompt.tools')) : undefined),
  model: (span) => span.text('ai.response.model') ?? span.text('ai.model.id'),
  provider: (span) => span.text('ai.model.provider'),
  usage: (span) =>
    usageOf({
      input: span.get('ai.usage.inputTokens') ?? span.get('ai.usage.promptTokens') ?? span.get('ai.usage.tokens'),
      output: span.get('ai.usage.outputTokens') ?? span.get('ai.usage.completionTokens'),
      cacheRead: span.get('ai.usage.inputTokenDetails.cacheReadTokens') ?? span.get('ai.usage.cachedInputTokens'),
      cacheWrite: span.get('ai.usage.inputTokenDetails.cacheWriteTokens'),
      reasoning: span.get('ai.usage.outputTokenDetails.reasoningTokens') ?? span.get('ai.usage.reasoningTokens'),
    }),
  finishReason: (span) => readFinishReason(span.get('ai.response.finishReason') ?? span.get('ai.finishReason')),
  responseId: (span) => span.text('ai.response.id'),
  callId: (span) => span.text('ai.toolCall.id'),
  tags: (span) => ({ metadata: [...span.under('ai.telemetry.metadata.'), ...span.under('ai.settings.context.')] }),
};

function isOuter(span: RecordedSpan): boolean {
  return span.text('ai.operationId')?.includes('.do') === false;
}

// Before version 4, the keys start with `ai.result`.
function textOf(span: RecordedSpan): Json | undefined {
  return (
    span.get('ai.response.text') ??
    span.get('ai.response.object') ??
    span.get('ai.result.text') ??
    span.get('ai.result.object')
  );
}

function callsOf(span: RecordedSpan): Json[] {
  return asList(span.value('ai.response.toolCalls') ?? span.value('ai.result.toolCalls'));
}

function replyOf(span: RecordedSpan): Json | undefined {
  const content = textOf(span);
  const calls = callsOf(span);
  if (content === undefined && calls.length === 0) return undefined;
  const reasoning_content = span.get('ai.response.reasoning') ?? null;
  return { role: 'assistant', content: content ?? null, reasoning_content, tool_calls: calls };
}

import { readTools } from '../messages/tools.ts';
import { usageOf } from '../messages/usage.ts';
import { asObject, asText } from '../messages/values.ts';
import { type Dialect, kindTable } from './dialect.ts';

const KINDS = kindTable({
  model: ['CHAT_MODEL', 'LLM'],
  embedding: ['EMBEDDING'],
  retriever: ['RETRIEVER'],
  reranker: ['RERANKER'],
  tool: ['TOOL'],
  agent: ['AGENT'],
  flow: ['WORKFLOW'],
  guardrail: ['GUARDRAIL'],
  evaluator: ['EVALUATOR'],
});

/** MLflow Tracing. Every attribute is JSON text, plain strings too. */
export const mlflow: Dialect = {
  matches: (span) => span.has('mlflow.spanType') || span.has('mlflow.traceRequestId'),
  captureHint: "Call set_inputs and set_outputs on spans made by hand, and check MLflow's span processors.",
  kind: (span) => KINDS.get(span.json('mlflow.spanType')) ?? 'step',
  input: (span) => span.json('mlflow.spanInputs'),
  output: (span) => span.json('mlflow.spanOutputs'),
  tools: (span) => (span.has('mlflow.chat.tools') ? readTools(span.json('mlflow.chat.tools')) : undefined),
  model: (span) => asText(span.json('mlflow.llm.model') ?? span.json('model')),
  provider: (span) => asText(span.json('mlflow.llm.provider')),
  usage(span) {
    const counts = asObject(span.json('mlflow.chat.tokenUsage'));
    return usageOf({
      input: counts.input_tokens,
      output: counts.output_tokens,
      cacheRead: counts.cache_read_input_tokens,
      cacheWrite: counts.cache_creation_input_tokens,
    });
  },
  tags: (span) => ({ sessionId: span.json('session.id'), userId: span.json('user.id') }),
};

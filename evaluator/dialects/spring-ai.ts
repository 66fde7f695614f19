import { readDocuments } from '../messages/documents.ts';
import { type Dialect, kindTable } from './dialect.ts';

const KINDS = kindTable({ flow: ['chat_client'], tool: ['tool_call'], other: ['advisor', 'vector_store'] });

/** Spring AI's own observations. Its model calls follow the GenAI conventions. */
export const springAi: Dialect = {
  matches: (span) => span.has('spring.ai.kind'),
  kind: (span) => (span.get('db.operation.name') === 'query' ? 'retriever' : KINDS.get(span.get('spring.ai.kind'))),
  name: (span) => span.text('spring.ai.tool.definition.name'),
  input: (span) => span.value('spring.ai.tool.call.arguments') ?? span.get('db.vector.query.content'),
  output: (span) => span.json('spring.ai.tool.call.result'),
  documents(span) {
    const documents = span.value('db.vector.query.response.documents');
    return Array.isArray(documents) ? readDocuments(documents) : undefined;
  },
  callId: (span) => span.text('spring.ai.tool.call.id'),
  tags: (span) => ({ sessionId: span.get('spring.ai.chat.client.conversation.id') }),
};

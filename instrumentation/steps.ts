import { TRACEGRADE_ATTRIBUTES } from '../model/attributes.ts';
import { cutText } from '../model/text.ts';
import type { Call, Recipe } from './call.ts';
import { gatherChunks } from './chunks.ts';
import { type AnyFunction, wrap } from './run.ts';
import { capturesContent } from './scope.ts';
import { MAX_VALUE_LENGTH } from './serialize.ts';

/** A name, or options that include one. */
export type Named<Options = unknown> = string | ({ name: string } & Options);

export function optionsOf<Options>(named: Named<Options>): { name: string } & Partial<Options> {
  return (typeof named === 'string' ? { name: named } : named) as { name: string } & Partial<Options>;
}

/** Records a function's own argument and result, with their types. */
export const recordValues = {
  recordArguments: (call, args) => call.setJson(TRACEGRADE_ATTRIBUTES.input, inputOf(call, args)),
  recordResult: (call, result) => call.setJson(TRACEGRADE_ATTRIBUTES.output, result),
  gather: gatherChunks,
} satisfies Partial<Recipe>;

/**
 * Names a part of a flow, so that it shows in the trace and extractor rules can take its input or output.
 *
 *     const rerank = step('rerank', (documents: Document[]) => documents.slice(0, 3));
 */
export function step<Fn extends AnyFunction>(name: string, fn: Fn): Fn {
  return wrap({ ...recordValues, spanName: name, attributes: { [TRACEGRADE_ATTRIBUTES.kind]: 'step' } }, fn);
}

/**
 * A function that a model can ask for. A throw marks the call as failed.
 *
 *     const getOrder = tool({ name: 'getOrder', description: 'Finds an order' }, ({ id }) => orders.get(id));
 */
export function tool<Fn extends AnyFunction>(named: Named<{ description?: string }>, fn: Fn): Fn {
  const { name, description } = optionsOf(named);
  const recipe: Recipe = {
    spanName: `execute_tool ${name}`,
    attributes: {
      'gen_ai.operation.name': 'execute_tool',
      'gen_ai.tool.name': name,
      'gen_ai.tool.type': 'function',
      ...(description && { 'gen_ai.tool.description': description }),
    },
    recordArguments(call, args): void {
      // The AI SDK passes the call's id, and the whole conversation, as a second argument.
      const { toolCallId } = fieldsOf(args[1]);
      if (typeof toolCallId === 'string') call.set('gen_ai.tool.call.id', toolCallId);
      call.setJson('gen_ai.tool.call.arguments', toolCallId ? args[0] : (inputOf(call, args) ?? {}));
    },
    recordResult: (call, result) => call.setJson('gen_ai.tool.call.result', result),
    gather: gatherChunks,
  };
  return wrap(recipe, fn);
}

export type RetrieverOptions<Result> = {
  /** Picks the list of documents out of a result that is not such a list itself. */
  documents?: (result: Result) => unknown[];
};

/**
 * A search whose results become the trace's context. They are strings, or objects with their text in `text`,
 * `content` or `pageContent`, and optionally `id`, `score` and `metadata`.
 *
 *     const search = retriever('handbook', (query: string) => index.search(query));
 */
export function retriever<Fn extends AnyFunction>(named: Named<RetrieverOptions<Awaited<ReturnType<Fn>>>>, fn: Fn): Fn {
  const { name, documents } = optionsOf(named);
  const recipe: Recipe = {
    spanName: `retrieval ${name}`,
    attributes: { 'gen_ai.operation.name': 'retrieval', 'gen_ai.data_source.id': name },
    recordArguments(call, args): void {
      const query = typeof args[0] === 'string' ? args[0] : fieldsOf(args[0]).query;
      if (typeof query === 'string' && capturesContent())
        call.set('gen_ai.retrieval.query.text', cutText(query, MAX_VALUE_LENGTH));
      if (args.length > 1 || query !== args[0]) recordValues.recordArguments(call, args);
    },
    recordResult(call, result): void {
      const found = documents ? documents(result as Awaited<ReturnType<Fn>>) : listIn(result);
      call.set(TRACEGRADE_ATTRIBUTES.documentCount, found.length);
      call.setJson('gen_ai.retrieval.documents', found.map(documentOf));
    },
    gather(): ReturnType<Recipe['gather']> {
      const found: unknown[] = [];
      return { add: (document) => found.push(document), result: () => found };
    },
  };
  return wrap(recipe, fn);
}

/** Reads any value as a bag of unknown fields. */
export function fieldsOf(value: unknown): Record<string, unknown> {
  return typeof value === 'object' && value !== null ? (value as Record<string, unknown>) : {};
}

/** One argument is recorded as itself and several as a list. A run context that was handed on is not among them. */
function inputOf(call: Call, args: unknown[]): unknown {
  const own = args.length > 1 && args.at(-1) === call.runContext ? args.slice(0, -1) : args;
  return own.length > 1 ? own : own[0];
}

function listIn(result: unknown): unknown[] {
  if (result === undefined || result === null || result === '') return [];
  if (Array.isArray(result)) return result;
  const { documents, results, matches, hits } = fieldsOf(result);
  return [documents, results, matches, hits].find(Array.isArray) ?? [result];
}

function documentOf(item: unknown): unknown {
  if (typeof item === 'string') return { content: item };
  const { text, pageContent, ...rest } = fieldsOf(item);
  const content = text ?? pageContent;
  return typeof content === 'string' && !('content' in rest) ? { ...rest, content } : item;
}

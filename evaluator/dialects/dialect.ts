import type { ContextDocument, ToolDeclaration } from '../../model/eval-case.ts';
import type { Json } from '../../model/json.ts';
import type { StepKind, Usage } from '../../model/reconstruction.ts';
import type { FinishReason, ModelReply } from '../messages/reply.ts';
import type { ModelRequest } from '../messages/request.ts';
import type { RecordedSpan } from './recorded-span.ts';

/** A reranker is shown as a retriever and an evaluator as a guardrail, but they are reconstructed differently. */
export type Kind = StepKind | 'reranker' | 'evaluator';

/** `lost` tells which messages the sender's SDK dropped at its attribute limit. */
export type RecordedRequest = ModelRequest & { lost?: 'oldest' | 'newest' };

/** What a span says about the run as a whole. */
export type Tags = {
  sessionId?: Json;
  userId?: Json;
  label?: Json;
  /** It belongs to an evaluation run. */
  evaluation?: boolean;
  environment?: Json;
  version?: Json;
  reference?: Json;
  metadata?: Iterable<[string, Json]>;
};

/** All that a dialect can tell about a span. */
export type Reading = {
  kind: Kind;
  /** The name that the app gave it. Default: the span's. */
  name: string;
  /** Its own argument and result, with their types intact and without the instrumentation's envelope. */
  input: Json;
  output: Json;
  /** Why it failed. */
  error: string;
  /** Default: what `input` holds, in any vendor's shape. */
  request: RecordedRequest;
  /** Default: what `output` holds, in any vendor's shape. */
  reply: ModelReply;
  /** Default, for a retriever: what `output` holds. */
  documents: ContextDocument[];
  /** Default: the text in `input`. */
  query: string;
  /** How many documents it returned, where that is known without them. */
  documentCount: number;
  /** These default to what `request` and `reply` say. */
  tools: ToolDeclaration[];
  model: string;
  usage: Usage;
  finishReason: FinishReason;
  responseId: string;
  provider: string;
  /** The id of the call that a tool span carries out. */
  callId: string;
  /** The framework says that its run starts here, whatever is above. */
  isRoot: boolean;
  /** The app stopped reading its stream, or exited while it ran. */
  abandoned: boolean;
  /** It returned something, where that is known without its output. */
  answered: boolean;
  tags: Tags;
};

/**
 * One producer's way of recording LLM work. Its functions are pure, and are called only for the spans that it
 * matches and the fields that are needed. `undefined` passes the question to the next dialect that matches.
 */
export type Dialect = {
  matches(span: RecordedSpan): boolean;
  /** How to make this producer record prompts and replies. */
  captureHint?: string;
} & { [Field in keyof Reading]?: (span: RecordedSpan) => Reading[Field] | undefined };

/** Makes a lookup from a producer's own words for kinds. */
export function kindTable(words: { [K in Kind]?: string[] }): ReadonlyMap<Json | undefined, Kind> {
  return new Map(Object.entries(words).flatMap(([kind, names]) => names.map((name) => [name, kind as Kind] as const)));
}

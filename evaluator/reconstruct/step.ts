import type { ContextDocument, ToolDeclaration } from '../../model/eval-case.ts';
import type { Json } from '../../model/json.ts';
import type { Usage } from '../../model/reconstruction.ts';
import type { LogRecord, Span } from '../../model/span.ts';
import type { Dialect, Kind, Reading, RecordedRequest, Tags } from '../dialects/dialect.ts';
import { DIALECTS } from '../dialects/dialects.ts';
import { RecordedSpan } from '../dialects/recorded-span.ts';
import { readDocuments } from '../messages/documents.ts';
import { withThoughtApart } from '../messages/reasoning-text.ts';
import { type FinishReason, type ModelReply, readReply } from '../messages/reply.ts';
import { readRequest } from '../messages/request.ts';
import { queryIn } from './app-values.ts';

/** A span as the dialects read it, in its place in the tree. Content is read when it is first asked for. */
export class Step {
  readonly span: Span;
  readonly dialects: Dialect[];
  kind: Kind;
  /** Why it failed. */
  readonly error: string | undefined;
  parent: Step | undefined;
  readonly children: Step[] = [];
  /** Its place in a depth-first walk of the trace, and that of its last descendant. */
  position = -1;
  lastPosition = -1;
  readonly #recorded: RecordedSpan;
  // Null until read, since `undefined` means that it was not recorded.
  #request: RecordedRequest | undefined | null = null;
  #reply: ModelReply | undefined | null = null;

  constructor(span: Span, logs: readonly LogRecord[]) {
    const recorded = new RecordedSpan(span, logs);
    this.span = span;
    this.#recorded = recorded;
    this.dialects = DIALECTS.filter((dialect) => dialect.matches(recorded));
    this.kind = this.read('kind') ?? 'other';
    this.error = this.read('error');
  }

  /** What the first dialect that knows says, with no default. */
  read<Field extends keyof Reading>(field: Field): Reading[Field] | undefined {
    for (const dialect of this.dialects) {
      const value = dialect[field]?.(this.#recorded);
      if (value !== undefined) return value as Reading[Field];
    }
    return undefined;
  }

  /** Whether `other` is this step or is below it. */
  contains(other: Step): boolean {
    return other.position >= this.position && other.position <= this.lastPosition;
  }

  /** The name that the app gave it, which may be shorter than the span's. */
  get name(): string {
    return this.read('name') ?? this.span.name;
  }

  /** Its own argument, with its type intact. */
  get input(): Json | undefined {
    return this.read('input');
  }

  /** Its own result, with its type intact. */
  get output(): Json | undefined {
    return this.read('output');
  }

  get request(): RecordedRequest | undefined {
    if (this.#request === null) this.#request = this.read('request') ?? readRequest(this.input);
    return this.#request;
  }

  get reply(): ModelReply | undefined {
    if (this.#reply === null) this.#reply = withThoughtApart(this.read('reply') ?? replyIn(this.output));
    return this.#reply;
  }

  /** What it searched for. */
  get query(): string | undefined {
    return this.read('query') ?? queryIn(this.input);
  }

  /** What it returned, read as documents. */
  get documents(): ContextDocument[] | undefined {
    const documents = this.read('documents');
    if (documents) return documents;
    const { output } = this;
    return output === undefined ? undefined : readDocuments(output);
  }

  get tools(): ToolDeclaration[] | undefined {
    return this.read('tools') ?? this.request?.tools;
  }

  get model(): string | undefined {
    return this.read('model') ?? this.reply?.model ?? this.request?.model;
  }

  get usage(): Usage | undefined {
    return this.read('usage') ?? this.reply?.usage;
  }

  get finishReason(): FinishReason | undefined {
    const reason = this.read('finishReason') ?? this.reply?.finishReason;
    // Flattened messages leave the reason out, but the body beside them has it.
    return reason ?? (typeof this.output === 'object' ? readReply(this.output)?.finishReason : undefined);
  }

  /** Each dialect's tags, in order of precedence. */
  get tags(): Tags[] {
    const all: Tags[] = [];
    for (const dialect of this.dialects) {
      const tags = dialect.tags?.(this.#recorded);
      if (tags) all.push(tags);
    }
    return all;
  }
}

/** An output in no vendor's shape is a structured answer that the instrumentation has parsed. */
function replyIn(output: Json | undefined): ModelReply | undefined {
  if (output === undefined || output === null) return undefined;
  return readReply(output) ?? { content: { role: 'model', parts: [{ data: output }] } };
}

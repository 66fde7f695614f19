import type { Content } from './content.ts';
import type { Json } from './json.ts';

/** `value` is the document as it was extracted, where that is more than its text. */
export type ContextDocument = { text: string; id?: string; score?: number; metadata?: Json; value?: Json };

export type IntermediateEvent = { event_id: string; author: string; creation_timestamp?: string; content: Content };

export type ToolDeclaration = { name: string; description?: string; parameters?: Json };

/** One retrieval step. `documents` is how many it returned, or null if the trace does not say. */
export type Retrieval = { name: string; query?: string; documents: number | null; error?: string };

export const FINISH_REASONS = ['stop', 'length', 'content_filter', 'tool_call', 'error', 'abandoned', 'other'] as const;

/** What was asked, retrieved, done and answered. Traces and dataset rows both become this, and metrics read it. */
export type EvalCase = {
  id: string;
  /** The end user's current turn. Null: not recorded. */
  prompt: Content | null;
  /** The final answer. Null: there was none, as after a failure, unless `unrecorded` names it. */
  response: Content | null;
  context: ContextDocument[];
  /** The turns before the prompt, as far as they were recorded. */
  conversation_history: Content[];
  intermediate_events: IntermediateEvent[];
  system_instruction?: Content;
  reference?: Content;
  session_inputs?: Json;
  /** The flow's own argument, with its type intact, for running it again. */
  input?: Json;
  /** The flow's own result, with its type intact. */
  output?: Json;
  tools?: ToolDeclaration[];
  /** The rest of a model request in a file, in its vendor's own words: the model, the temperature and so on. */
  request_settings?: Record<string, Json>;
  /** Why the run as a whole failed. */
  error?: string;
  /** The retrieval steps that ran. Tells a retriever that found nothing from no retriever. */
  retrievals?: Retrieval[];
  /** Why the answering model call ended. `abandoned`: the app stopped reading, or exited. */
  finish_reason?: (typeof FINISH_REASONS)[number];
  /** The response is unrecorded, but the trace shows that there was one, as by the model's tokens. */
  answered?: true;
  /** Fields that the run may well have had, but that the trace does not hold, as when capture is off or a rule failed. */
  unrecorded?: ('prompt' | 'response' | 'context' | 'conversation_history' | 'intermediate_events')[];
  /** The other columns of a file. */
  extra?: Record<string, Json>;
  traceIds: string[];
};

export type CaseField = Exclude<keyof EvalCase, 'id' | 'traceIds'>;

/** A case that holds nothing, for the fields that a caller leaves out. */
export function emptyCase(): EvalCase {
  return {
    id: '',
    prompt: null,
    response: null,
    context: [],
    conversation_history: [],
    intermediate_events: [],
    traceIds: [],
  };
}

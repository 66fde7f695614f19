import { TRACEGRADE_ATTRIBUTES } from '../../model/attributes.ts';
import { type Json, jsonText } from '../../model/json.ts';
import type { TraceFacts } from '../../model/reconstruction.ts';
import type { Attributes } from '../../model/span.ts';
import { cutText } from '../../model/text.ts';
import type { Found } from './found.ts';
import type { Step } from './step.ts';

type RunTags = Pick<
  TraceFacts,
  'service' | 'version' | 'environment' | 'sessionId' | 'userId' | 'label' | 'metadata'
> & {
  reference: Found<Json> | undefined;
  evaluation: boolean;
};

const MAX_METADATA_KEYS = 64;
/** Tags are indexed and grouped by, and an index entry has a limited size. */
const MAX_TAG_LENGTH = 500;
/** LangChain and LangGraph keep their own bookkeeping in the app's metadata. */
const INTERNAL_KEY = /^(?:ls_|lc_|langgraph_|checkpoint_|versions$|_type$|__pregel)/;

export function tagText(value: Json | undefined): string | null {
  return value === undefined || value === null || value === '' ? null : cutText(jsonText(value), MAX_TAG_LENGTH);
}

/** What the spans say about the run as a whole. Where they differ, the outermost wins. */
export function tagsOf(steps: Step[], resource: Attributes | undefined): RunTags {
  const tags: RunTags = {
    service: tagText(resource?.get('service.name')),
    version: tagText(resource?.get('service.version')),
    environment: tagText(resource?.get('deployment.environment.name') ?? resource?.get('deployment.environment')),
    sessionId: null,
    userId: null,
    label: null,
    metadata: {},
    reference: undefined,
    evaluation: false,
  };
  const metadata = new Map<string, string>();
  for (const step of steps) {
    for (const said of step.tags) {
      tags.sessionId ??= tagText(said.sessionId);
      tags.userId ??= tagText(said.userId);
      tags.label ??= tagText(said.label);
      tags.evaluation ||= said.evaluation === true;
      tags.environment ??= tagText(said.environment);
      tags.version ??= tagText(said.version);
      if (said.reference !== undefined)
        tags.reference ??= { value: said.reference, spanIds: [step.span.spanId], rule: 'set by the app' };
      for (const [key, value] of said.metadata ?? []) {
        if (
          metadata.has(key) ||
          metadata.size >= MAX_METADATA_KEYS ||
          key.length > MAX_TAG_LENGTH ||
          INTERNAL_KEY.test(key)
        )
          continue;
        const text = tagText(value);
        if (text !== null) metadata.set(key, text);
      }
    }
  }
  tags.label ??= tagText(resource?.get(TRACEGRADE_ATTRIBUTES.label));
  if (metadata.size === 0) return tags;

  // Frameworks with no notion of a session or a user leave the app to put them in its metadata.
  const named = (pattern: RegExp): string | null => [...metadata].find(([key]) => pattern.test(key))?.[1] ?? null;
  tags.sessionId ??= named(/^(?:langfuse_?)?session[_.]?id$/i) ?? named(/^(?:conversation|thread|chat)[_.]?id$/i);
  tags.userId ??= named(/^(?:langfuse_?)?user[_.]?id$/i);
  tags.environment ??= named(/^environment$/);
  tags.metadata = Object.fromEntries(metadata);
  return tags;
}

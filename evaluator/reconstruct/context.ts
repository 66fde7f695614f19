import type { ContextDocument, Retrieval } from '../../model/eval-case.ts';
import type { Json } from '../../model/json.ts';
import { hasOwnText, looksLikeDocuments, readDocuments } from '../messages/documents.ts';
import { queryIn } from './app-values.ts';
import type { Found } from './found.ts';
import type { Outline } from './outline.ts';
import type { Step } from './step.ts';
import { byStart } from './steps.ts';
import type { ToolRun } from './tool-runs.ts';

/** One search for documents. `documents` is undefined if the trace does not say what it returned. */
export type Search = {
  step: Step;
  name: string;
  query: string | undefined;
  documents: ContextDocument[] | undefined;
  error: string | undefined;
  rule: string;
};

/** The searches in a trace, in the order that they started. Call it once: it settles which steps are retrievers. */
export function searchesOf(outline: Outline, runs: ToolRun[], retrieverTools: string[] = []): Search[] {
  const searches: Search[] = [];
  /** Descendants come first, so that a step knows what is inside it. */
  let nearestModel: Step | undefined;
  for (const step of outline.steps.toReversed()) {
    const last = searches.at(-1);
    const holdsSearch = last !== undefined && step.contains(last.step);
    if (step.kind === 'model') nearestModel = step;
    else if (step.kind === 'retriever') {
      const search = searchBy(step, 'retrieval step');
      // A retriever around others merges or filters what they found, and has the last word.
      if (holdsSearch && !search.documents?.some(hasOwnText) && search.documents?.length !== 0) continue;
      while (searches.length > 0 && step.contains((searches.at(-1) as Search).step)) searches.pop();
      searches.push(search);
    } else if (step.kind === 'step' && !(nearestModel && step.contains(nearestModel))) {
      if (holdsSearch) last.query ??= step.query;
      // A vector store may record only ids, while the step around it returns the text.
      const known = holdsSearch && (last.documents?.length === 0 || last.documents?.some(hasOwnText));
      if (known || !returnsDocuments(step)) continue;
      if (holdsSearch) searches.pop();
      step.kind = 'retriever';
      searches.push(searchBy(step, 'document-shaped output'));
    }
  }
  for (const run of runs) if (retrieverTools.includes(run.call.name)) searches.push(searchThrough(run));
  if (searches.length > 0) return searches.sort((a, b) => byStart(a.step, b.step));
  // A reranker only passes documents on, unless nothing else shows them.
  return outline.steps.filter((step) => step.kind === 'reranker').map((step) => searchBy(step, 'reranking step'));
}

/** Steps that are given documents and return documents only pass them on. */
function returnsDocuments(step: Step): boolean {
  return step.error === undefined && looksLikeDocuments(step.output) && !holdsDocuments(step.input);
}

function holdsDocuments(input: Json | undefined): boolean {
  if (typeof input !== 'object' || input === null) return false;
  return (
    looksLikeDocuments(input) || Object.values(input).some((item) => Array.isArray(item) && looksLikeDocuments(item))
  );
}

function searchBy(step: Step, rule: string): Search {
  const { name, error } = step;
  const documents = error === undefined ? step.documents : undefined;
  return { step, name, query: step.query, documents, error, rule };
}

function searchThrough({ call, result, step }: ToolRun): Search {
  const returned = result?.error === undefined ? result?.response : undefined;
  const documents = returned === undefined || returned === null ? undefined : readDocuments(returned);
  return { step, name: call.name, query: queryIn(call.args), documents, error: result?.error, rule: 'retriever tool' };
}

/** The documents in the order found. One that a later search finds again is listed once. */
export function contextOf(searches: Search[], { mainCalls }: Outline): Found<ContextDocument[]> | undefined {
  const value: ContextDocument[] = [];
  const seen = new Set<string>();
  for (const { documents = [] } of searches) {
    // Looking in an empty set would still hash the whole text.
    const isNew = ({ text }: ContextDocument): boolean => seen.size === 0 || !seen.has(text);
    for (const document of documents) if (hasOwnText(document) && isNew(document)) value.push(document);
    if (searches.length > 1) for (const { text } of documents) seen.add(text);
  }
  if (value.length > 0) {
    const rule = [...new Set(searches.map((search) => search.rule))].join(', ');
    return { value, spanIds: searches.map(({ step }) => step.span.spanId), rule };
  }
  const call = searches.length === 0 ? mainCalls.at(-1) : undefined;
  const given = call?.first((step) => step.read('documents'));
  return call && given?.length
    ? { value: given, spanIds: call.spanIds, rule: 'documents given to the model' }
    : undefined;
}

export function retrievalOf({ step, name, query, documents, error }: Search): Retrieval {
  const retrieval: Retrieval = { name, documents: step.read('documentCount') ?? documents?.length ?? null };
  if (query !== undefined) retrieval.query = query;
  if (error !== undefined) retrieval.error = error;
  return retrieval;
}

/** Whether a search returned documents whose text the trace does not hold. */
export function lacksText(search: Search): boolean {
  return search.error === undefined && retrievalOf(search).documents !== 0 && !search.documents?.some(hasOwnText);
}

import { textOf } from '../../model/content.ts';
import type { ContextDocument } from '../../model/eval-case.ts';
import { isObject, type Json, type JsonObject, jsonText } from '../../model/json.ts';
import { readParts } from './parts.ts';
import { asList, asNumber, asObject, asText, fieldsOf, structured } from './values.ts';

const LIST_KEYS = [
  ...['documents', 'docs', 'nodes', 'source_nodes', 'source_documents', 'sourceDocuments', 'chunks', 'passages'],
  ...['context', 'contexts', 'results', 'matches', 'hits', 'points', 'items', 'data', 'result', 'output'],
];
const TEXT_KEYS = [
  ...['pageContent', 'page_content', 'text', 'content', 'document', 'chunk', 'chunk_text', 'passage', 'snippet'],
  'body',
];
/** Where vector stores and LlamaIndex keep the document inside a hit. */
const HOLDER_KEYS = ['node', 'document', 'payload', '_source', 'fields', 'properties', 'metadata', 'text_resource'];

/**
 * Turns any value into documents: a list gives one for each item, as does an object that holds a list under a usual
 * key. A document whose text cannot be found has its JSON as text.
 */
export function readDocuments(value: Json | undefined): ContextDocument[] {
  return itemsOf(structured(value))
    .filter((item) => item !== null && item !== '')
    .map(readDocument);
}

function itemsOf(value: Json | undefined): Json[] {
  if (!isObject(value) || textIn(value) !== undefined) return asList(value);
  const key = LIST_KEYS.find((name) => typeof value[name] === 'object' && value[name] !== null);
  // A graph's state may keep them under any key.
  const list = key === undefined ? Object.values(value).find(isPlainlyDocuments) : value[key];
  if (list === undefined) return Object.keys(value).length > 0 ? [value] : [];
  // Chroma answers with one list for each query.
  const byQuery = Array.isArray(list) && key === 'documents' && list.every(Array.isArray) && value.ids;
  return byQuery ? list.flat() : itemsOf(list);
}

function readDocument(item: Json): ContextDocument {
  // LangChain's scored searches give pairs.
  if (Array.isArray(item) && item.length === 2 && isObject(item[0]) && typeof item[1] === 'number') {
    return { ...readDocument(item[0]), score: item[1] };
  }
  if (!isObject(item)) return typeof item === 'string' ? { text: item } : { text: jsonText(item), value: item };
  const fields = fieldsOf(item);
  const holder = HOLDER_KEYS.map((key) => asObject(fields[key]));
  const text = textIn(fields) ?? holder.map(textIn).find((found) => found !== undefined);
  const document: ContextDocument = { text: text ?? jsonText(item) };
  const node = asObject(fields.node);
  const metadata = structured(fields.metadata ?? fields.meta ?? node.metadata);
  const id = fields.id ?? fields.id_ ?? fields._id ?? node.id_ ?? asObject(metadata).id;
  const score = asNumber(scoreIn(fields) ?? asObject(metadata).score);
  if (asText(id) || typeof id === 'number') document.id = String(id);
  if (score !== undefined) document.score = score;
  if (metadata) document.metadata = metadata;
  document.value = item;
  return document;
}

function scoreIn(fields: JsonObject): Json | undefined {
  return fields.score ?? fields._score ?? fields.relevance_score ?? fields.similarity;
}

function textIn(fields: JsonObject): string | undefined {
  for (const key of TEXT_KEYS) {
    const text = fields[key];
    if (typeof text === 'string') return text;
  }
  // A Genkit document's content is a list of parts.
  const parts = Array.isArray(fields.content) ? readParts(fields.content).filter((part) => 'text' in part) : [];
  return parts.length > 0 ? textOf({ role: 'user', parts }) : undefined;
}

/** Whether a document has text of its own, and is not just an id or a record shown as JSON. */
export function hasOwnText({ text, value }: ContextDocument): boolean {
  if (!isObject(value) || !text.startsWith('{')) return text !== '';
  const described = Object.values(asObject(value.metadata)).some(
    (item) => typeof item === 'string' && item.includes(' '),
  );
  return described || Object.keys(value).some((key) => !['id', 'score', 'distance', 'metadata'].includes(key));
}

/** Whether a value that nothing marks as retrieved is plainly a list of documents. */
export function looksLikeDocuments(value: Json | undefined): boolean {
  const items = itemsOf(value);
  return items.length > 0 && items[0] !== value && items.every(isPlainlyDocument);
}

function isPlainlyDocuments(value: Json): boolean {
  return Array.isArray(value) && value.length > 0 && value.every(isPlainlyDocument);
}

function isPlainlyDocument(item: Json): boolean {
  const fields = fieldsOf(asObject(Array.isArray(item) ? item[0] : item));
  if (typeof (fields.pageContent ?? fields.page_content) === 'string') return true;
  if (fields.role || fields.type || fields.tool_call_id || textIn(asObject(fields.node ?? fields)) === undefined)
    return false;
  return scoreIn(fields) !== undefined || isObject(fields.metadata);
}

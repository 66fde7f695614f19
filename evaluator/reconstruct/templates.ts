import { type Content, contentOf, textOf } from '../../model/content.ts';
import type { Kind } from '../dialects/dialect.ts';
import { askedIn } from './app-values.ts';
import type { Search } from './context.ts';
import type { Found } from './found.ts';
import { type Outline, REACH } from './outline.ts';
import type { Step } from './step.ts';
import { isProse, isSlot, lastSlot } from './wording.ts';

const SEES_THE_QUESTION = new Set<Kind>(['step', 'guardrail', 'embedding']);
const MAX_DOCUMENTS = 100;

/** Takes the user's own words out of a message, where the trace shows that it is a template around them. */
export function withoutTemplate(message: Found<Content>, outline: Outline, searches: Search[]): Found<Content> {
  const text = textOf(message.value).trim();
  const calls = outline.modelCalls.slice(0, REACH);
  const documents = searches.flatMap((search) => search.documents ?? []).slice(0, MAX_DOCUMENTS);
  const holdsDocuments = documents.some((document) => isProse(document.text) && text.includes(document.text));
  const notTheUsers = new Set([...calls.map((call) => call.answerText), ...documents.map((document) => document.text)]);
  const found = (words: string, rule: string, spanIds = message.spanIds): Found<Content> => {
    return { value: contentOf('user', words), spanIds, rule };
  };

  for (const { step, words } of earlierInputs(outline, searches)) {
    if (words === '' || notTheUsers.has(words)) continue;
    if (words === text) return message;
    // A search for one line of what the user wrote is no sign of a template, unless its documents are there too.
    if (isSlot(text, words) && (holdsDocuments || (text.endsWith(words) && isProse(words)))) {
      return found(words, `input of the ${step.kind}, found in a template`, [step.span.spanId]);
    }
  }

  const words = lastSlot(text);
  if (words === text || notTheUsers.has(words) || !isProse(words)) return message;
  if (calls.some(({ promptText }) => !promptText.includes(text) && isSlot(promptText, words))) {
    return found(words, 'text shared by the templates of two calls');
  }
  const label = text.slice(0, text.lastIndexOf(words)).slice(-20);
  const labelled = holdsDocuments && /(?:question|query): *$/i.test(label);
  return labelled ? found(words, 'the question that follows the documents') : message;
}

/** What searches and other steps were given before the last main call. */
function earlierInputs({ steps, mainCalls }: Outline, searches: Search[]): { step: Step; words: string }[] {
  const until = mainCalls.at(-1)?.step.span.startNs ?? 0n;
  const others = steps.filter(({ kind, span }) => SEES_THE_QUESTION.has(kind) && span.startNs <= until);
  return [
    ...searches.slice(0, REACH).map(({ step, query = '' }) => ({ step, words: query.trim() })),
    ...others.slice(0, REACH).map((step) => ({ step, words: textOf(askedIn(step.input).question).trim() })),
  ];
}

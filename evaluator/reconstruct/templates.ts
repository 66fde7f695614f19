import { type Content, contentOf, textOf } from '../../model/content.ts';
import type { ContextDocument } from '../../model/eval-case.ts';
import type { Kind } from '../dialects/dialect.ts';
import { askedIn } from './app-values.ts';
import type { Call } from './call.ts';
import type { Search } from './context.ts';
import type { Found } from './found.ts';
import { type Outline, REACH } from './outline.ts';
import type { Step } from './step.ts';
import { isProse, isQuestion, isSlot, lastSlot } from './wording.ts';

const SEES_THE_QUESTION = new Set<Kind>(['step', 'guardrail', 'embedding']);
const MAX_DOCUMENTS = 100;
const QUESTION_LABEL =
  /(?:question|query|frage|pregunta|pergunta|domanda|vraag|вопрос|问题|問題|質問|질문)(?: ?[:：]|>)(?<!<\/\w{1,20}>)/i;
/** A document, a closing tag, a line with a label of its own, or a new paragraph after a question mark. */
const SLOT_END = /\0|<\/\w|\n[#*\p{L} ]{1,30}[:：]|(?<=[?？])\n\n/u;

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
    if (holdsDocuments && !text.includes(words) && calls.some((call) => sentJustBefore(call, words, text))) {
      return found(words, `input of the ${step.kind}, sent before the documents`, [step.span.spanId]);
    }
    // A template may run on after the question, as is usual in scripts without spaces.
    const inside =
      isSlot(text, words) ||
      (isQuestion(words) && text.includes(words) && !documents.some((document) => document.text.includes(words)));
    // A search for one line of what the user wrote is no sign of a template, unless its documents are there too.
    if (holdsDocuments ? inside : isSlot(text, words) && text.endsWith(words) && isProse(words)) {
      return found(words, `input of the ${step.kind}, found in a template`, [step.span.spanId]);
    }
  }

  const words = lastSlot(text);
  const shared = ({ promptText }: Call): boolean => !promptText.includes(text) && isSlot(promptText, words);
  if (words !== text && !notTheUsers.has(words) && isProse(words) && calls.some(shared)) {
    return found(words, 'text shared by the templates of two calls');
  }
  const labelled = holdsDocuments ? labelledQuestion(text, documents) : '';
  return isProse(labelled) && !notTheUsers.has(labelled)
    ? found(labelled, 'the question beside the documents')
    : message;
}

/** What stands under the last label or tag that says "question". A label inside a document does not count. */
function labelledQuestion(text: string, documents: ContextDocument[]): string {
  const frame = documents.reduce(
    (rest, document) => (isProse(document.text) ? rest.replace(document.text, '\0') : rest),
    text,
  );
  const pieces = frame.split(QUESTION_LABEL);
  const [words = ''] = pieces.length > 1 ? (pieces.at(-1) ?? '').trimStart().split(SLOT_END, 1) : [];
  return words.trim();
}

/** Whether a call's request ends in two messages from the user, with these texts. */
function sentJustBefore({ request }: Call, ...texts: [string, string]): boolean {
  const last = request?.messages.slice(-2) ?? [];
  return texts.every((text, at) => last[at]?.role === 'user' && textOf(last[at]).trim() === text);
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

import { type Content, contentOf, textOf } from '../../model/content.ts';
import { isObject, type Json } from '../../model/json.ts';
import { splitConversation } from '../messages/conversation.ts';
import { looksLikeDocuments } from '../messages/documents.ts';
import { structured } from '../messages/values.ts';
import { askedIn, stringsIn } from './app-values.ts';
import type { Call } from './call.ts';
import type { Search } from './context.ts';
import type { Found } from './found.ts';
import { framesAround, type Outline, REACH } from './outline.ts';
import type { Step } from './step.ts';
import { withoutTemplate } from './templates.ts';
import { isPlaceholder, isPrintedObject, isProse, isSlot, lastSlot } from './wording.ts';

/** `earlier` is the messages that a flow or an agent was given together with the question. */
export type Question = Found<Content> & { earlier: Content[] };

/** The user's current turn: from the run's own argument if that was recorded, and otherwise from a model's input. */
export function questionOf(
  outline: Outline,
  frames: Step[],
  answering: Call | undefined,
  searches: Search[],
): Question | undefined {
  const calls = outline.mainCalls.filter(({ step }) => answering && step.span.startNs <= answering.step.span.startNs);
  for (const frame of frames.slice(0, REACH)) {
    const question = givenTo(frame, calls);
    if (!question) continue;
    // Only a step around the searches too is sure to have been given the question before any template.
    const outermost = searches.every(({ step }) => frame.contains(step));
    return outermost ? question : { ...question, ...withoutTemplate(question, outline, searches) };
  }
  const question = tracedBack(calls, frames.length);
  return question && { ...question, ...withoutTemplate(question, outline, searches) };
}

/** Follows the answering call's turn back through the calls that it derives from. */
function tracedBack(calls: Call[], depth: number): Question | undefined {
  // The middle of a tool loop adds nothing to its first and last calls.
  const ends = calls.filter(
    (call, at) => !(call.toolRequests.length > 0 && calls[at - 1]?.toolRequests.length && calls[at + 1]),
  );
  let found: { question: Question; call: Call } | undefined;
  for (const call of ends.slice(-REACH).reverse()) {
    const question = sentTo(call, depth);
    if (question && (!found || leadsTo(call, question, found.call, found.question))) found = { question, call };
  }
  return found?.question;
}

/** The user's turn as one call, or a step around it that is not around the whole run, received it. */
function sentTo(call: Call, depth: number): Question | undefined {
  for (const frame of framesAround(call).slice(depth, depth + REACH)) {
    const question = givenTo(frame, [call]);
    if (question) return question;
  }
  const { request, spanIds } = call;
  const value = request?.lost === 'newest' ? null : splitConversation(request?.messages ?? []).prompt;
  return value ? { value, earlier: [], spanIds, rule: "the model's last user message" } : undefined;
}

/** Whether a later call's turn derives from an earlier call's, so that the earlier one is nearer to the user. */
function leadsTo(call: Call, question: Question, laterCall: Call, later: Question): boolean {
  const [text, laterText] = [textOf(question.value).trim(), textOf(later.value).trim()];
  if (text === laterText) return later.earlier.length < question.earlier.length;
  const { history } = splitConversation(laterCall.request?.messages ?? []);
  if (history.some((turn) => turn.role === 'user' && textOf(turn).trim() === text)) {
    // In a tool loop, a later user message is the framework's note. After an answer, it is the user's next turn.
    return call.answer === null || /^(?:observation|tool|error|validation)\b/i.test(laterText);
  }
  if (isSlot(laterText, text)) return true;
  // The later turn is this call's reply, such as a rewritten question, in place of the user's words.
  const replaced = isProse(call.answerText) && isSlot(laterText, call.answerText);
  return replaced && !isSlot(laterText, lastSlot(text));
}

/** The user's turn in a step's own argument. `calls` are the model calls that it may have reached. */
function givenTo(frame: Step, calls: Call[]): Question | undefined {
  const input = frame.kind === 'retriever' ? frame.query : frame.input;
  if (input === undefined || input === null) return undefined;
  const found = (value: Content, earlier: Content[] = []): Question => {
    return { value, earlier, spanIds: [frame.span.spanId], rule: `input of the ${frame.kind}` };
  };
  const parsed = structured(input);
  // JSON that reached the model as it is was the user's own text.
  if (typeof input === 'string' && parsed !== input && calls[0]?.promptText === input.trim())
    return found(contentOf('user', input));

  const { question, messages = [] } = askedIn(parsed);
  const { prompt, history } = splitConversation(messages);
  if (question && !(isObject(parsed) && isSystemText(question, calls))) {
    const text = textOf(question);
    // An id by which the app looked the question up, or an object that could not be recorded, is not the question.
    const doubtful = !isProse(text) || isPlaceholder(text) || isPrintedObject(text);
    const turns = doubtful ? userTurnsIn(calls) : [];
    if (turns.length > 0 && !turns.some((turn) => turn.includes(text))) return undefined;
    return found(question, textOf(prompt) === text ? history : messages);
  }
  if (messages.length > 0) return prompt ? found(prompt, history) : undefined;
  const words = wordsIn(parsed, userTurnsIn(calls));
  return words === undefined ? undefined : found(contentOf('user', words));
}

/** An app may well call its instructions `prompt`. */
function isSystemText(content: Content, calls: Call[]): boolean {
  const text = textOf(content).trim();
  const { system } = splitConversation(calls.at(-1)?.request?.messages ?? []);
  return textOf(system).trim() === text && !userTurnsIn(calls).includes(text) && text !== '';
}

function userTurnsIn(calls: Call[]): string[] {
  const messages = [...new Set([calls[0], calls.at(-1)])].flatMap((call) => call?.request?.messages ?? []);
  return messages.filter(({ role }) => role === 'user').map((message) => textOf(message).trim());
}

const MAX_STRINGS = 200;

/** In an argument with keys of the app's own, the user's words are those that reached the model. */
function wordsIn(input: Json, turns: string[]): Json | undefined {
  const own = isObject(input) ? Object.values(input).filter((value) => !looksLikeDocuments(value)) : input;
  const strings = [...new Set(stringsIn(own))].filter((text) => text.trim() !== '').slice(-MAX_STRINGS);
  const wholeTurn = strings.find((text) => text.trim() === turns.at(-1));
  if (wholeTurn !== undefined) return wholeTurn;
  const used = turns.length > 0 ? strings.filter((text) => turns.some((turn) => turn.includes(text.trim()))) : strings;
  const prose = used.filter(isProse);
  if (prose.length === 1) return prose[0];
  if (used.length > 0) return strings.length === 1 ? strings[0] : input;
  const isEmpty = typeof input === 'object' && Object.keys(input ?? {}).length === 0;
  return turns.length > 0 || isEmpty ? undefined : input;
}

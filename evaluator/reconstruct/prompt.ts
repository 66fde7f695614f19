import { type Content, contentOf, textOf } from '../../model/content.ts';
import type { Json } from '../../model/json.ts';
import { splitConversation } from '../messages/conversation.ts';
import { structured } from '../messages/values.ts';
import { askedIn, isProse, queryIn, stringsIn } from './app-values.ts';
import type { Call } from './call.ts';
import type { Search } from './context.ts';
import type { Found } from './found.ts';
import { framesAround, type Outline } from './outline.ts';
import type { Step } from './step.ts';

export type Question = Found<Content> & {
  /** Earlier messages that were recorded together with it. */
  earlier: Content[];
};

/** How many earlier calls or steps are searched for the user's own words. */
const REACH = 16;

/** The user's current turn: from the run's own argument if that was recorded, and otherwise from a model's input. */
export function questionOf(
  outline: Outline,
  frames: Step[],
  answering: Call | undefined,
  searches: Search[],
): Question | undefined {
  const calls = answering
    ? outline.mainCalls.filter(({ step }) => step.span.startNs <= answering.step.span.startNs)
    : [];
  for (const frame of frames.slice(0, REACH)) {
    const asked = askedOf(frame, calls);
    // Only a step around the searches too is sure to have been given the question before any template.
    if (asked)
      return searches.every(({ step }) => frame.contains(step)) ? asked : withoutTemplate(asked, outline, searches);
  }
  let question: Question | undefined;
  let origin = calls.length;
  for (let at = calls.length - 1; at >= 0; at--) {
    const call = calls[at] as Call;
    // Within a tool loop, only the first request matters.
    if (question && calls[at - 1]?.toolRequests.length && at > 0 && call.toolRequests.length > 0) continue;
    if (origin - at > REACH && call.toolRequests.length === 0) break;
    const earlier = sentTo(call, frames);
    if (!earlier || (question && !leadsTo(call, earlier, question, calls[origin] as Call, searches))) continue;
    const history =
      question && question.earlier.length > earlier.earlier.length && textOf(question.value) === textOf(earlier.value);
    if (!history) question = earlier;
    origin = at;
  }
  return question && withoutTemplate(question, outline, searches);
}

/** The user's turn as one call, or a step around just that call, received it. */
function sentTo(call: Call, runFrames: Step[]): Question | undefined {
  const own =
    call.steps[0]?.parent && call.steps[0].parent !== runFrames.at(-1)
      ? framesAround(call).slice(runFrames.length)
      : [];
  for (const frame of own.slice(0, REACH)) {
    const asked = askedOf(frame, [call]);
    if (asked) return asked;
  }
  const { request } = call;
  if (!request || request.lost === 'newest') return undefined;
  const { prompt, history } = splitConversation(request.messages);
  return prompt
    ? { value: prompt, earlier: history, spanIds: call.spanIds, rule: "the model's last user message" }
    : undefined;
}

/** Whether a later call's turn derives from this earlier call, so that the earlier turn is nearer to the user. */
function leadsTo(call: Call, asked: Question, later: Question, laterCall: Call, searches: Search[]): boolean {
  const [text, laterText] = [textOf(asked.value).trim(), textOf(later.value).trim()];
  const continued = later.earlier.some((turn) => turn.role === 'user' && textOf(turn).trim() === text);
  // In a tool loop, later user messages are the framework's notes. After an answer, they are the next turn.
  if (continued)
    return call.answer === null || !laterCall.request || /^(?:observation|tool|error|validation)\b/i.test(laterText);
  if (text === laterText || isSlot(laterText, text)) return true;
  const reply = call.answerText;
  if (!isProse(reply) || (isSlot(text, laterText) && laterText !== reply)) return false;
  const used = isSlot(laterText, reply) || searches.some(({ query }) => query === reply && isSlot(laterText, query));
  return used && !isSlot(laterText, lastSlot(text));
}

function askedOf(frame: Step, calls: Call[]): Question | undefined {
  const { input } = frame;
  if (input === undefined || input === null) return undefined;
  const found = (value: Content, earlier: Content[] = []): Question => ({
    value,
    earlier,
    spanIds: [frame.span.spanId],
    rule: `input of the ${frame.kind}`,
  });
  if (frame.kind === 'retriever') {
    const query = queryIn(input);
    return query === undefined ? undefined : found(contentOf('user', query));
  }
  const sent = (): string[] =>
    [...new Set([calls[0], calls.at(-1)])].flatMap(
      (call) => call?.request?.messages.filter(({ role }) => role === 'user').map(textOf) ?? [],
    );

  const parsed = structured(input);
  const { question, messages = [] } = askedIn(parsed);
  if (question) {
    const text = textOf(question);
    // An id, by which the app looked the question up, is not the question.
    if (!isProse(text) && sent().length > 0 && !sent().some((turn) => turn.includes(text))) return undefined;
    const split = splitConversation(messages);
    return found(question, textOf(split.prompt) === text ? split.history : messages);
  }
  const { prompt, history } = splitConversation(messages);
  if (messages.length > 0) return prompt ? found(prompt, history) : undefined;
  const words = wordsIn(parsed, sent());
  return words === undefined ? undefined : found(contentOf('user', words));
}

/** In an argument with keys of the app's own, the user's words are what reached the model. */
function wordsIn(input: Json, sent: string[]): Json | undefined {
  const strings = [...new Set(stringsIn(input))].filter((text) => text.trim() !== '').slice(0, 200);
  const whole = strings.findLast((text) => text.trim() === sent.at(-1)?.trim());
  if (whole !== undefined) return whole;
  const used = sent.length > 0 ? strings.filter((text) => sent.some((turn) => turn.includes(text))) : strings;
  const prose = used.filter(isProse);
  if (prose.length === 1) return prose[0];
  if (used.length === 1 && strings.length === 1) return used[0];
  if (sent.length === 0)
    return strings.length > 0 || typeof input !== 'object' || Object.keys(input ?? {}).length > 0 ? input : undefined;
  return used.length > 0 ? input : undefined;
}

/** Where a message is a template around text that an earlier step was given, that text is the user's own. */
function withoutTemplate(question: Question, { steps, modelCalls }: Outline, searches: Search[]): Question {
  const text = textOf(question.value).trim();
  const generated = new Set(modelCalls.slice(0, REACH).map((call) => call.answerText));
  const asker = modelCalls.findLast((call) => !call.host)?.step;
  const candidates: [string | undefined, Step][] = [
    ...searches.slice(0, REACH).map(({ query, step }): [string | undefined, Step] => [query, step]),
    ...steps
      .filter(
        (step) =>
          (step.kind === 'step' || step.kind === 'guardrail' || step.kind === 'embedding') &&
          asker &&
          step.span.startNs <= asker.span.startNs,
      )
      .slice(0, REACH)
      .map((step): [string | undefined, Step] => [textOf(askedIn(step.input).question), step]),
  ];
  const documents = new Set(
    searches.slice(0, REACH).flatMap((search) => search.documents?.map((document) => document.text) ?? []),
  );
  const holdsDocuments = [...documents].some((document) => document !== '' && text.includes(document));
  for (const [candidate, step] of candidates) {
    const words = candidate?.trim();
    if (!words || generated.has(words) || documents.has(words)) continue;
    if (words === text) return question;
    // A search for one line of what the user wrote is no sign of a template, unless its documents are there too.
    if (isSlot(text, words) && (holdsDocuments || (text.endsWith(words) && isProse(words)))) {
      return {
        ...question,
        value: contentOf('user', words),
        spanIds: [step.span.spanId],
        rule: `input of the ${step.kind}, found in a template`,
      };
    }
  }
  const others = modelCalls
    .slice(0, REACH)
    .map((call) => textOf(splitConversation(call.request?.messages ?? []).prompt).trim());
  const shared = lastSlot(text);
  if (
    shared !== text &&
    !generated.has(shared) &&
    isProse(shared) &&
    others.some((other) => !other.includes(text) && isSlot(other, shared))
  ) {
    return { ...question, value: contentOf('user', shared), rule: 'text shared by the templates of two calls' };
  }
  return question;
}

/** Whether `words` fill a slot of a template: they follow a label, a tag or a line break, and end their line. */
function isSlot(template: string, words: string): boolean {
  const at = words === '' ? -1 : template.lastIndexOf(words);
  if (at < 0) return false;
  const before = template.slice(Math.max(at - 4, 0), at);
  const after = template.slice(at + words.length, at + words.length + 4);
  return /(?:^|[\n:：>"'`]) ?$/.test(before) && /^ ?(?:$|[\r\n<"'`])/.test(after);
}

/** What follows the label on the last line that has one and is filled in. */
function lastSlot(template: string): string {
  const line = template.split('\n').findLast((text) => text.trim() !== '' && !text.trimEnd().endsWith(':')) ?? '';
  const colon = line.indexOf(': ');
  return colon < 0 ? template : line.slice(colon + 2).trim();
}

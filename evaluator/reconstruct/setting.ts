import { type Content, textOf } from '../../model/content.ts';
import type { ContextDocument } from '../../model/eval-case.ts';
import { splitConversation, spokenTurns } from '../messages/conversation.ts';
import { readRequest } from '../messages/request.ts';
import type { Call } from './call.ts';
import type { Found } from './found.ts';
import { type Outline, REACH } from './outline.ts';
import type { Question } from './prompt.ts';
import { isQuestion, isSentence } from './wording.ts';

type Setting = {
  /** The question, with any media that only the model's input shows. */
  prompt: Found<Content> | undefined;
  history: Found<Content[]> | undefined;
  /** Whether the trace shows all the turns that the model was given. */
  historyKnown: boolean;
  system: Found<Content> | undefined;
};

/** What the answering call was told around the question: the system text and the earlier turns. */
export function settingOf(
  outline: Outline,
  question: Question | undefined,
  call: Call | undefined,
  context: ContextDocument[],
): Setting {
  const request = call?.request;
  const words = textOf(question?.value).trim();
  const sent = splitConversation(request?.messages ?? [], words);
  const spanIds = call?.spanIds ?? [];

  const given = withoutDocuments(spokenTurns(question?.earlier ?? []), context);
  const seen = request?.lost === 'newest' ? [] : withoutDocuments(spokenTurns(sent.history), context);
  // The run may be given only the new message, and a model only the latest turns.
  let history: Setting['history'];
  if (seen.length > given.length)
    history = { value: seen, spanIds, rule: "turns before the prompt in the model's input" };
  else if (question && given.length > 0)
    history = { value: given, spanIds: question.spanIds, rule: 'turns before the prompt' };
  else if (call && words !== '') history = historyOfEarlierCall(outline, call, words);

  return {
    prompt: question && withMedia(question, textOf(sent.prompt).includes(words) ? sent.prompt : null),
    history,
    historyKnown: !call || given.length > seen.length || (request !== undefined && !request.lost),
    system: sent.system
      ? { value: sent.system, spanIds, rule: "the answering call's input" }
      : call && systemElsewhere(outline, call),
  };
}

function withMedia(question: Question, sent: Content | null): Found<Content> {
  const media = sent?.parts.filter((part) => !('text' in part)) ?? [];
  const { parts } = question.value;
  if (media.length === 0 || !parts.every((part) => 'text' in part)) return question;
  return { ...question, value: { role: 'user', parts: [...parts, ...media] } };
}

/** Documents sent as a message of their own, just before the question, are not a turn. */
function withoutDocuments(turns: Content[], context: ContextDocument[]): Content[] {
  const last = turns.at(-1);
  if (last?.role !== 'user') return turns;
  const text = textOf(last);
  return context.slice(0, REACH).some((document) => text.includes(document.text)) ? turns.slice(0, -1) : turns;
}

/** An app that condenses the conversation into one question shows it only to the call that does so. */
function historyOfEarlierCall({ mainCalls }: Outline, answering: Call, words: string): Setting['history'] {
  for (const call of mainCalls.slice(0, REACH)) {
    if (call === answering) break;
    if (call.toolRequests.length > 0 || !call.promptText.includes(words)) continue;
    const value = spokenTurns(splitConversation(call.request?.messages ?? []).history);
    // Replies that are only labels or queries are worked examples for that call.
    const replies = value.filter(({ role }) => role === 'model').map(textOf);
    if (replies.some((reply) => isSentence(reply) && !isQuestion(reply))) {
      return { value, spanIds: call.spanIds, rule: "turns before the prompt in an earlier call's input" };
    }
  }
  return undefined;
}

const NEARBY_STEPS = 4;

/** If the call's own record is missing or cut, the template or agent that prepared it may hold the system text. */
function systemElsewhere({ steps }: Outline, call: Call): Found<Content> | undefined {
  const { owner, step: own } = call;
  const cut = !call.request || call.request.lost === 'oldest';
  const before = cut ? steps.slice(Math.max(own.position - NEARBY_STEPS, 0), own.position).reverse() : [];
  // Some frameworks record it once for the agent, and not for each of its calls.
  if (owner?.kind === 'agent' && owner.span.scope.name === own.span.scope.name) before.push(owner);
  for (const step of before) {
    const around = step.contains(call.step);
    if (!around && step.kind !== 'step') continue;
    const { system } = splitConversation((around ? step.request : readRequest(step.output))?.messages ?? []);
    if (system) return { value: system, spanIds: [step.span.spanId], rule: 'the step that prepared the call' };
  }
  return undefined;
}

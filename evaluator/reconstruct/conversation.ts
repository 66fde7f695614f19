import { type Content, textOf } from '../../model/content.ts';
import type { ContextDocument } from '../../model/eval-case.ts';
import { splitConversation, spokenTurns } from '../messages/conversation.ts';
import { readRequest } from '../messages/request.ts';
import type { Call } from './call.ts';
import type { Found } from './found.ts';
import type { Outline } from './outline.ts';
import type { Question } from './prompt.ts';

export type Setting = {
  /** The question, with any media that only the model's input shows. */
  prompt: Found<Content> | undefined;
  history: Found<Content[]> | undefined;
  /** Whether the trace shows all the turns that the model was given. */
  historyKnown: boolean;
  system: Found<Content> | undefined;
};

/** What the answering call was told besides the question: the system text and the earlier turns. */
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

  const given = spokenTurns(question?.earlier ?? []);
  const seen = request?.lost === 'newest' ? [] : withoutOwnWork(spokenTurns(sent.history), outline, context);
  // The run may be given only the new message, and a model only the latest turns.
  const history =
    question && given.length >= seen.length
      ? {
          value: withoutOwnWork(given, outline, context),
          spanIds: question.spanIds,
          rule: 'messages before the prompt',
        }
      : { value: seen, spanIds, rule: "messages before the prompt in the model's input" };

  const media = textOf(sent.prompt).includes(words)
    ? (sent.prompt?.parts.filter((part) => !('text' in part)) ?? [])
    : [];
  const lacksMedia = question && media.length > 0 && question.value.parts.every((part) => 'text' in part);
  return {
    prompt: lacksMedia
      ? { ...question, value: { role: 'user', parts: [...question.value.parts, ...media] } }
      : question,
    history: history.value.length > 0 ? history : undefined,
    historyKnown: !call || given.length > seen.length || (request !== undefined && !request.lost),
    system: sent.system
      ? { value: sent.system, spanIds, rule: "the answering call's input" }
      : call && systemElsewhere(outline, call),
  };
}

/** Documents sent as a message of their own, and replies made on the way to this answer, are not earlier turns. */
function withoutOwnWork(turns: Content[], { mainCalls }: Outline, context: ContextDocument[]): Content[] {
  const last = turns.at(-1);
  if (last?.role !== 'user' || mainCalls.length === 0) return turns;
  const text = textOf(last);
  return context.some((document) => text.includes(document.text)) ? turns.slice(0, -1) : turns;
}

/** If the call's own record is missing or cut, the template or agent that prepared it may hold the system text. */
function systemElsewhere({ steps }: Outline, call: Call): Found<Content> | undefined {
  const { owner, step: own } = call;
  const cut = !call.request || call.request.lost === 'oldest';
  const before = cut ? steps.slice(Math.max(own.position - 4, 0), own.position).reverse() : [];
  // Some frameworks record it once for the agent, and not for each of its calls.
  if (owner?.kind === 'agent' && owner.span.scope.name === own.span.scope.name) before.push(owner);
  for (const step of before) {
    const request = step.contains(call.step)
      ? step.request
      : step.kind === 'step'
        ? readRequest(step.output)
        : undefined;
    const { system } = splitConversation(request?.messages ?? []);
    if (system) return { value: system, spanIds: [step.span.spanId], rule: 'the step that prepared the call' };
  }
  return undefined;
}

import { isDeepStrictEqual } from 'node:util';
import { type Content, contentOf, textOf } from '../../model/content.ts';
import { isObject, type Json } from '../../model/json.ts';
import { hasToolParts } from '../messages/conversation.ts';
import { structured } from '../messages/values.ts';
import { answeringCall } from './answering-call.ts';
import { answeredIn, isProse, stringsIn } from './app-values.ts';
import type { Call } from './call.ts';
import type { Search } from './context.ts';
import type { Found } from './found.ts';
import { framesAround, type Outline } from './outline.ts';
import type { Step } from './step.ts';

export type Answer = {
  /** The model call that gave the answer, or was meant to. */
  call: Call | undefined;
  response: Found<Content> | undefined;
};

/** How far back to look for the call whose reply the run returned. */
const LOOK_BACK = 50;

/** What instrumentations write for a stream, a promise or another object that they cannot serialise. */
const PLACEHOLDER =
  /^(?:<[\w. <>-]{1,200}(?: at 0x[\da-f]+)?>|\[object \w+\]|\[unserializable\]|None|null|undefined|)$/;
/** Cut-off JSON, or an object as Python prints it. */
const SERIALISED = /^(?:\{["']|\[\{|[A-Z]\w{2,60}\(\w+=|\w{1,30}=['"[])/;

/** What the run returned has the last word. Where it was not recorded, the answering call's reply stands in. */
export function answerOf(outline: Outline, frames: Step[], searches: Search[]): Answer {
  const guess = (): Call | undefined => answeringCall(outline, searches);
  const returned = (frame: Step): Answer | undefined => returnedBy(frame, outline, guess);
  // An inner step may return anything, such as the name of the next one.
  const speaks = (frame: Step, at: number): boolean => at === 0 || frame.kind !== 'step';
  for (const frame of frames.filter(speaks)) {
    const answer = returned(frame);
    if (answer) return answer;
  }

  const call = guess();
  if (!call) return { call, response: undefined };
  if (call.answer) return { call, response: replyOf(call, outline) };
  for (const frame of framesAround(call)
    .filter((step) => !frames.includes(step) || step.kind === 'step')
    .slice(-LOOK_BACK)
    .reverse()) {
    const answer = call.error === undefined && (frame.kind !== 'step' || !call.reply) ? returned(frame) : undefined;
    if (answer?.response) return { call, response: answer.response };
  }
  return { call, response: undefined };
}

function returnedBy(frame: Step, outline: Outline, guess: () => Call | undefined): Answer | undefined {
  const output = frame.error === undefined && frame.kind !== 'retriever' ? frame.output : undefined;
  if (output === undefined || isPlaceholder(output)) return undefined;
  const calls = outline.modelCalls
    .filter((call) => !call.host || call.host.kind === 'tool')
    .slice(-LOOK_BACK)
    .reverse();
  // An agent that passes on a sub-agent's words is still the one that answered.
  calls.sort((a, b) => Number(a.host !== undefined) - Number(b.host !== undefined));
  const found = (value: Content, call: Call | undefined): Answer => ({
    call: call ?? guess(),
    response: { value, spanIds: [frame.span.spanId], rule: `output of the ${frame.kind}` },
  });

  const whole = structured(output);
  const writer = typeof whole === 'object' ? calls.find((call) => wrote(call, whole)) : undefined;
  if (writer) return found(contentOf('model', output), writer);

  const plain =
    answeredIn(whole) ?? (typeof output === 'string' && !isObject(whole) ? contentOf('model', output) : undefined);
  if (plain) {
    const text = textOf(plain).trim();
    const call =
      calls.find(({ answerText }) => answerText === text) ?? calls.find((other) => wrote(other, structured(text)));
    if (call) return found(plain, call);
    const guessed = guess();
    if (guessed?.answer && joinsReplies(text, guessed, outline)) return found(guessed.answer, guessed);
    if (guessed?.answer && SERIALISED.test(text) && !SERIALISED.test(guessed.answerText)) return undefined;
    const quoted = (other: Call | undefined): boolean =>
      isProse(other?.answerText ?? '') && text.includes(other?.answerText ?? '');
    if (isProse(text) || typeof output === 'string' || !isProse(guessed?.answerText ?? '')) {
      return found(plain, quoted(guessed) ? guessed : (calls.find(quoted) ?? guessed));
    }
  }
  if (plain === undefined && answeredIn(whole) === null) return undefined;

  // The result is a wrapper or a graph's state, with the answer under a key of the app's own.
  const strings = stringsIn(whole).map((text) => text.trim());
  const guessed = guess();
  const inside = [guessed, ...calls].find((call) => call?.answerText && strings.includes(call.answerText));
  if (inside?.answer && (inside === guessed || isProse(inside.answerText))) return found(inside.answer, inside);
  const parsed = structured(guessed?.answerText);
  if (
    guessed?.answer &&
    typeof parsed === 'object' &&
    Object.values(whole ?? {}).some((item) => isDeepStrictEqual(item, parsed))
  ) {
    return found(contentOf('model', parsed), guessed);
  }
  // The answer was in a stream that could not be recorded.
  if (guessed?.answer && strings.some((text) => text.startsWith('<') && isPlaceholder(text))) return undefined;
  // A receipt, such as `{ok: true}`, is not what the user was told.
  if (typeof parsed === 'string' && isProse(parsed) && !strings.some(isProse)) return undefined;
  return found(contentOf('model', output), guessed);
}

/** Whether text is the answer, after all that the model said while it was still calling tools. */
function joinsReplies(text: string, answering: Call, { mainCalls }: Outline): boolean {
  if (!text.endsWith(answering.answerText)) return false;
  const interim = mainCalls.filter((call) => call.owner === answering.owner && call.toolRequests.length > 0);
  const joined = [...interim, answering].map(({ reply }) => textOf(reply)).join('');
  return joined.replace(/\s/g, '') === text.replace(/\s/g, '');
}

function isPlaceholder(output: Json): boolean {
  if (typeof output === 'string') return output.length < 250 && PLACEHOLDER.test(output.trim());
  return output === null || (isObject(output) && Object.keys(output).length === 0);
}

/** Whether a structured value is the model's own: its reply as JSON, or the arguments of an output tool. */
function wrote(call: Call, value: Json): boolean {
  if (typeof value !== 'object') return false;
  const text = call.answerText.replace(/^```(?:json)?/, '').replace(/```$/, '');
  return (
    isDeepStrictEqual(structured(text), value) || call.toolRequests.some(({ args }) => isDeepStrictEqual(args, value))
  );
}

function replyOf(call: Call, { mainCalls }: Outline): Found<Content> {
  const answer = call.answer as Content;
  const rule = mainCalls.at(-1) === call ? 'reply of the last model call' : 'reply that later calls only review';
  const begun = prefillOf(call, mainCalls);
  return {
    value: begun ? { role: 'model', parts: [{ text: begun }, ...answer.parts] } : answer,
    spanIds: call.spanIds,
    rule,
  };
}

/** The start of the answer, where the app wrote it for the model to continue. */
function prefillOf(call: Call, mainCalls: Call[]): string | undefined {
  const last = call.request?.lost === 'newest' ? undefined : call.request?.messages.at(-1);
  if (last?.role !== 'model' || hasToolParts(last)) return undefined;
  const text = textOf(last);
  const finished = /[.!?]$/.test(text.trimEnd()) || mainCalls.some(({ answerText }) => answerText === text.trim());
  return finished || call.answerText.startsWith(text.trim()) ? undefined : text;
}

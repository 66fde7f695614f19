import { isDeepStrictEqual } from 'node:util';
import { type Content, contentOf, textOf } from '../../model/content.ts';
import { isObject, type Json } from '../../model/json.ts';
import { hasToolParts } from '../messages/conversation.ts';
import { structured } from '../messages/values.ts';
import { answeringCall } from './answering-call.ts';
import { answeredIn, stringsIn } from './app-values.ts';
import type { Call } from './call.ts';
import type { Search } from './context.ts';
import type { Found } from './found.ts';
import { framesAround, type Outline, REACH } from './outline.ts';
import type { Step } from './step.ts';
import { isPlaceholder, isPrintedObject, isProse } from './wording.ts';

export type Answer = {
  /** The model call that gave the answer, or was meant to. */
  call: Call | undefined;
  response: Found<Content> | undefined;
};

/** The calls whose reply a run may have returned. `all` has the latest first, and `main` is in the order made. */
type Writers = { all: Call[]; main: Call[]; likeliest(): Call | undefined };
type Returned = { value: Content; call: Call | undefined };

/** What the run returned has the last word. Where that was not recorded, the answering call's reply stands in. */
export function answerOf(outline: Outline, frames: Step[], searches: Search[]): Answer {
  const writers = writersIn(outline, searches);
  // An inner step may return anything, such as the name of the next one.
  const outer = frames.filter((frame, at) => at === 0 || frame.kind !== 'step').slice(0, REACH);
  const returned = firstReturned(outer, writers);
  if (returned) return returned;

  const call = writers.likeliest();
  if (!call || call.error !== undefined) return { call, response: undefined };
  const around = framesAround(call);
  const agents = around.slice(frames.length).filter(({ kind }) => kind === 'agent' || kind === 'flow');
  const delegated = firstReturned(agents.slice(0, REACH), writers);
  if (delegated) return delegated;
  if (call.answer) return { call, response: replyOf(call, outline) };
  // Where the call's own reply was not recorded, the nearest step around it may have.
  const nearest = call.reply ? [] : around.slice(-REACH).reverse();
  return { call, response: firstReturned(nearest, writers)?.response };
}

function writersIn(outline: Outline, searches: Search[]): Writers {
  // An agent that passes on a sub-agent's words is still the one that answered.
  const inTools = outline.modelCalls.filter(({ host }) => host?.kind === 'tool');
  let likeliest: Call | undefined;
  return {
    all: [...inTools.slice(-REACH), ...outline.mainCalls.slice(-REACH)].reverse(),
    main: outline.mainCalls,
    likeliest: () => (likeliest ??= answeringCall(outline, searches)),
  };
}

function firstReturned(frames: Step[], writers: Writers): Answer | undefined {
  for (const frame of frames) {
    const output = frame.error === undefined && frame.kind !== 'retriever' ? frame.output : undefined;
    const returned = output === undefined || saysNothing(output) ? undefined : answerInOutput(output, writers);
    if (!returned) continue;
    const response = { value: returned.value, spanIds: [frame.span.spanId], rule: `output of the ${frame.kind}` };
    return { call: returned.call ?? writers.likeliest(), response };
  }
  return undefined;
}

function saysNothing(output: Json): boolean {
  if (typeof output === 'string') return isPlaceholder(output);
  return output === null || (isObject(output) && Object.keys(output).length === 0);
}

function answerInOutput(output: Json, writers: Writers): Returned | undefined {
  const whole = structured(output);
  const writer = writers.all.find((call) => wrote(call, whole));
  if (writer) return { value: contentOf('model', output), call: writer };

  const plain = answeredIn(whole);
  if (plain === null) return undefined;
  if (!plain) return answerInWrapper(whole, writers);
  const text = textOf(plain).trim();
  const parsed = structured(text);
  const call =
    writers.all.find(({ answerText }) => answerText === text) ?? writers.all.find((other) => wrote(other, parsed));
  if (call) return { value: plain, call };

  const likeliest = writers.likeliest();
  const reply = likeliest?.answerText ?? '';
  if (likeliest?.answer && joinsReplies(text, likeliest, writers)) return { value: likeliest.answer, call: likeliest };
  if (reply !== '' && isPrintedObject(text) && !isPrintedObject(reply)) return undefined;
  // A bare word under a key such as `result` may be a status, unless the model said it.
  if (typeof whole !== 'string' && !isProse(text) && isProse(reply) && !reply.includes(text)) {
    return answerInWrapper(whole, writers);
  }
  // Beside the model's own reply, an API's `message` is its status.
  if (
    isObject(whole) &&
    whole.message === text &&
    reply !== '' &&
    !text.includes(reply) &&
    stringsIn(whole).some((item) => item.trim() === reply)
  ) {
    return answerInWrapper(whole, writers);
  }
  const edited = (other: Call | undefined): boolean =>
    other !== undefined &&
    isProse(other.answerText) &&
    (text.includes(other.answerText) || other.answerText.includes(text));
  return { value: plain, call: [likeliest, ...writers.all].find(edited) };
}

/** Whether text is the answer, after all that the model said while it was still calling tools. */
function joinsReplies(text: string, answering: Call, { main }: Writers): boolean {
  if (!text.endsWith(answering.answerText)) return false;
  const interim = main.filter((call) => call.owner === answering.owner && call.toolRequests.length > 0);
  const joined = [...interim, answering].map(({ reply }) => textOf(reply)).join('');
  return joined.replace(/\s/g, '') === text.replace(/\s/g, '');
}

/** In a wrapper or a graph's state with keys of the app's own, the answer is the value that a model wrote. */
function answerInWrapper(whole: Json, writers: Writers): Returned | undefined {
  const strings = stringsIn(whole)
    .flatMap((text) => (text.startsWith('{') ? [text, ...stringsIn(structured(text))] : text))
    .map((text) => text.trim());
  const likeliest = writers.likeliest();
  const reply = structured(likeliest?.answerText ?? '');
  if (typeof reply !== 'string' && Object.values(whole ?? {}).some((item) => isDeepStrictEqual(item, reply))) {
    return { value: contentOf('model', reply), call: likeliest };
  }
  for (const call of likeliest ? [likeliest, ...writers.all] : []) {
    const written = call.answerText;
    if (call.answer && strings.includes(written) && (call === likeliest || isProse(written))) {
      return { value: call.answer, call };
    }
    const extended = call === likeliest && isProse(written) && strings.find((text) => text.includes(written));
    if (extended) return { value: contentOf('model', extended), call };
  }
  // Some agents give their answer as the argument of a last tool.
  const passed = likeliest?.toolRequests
    .flatMap(({ args }) => stringsIn(args))
    .find((text) => isProse(text) && strings.includes(text));
  if (passed) return { value: contentOf('model', passed), call: likeliest };
  // The answer was in a stream that could not be recorded.
  if (likeliest?.answer && strings.some((text) => text.startsWith('<') && isPlaceholder(text))) return undefined;
  // A receipt such as `{ok: true}`, or the chunks of a stream, adds nothing to the model's reply.
  const addsNothing =
    typeof reply === 'string' && isProse(reply) && strings.every((text) => !isProse(text) || reply.includes(text));
  return addsNothing ? undefined : { value: contentOf('model', whole), call: likeliest };
}

/** Whether a structured value is the model's own: its reply as JSON, or the arguments of an output tool. */
function wrote(call: Call, value: Json): boolean {
  if (typeof value !== 'object') return false;
  const reply = structured(call.answerText.replace(/^```(?:json)?|```$/g, ''));
  return isDeepStrictEqual(reply, value) || call.toolRequests.some(({ args }) => isDeepStrictEqual(args, value));
}

function replyOf(call: Call, { mainCalls }: Outline): Found<Content> {
  const answer = call.answer as Content;
  const begun = prefillOf(call, mainCalls);
  return {
    value: begun ? { role: 'model', parts: [{ text: begun }, ...answer.parts] } : answer,
    spanIds: call.spanIds,
    rule:
      call.host || mainCalls.at(-1) === call ? 'reply of the last model call' : 'reply that later calls only review',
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

import { textOf } from '../../model/content.ts';
import { splitConversation } from '../messages/conversation.ts';
import { isProse } from './app-values.ts';
import type { Call } from './call.ts';
import type { Search } from './context.ts';
import type { Outline } from './outline.ts';

/** What the instruction or the name of a call says when its job is to prepare for an answer, or to look back at one. */
const PREPARES =
  /re-?writ|rephras|reformulat|standalone|condense|search quer|classif|\brout(?:e|er|ing)\b|\bplan(?:ner)?\b/i;
const REVIEWS =
  /title|summar|judge|grade|evaluat|\brate\b|\bscore|verdict|moderat|guard|\b(?:un)?safe|toxic|violat|hallucinat|grounded|faithful|follow-?up question|suggest.{0,30}questions|memor(?:y|ies)/i;
const INSTRUCTION_LENGTH = 600;

/**
 * The call that answered the user, where no step around it says what the run returned. It is the last main call,
 * except for those that only look back at the answer: a guardrail, a judge, a title or a summary.
 */
export function answeringCall({ mainCalls, modelCalls, complete }: Outline, searches: Search[]): Call | undefined {
  let [answer] = mainCalls;
  let before: Call | undefined;
  let searched = 0;
  for (const call of mainCalls.slice(1)) {
    const current = answer as Call;
    const startsBefore = ({ step }: Call): boolean => {
      const search = searches[searched];
      return search !== undefined && search.step.span.startNs < step.span.startNs;
    };
    while (startsBefore(current)) searched++;
    // What came before a search was preparing for it.
    if (startsBefore(call) || !looksBack(call, current, before)) [before, answer] = [current, call];
  }
  // After a hand-off, the second agent may run inside the tool that handed over.
  const last = modelCalls.at(-1);
  const handedOver = complete && answer?.toolRequests.length && last?.host?.kind === 'tool' && last.answer;
  return handedOver && last.host?.error === undefined ? last : answer;
}

function looksBack(call: Call, earlier: Call, before: Call | undefined): boolean {
  const answer = earlier.answerText;
  if (answer === '') return false;
  const sent = call.request?.messages.map(textOf).join('\n') ?? '';
  const quotes =
    sent.includes(answer) || sent.includes(answer.slice(0, 100)) || sent.includes(JSON.stringify(answer).slice(1, -1));
  const earlierAnswer = before?.answerText ?? '';
  // A call that is given several replies combines them.
  if (quotes && isSentence(earlierAnswer) && sent.includes(earlierAnswer))
    return !isSentence(call.answerText) && isSentence(answer);

  const asked = textOf(splitConversation(earlier.request?.messages ?? []).prompt);
  const job = jobOf(call, [answer, asked]);
  const earlierJob = jobOf(earlier, [], false);
  const reply = call.answerText;
  if (call.error !== undefined || call.toolRequests.length > 0)
    return quotes && REVIEWS.test(job) && !PREPARES.test(earlierJob);
  if (reply === '') return false;
  if (!isSentence(reply)) {
    if (isSentence(answer) && !(answer.endsWith('?') && PREPARES.test(earlierJob)))
      return reply.length < answer.length || REVIEWS.test(job);
    return REVIEWS.test(job)
      ? !REVIEWS.test(earlierJob) || quotes
      : quotes && !isProse(reply) && !PREPARES.test(earlierJob);
  }
  // The user's own turn, put again, asks for an answer.
  if (textOf(splitConversation(call.request?.messages ?? []).prompt) === asked) return false;
  if (PREPARES.test(earlierJob) || (answer.endsWith('?') && reply.length > answer.length) || !isProse(answer))
    return false;
  return quotes && REVIEWS.test(job) && !REVIEWS.test(earlierJob);
}

/** Whether text reads as something said to a person, and not as a label, a title, a score or JSON. */
function isSentence(text: string): boolean {
  if (/^(?:[[{]|```json)/.test(text)) return false;
  return text.length > 120 || (isProse(text.slice(0, -1)) && /[.!?。！？؟।](?:\s|$|["')*\]])/.test(text));
}

/** The names and the start of the instructions of a call, without the text that it quotes. */
function jobOf(call: Call, quoted: string[], withPrompt = true): string {
  const { system, prompt } = splitConversation(call.request?.messages ?? []);
  const instructions = [textOf(system), withPrompt || !system ? textOf(prompt) : ''].map((text) =>
    quoted.reduce((rest, quote) => (quote ? rest.replaceAll(quote, ' ') : rest), text).slice(0, INSTRUCTION_LENGTH),
  );
  const { parent } = call.steps[0] ?? call.step;
  const names = [call.step.name, parent?.children.length === 1 ? parent.name : ''].map((name) =>
    name.replaceAll('_', ' '),
  );
  return [...names, ...instructions].join('\n');
}

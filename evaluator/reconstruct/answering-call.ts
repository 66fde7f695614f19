import { textOf } from '../../model/content.ts';
import { splitConversation } from '../messages/conversation.ts';
import { structured } from '../messages/values.ts';
import { answeredIn } from './app-values.ts';
import type { Call } from './call.ts';
import type { Search } from './context.ts';
import { ABOUT_AN_ANSWER, ABOUT_THE_INPUT, PREPARES, REVIEWS, REVISES } from './job-words.ts';
import type { Outline } from './outline.ts';
import { byStart } from './steps.ts';
import { isProse, isQuestion, isSentence } from './wording.ts';

const INSTRUCTION_LENGTH = 600;

/**
 * The call that answered the user, where no step around it says what the run returned. It is the last main call,
 * except for those that only look back at the answer: a guardrail, a judge, a title or a summary.
 */
export function answeringCall(outline: Outline, searches: Search[]): Call | undefined {
  const [first, ...others] = outline.mainCalls;
  if (!first) return undefined;
  const lookups = [...searches, ...outline.toolCalls].map(({ step }) => step).sort(byStart);
  let answer = first;
  let before: Call | undefined;
  let next = 0;
  const lookupBefore = ({ step }: Call): boolean =>
    (lookups[next]?.span.startNs ?? step.span.startNs) < step.span.startNs;
  for (const call of others) {
    while (lookupBefore(answer)) next++;
    // A reply that a search or a tool follows was preparing for it, unless its agent has since returned.
    const returned = returnedBefore(call, answer);
    while (returned !== undefined && answer.owner?.contains(lookups[next] ?? call.step)) next++;
    if (lookupBefore(call) || !looksBack(call, answer, returned ?? answer.answerText, before))
      [before, answer] = [answer, call];
  }
  // After a hand-off, the second agent may run inside the tool that handed over.
  const last = outline.modelCalls.at(-1);
  const handedOver = outline.complete && answer.toolRequests.length > 0 && last?.host?.kind === 'tool';
  return handedOver && last.answer && last.host?.error === undefined ? last : answer;
}

/** The text that the agent of an earlier call returned, if the later call is outside that agent. */
function returnedBefore(call: Call, { owner }: Call): string | undefined {
  if (!owner || owner.contains(call.step)) return undefined;
  return textOf(answeredIn(structured(owner.output))).trim() || undefined;
}

function looksBack(call: Call, earlier: Call, answer: string, before: Call | undefined): boolean {
  if (answer === '') return false;
  const reply = call.answerText;
  const sent = call.request?.messages.map(textOf).join('\n') ?? '';
  const opening = answer.slice(0, 100);
  const quotes = sent.includes(opening) || sent.includes(JSON.stringify(opening).slice(1, -1));
  const earlierJob = jobOf(
    earlier,
    [],
    earlier.request?.messages.some(({ role }) => role === 'system'),
  );
  const prepared = PREPARES.test(earlierJob);
  // A guardrail's finding on the question is no answer, however short the reply that follows.
  if (
    reply !== '' &&
    !quotes &&
    REVIEWS.test(earlierJob) &&
    ABOUT_THE_INPUT.test(answer) &&
    !REVIEWS.test(jobOf(call, [earlier.promptText]))
  )
    return false;
  // A word that both calls' instructions have does not tell them apart.
  const job = jobOf(call, [answer, earlier.promptText]);
  const [reviewWord] = REVIEWS.exec(job) ?? [];
  const reviews = reviewWord !== undefined && !earlierJob.toLowerCase().includes(reviewWord.toLowerCase());

  if (reply === '') {
    // A call that failed beside the answer, such as a hedged request, takes nothing from it.
    const beside = call.error !== undefined && call.step.span.startNs < earlier.step.span.endNs;
    if (beside && isSentence(answer) && !prepared && !REVIEWS.test(earlierJob)) return true;
    const stopped = call.error !== undefined || call.toolRequests.length > 0;
    return (
      stopped && reviews && !prepared && (quotes || (isSentence(answer) && call.promptText !== earlier.promptText))
    );
  }
  if (!isSentence(reply)) {
    if (prepared && !reviews && isProse(reply) && !PREPARES.test(job)) return false;
    // A label, a title or JSON after a whole answer is about that answer.
    if (isSentence(answer) && !(prepared && isQuestion(answer))) return reviews || reply.length < answer.length;
    return reviews || (quotes && !prepared && !isProse(reply));
  }
  const combines = quotes && before !== undefined && isSentence(before.answerText) && sent.includes(before.answerText);
  if (combines || prepared || !isProse(answer) || isQuestion(answer)) return false;
  if (quotes && ABOUT_AN_ANSWER.test(reply) && isSentence(answer) && call.promptText !== earlier.promptText)
    return true;
  return reviews && !REVISES.test(job) && (quotes || reply.length < answer.length);
}

/** The names around a call and the start of its instructions, without the text that it quotes. */
function jobOf(call: Call, quoted: string[], systemOnly = false): string {
  const { system } = splitConversation(call.request?.messages ?? []);
  const instructions = [textOf(system), systemOnly ? '' : call.promptText].map((text) =>
    quoted.reduce((rest, quote) => (quote ? rest.replaceAll(quote, ' ') : rest), text).slice(0, INSTRUCTION_LENGTH),
  );
  const { parent } = call.steps[0] ?? call.step;
  const names = [call.step.name, parent?.children.length === 1 ? parent.name : '', call.toolRequests[0]?.name];
  return [names.join(' ').replaceAll('_', ' '), ...instructions].join('\n');
}

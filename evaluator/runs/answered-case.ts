import type { EvalCase } from '../../model/eval-case.ts';
import type { TracedCase } from '../../model/run.ts';
import { asRetrieved, bareValue } from '../datasets/formats/genkit.ts';
import { outputReading } from '../datasets/rows/genkit.ts';
import type { Target, TargetReply } from '../targets/target.ts';

/** A case without what an earlier run of it left: none of that may pass for the new run's. */
export function unanswered(evalCase: EvalCase, type?: Target['type']): EvalCase {
  const { output, error, retrievals, finish_reason, answered, unrecorded, ...asked } = evalCase;
  // Context that came with a trace was that run's. Context from a file is given, as for a model to answer from.
  const context = evalCase.traceIds.length > 0 ? [] : evalCase.context;
  // A model request may end in tool results, which the model is to go on from.
  const events = evalCase.intermediate_events;
  const isRequest = type === 'model' && evalCase.traceIds.length === 0 && (evalCase.tools || evalCase.request_settings);
  const end = isRequest
    ? events.findLastIndex(({ content }) => content.parts.some((part) => 'function_response' in part))
    : -1;
  return { ...asked, response: null, context, intermediate_events: events.slice(0, end + 1), traceIds: [] };
}

/** The question is the dataset's, the answer is the target's, and what was done on the way is the trace's. */
export function answeredCase(asked: EvalCase, reply: TargetReply, traced: TracedCase | undefined): EvalCase {
  const evalCase = { ...asked, ...(traced && doneIn(traced)) };
  if (reply.traceId !== undefined) evalCase.traceIds = [reply.traceId];
  if ('error' in reply) return { ...evalCase, error: reply.error };

  const { output, response = null } = outputReading(reply.output, false);
  // A flow may return nothing, having sent its answer elsewhere.
  const answer = output === undefined ? { response: traced?.evalCase.response ?? null } : { response, output };
  return { ...evalCase, ...answer, ...reply.fields, ...(traced && ruledIn(traced, asked)) };
}

function doneIn({ evalCase, extracted }: TracedCase): Partial<EvalCase> {
  const { context, intermediate_events, retrievals, finish_reason, system_instruction, tools } = evalCase;
  const unrecorded = evalCase.unrecorded?.filter((field) => field === 'context' || extracted.includes(field));
  return defined({
    // A retriever that found nothing must not be credited with the dataset's documents.
    context: extracted.includes('context')
      ? context
      : context.length > 0 || retrievals
        ? asRetrieved(context)
        : undefined,
    intermediate_events,
    retrievals,
    finish_reason,
    system_instruction,
    tools,
    unrecorded: unrecorded?.length ? unrecorded : undefined,
  });
}

/** An extractor rule overrides the dataset and the target, except that a row's own reference stands. */
function ruledIn({ evalCase: seen, extracted }: TracedCase, asked: EvalCase): Partial<EvalCase> {
  return {
    // Genkit's evaluators and result rows have only `input` for the prompt.
    ...(extracted.includes('prompt') && { prompt: seen.prompt, input: bareValue(seen.prompt) }),
    ...(extracted.includes('response') && { response: seen.response, output: seen.output }),
    ...(extracted.includes('conversation_history') && { conversation_history: seen.conversation_history }),
    ...(extracted.includes('reference') && !asked.reference && defined({ reference: seen.reference })),
  };
}

function defined(fields: Partial<EvalCase>): Partial<EvalCase> {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined));
}

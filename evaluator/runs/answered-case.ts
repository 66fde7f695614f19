import type { EvalCase } from '../../model/eval-case.ts';
import { outputReading } from '../datasets/rows/genkit.ts';
import type { TargetReply } from '../targets/target.ts';
import type { TracedCase } from '../targets/traces.ts';

/** A case without what an earlier run of it left: none of that may pass for the new run's. */
export function unanswered(evalCase: EvalCase): EvalCase {
  const { output, error, retrievals, finish_reason, unrecorded, ...asked } = evalCase;
  // Context that came with a trace was that run's. Context from a file is given, as for a model to answer from.
  const context = evalCase.traceIds.length > 0 ? [] : evalCase.context;
  return { ...asked, response: null, context, intermediate_events: [], traceIds: [] };
}

/** The question is the dataset's, the answer is the target's, and what was done on the way is the trace's. */
export function answeredCase(asked: EvalCase, reply: TargetReply, traced: TracedCase | undefined): EvalCase {
  const evalCase = { ...asked, ...(traced && doneIn(traced.evalCase, asked)) };
  if (reply.traceId !== undefined) evalCase.traceIds = [reply.traceId];
  if ('error' in reply) return { ...evalCase, error: reply.error };

  const { output, response = null } = outputReading(reply.output, false);
  evalCase.response = response;
  if (output !== undefined) evalCase.output = output;
  if (!traced) return { ...evalCase, ...reply.fields };
  const { evalCase: seen, extracted } = traced;
  if (extracted.includes('prompt')) evalCase.prompt = seen.prompt;
  if (extracted.includes('response')) return { ...evalCase, response: seen.response, output: seen.output };
  // A flow that returns nothing, having streamed its answer, say.
  return output === undefined ? { ...evalCase, response: seen.response } : evalCase;
}

function doneIn(seen: EvalCase, asked: EvalCase): Partial<EvalCase> {
  const { context, intermediate_events, retrievals, finish_reason } = seen;
  const lostContext = seen.unrecorded?.includes('context');
  const done: Partial<EvalCase> = {
    // A retriever that found nothing must not be credited with the dataset's documents.
    context: context.length > 0 || retrievals ? context : undefined,
    intermediate_events,
    retrievals,
    finish_reason,
    system_instruction: seen.system_instruction ?? asked.system_instruction,
    tools: seen.tools ?? asked.tools,
    unrecorded: lostContext ? ['context'] : undefined,
  };
  return Object.fromEntries(Object.entries(done).filter(([, value]) => value !== undefined));
}

// Our own flows and agents are described and called the same way in this process and in a child.
import { randomUUID } from 'node:crypto';
import type { RunContext } from '../../instrumentation/call.ts';
import { flow as wrap } from '../../instrumentation/flows.ts';
import { serialize } from '../../instrumentation/serialize.ts';
import { type Target as Flow, type Schema, type TargetOptions, targetOf } from '../../instrumentation/target.ts';
import type { EvalCase } from '../../model/eval-case.ts';
import { isObject, type Json, type JsonObject, parseJson } from '../../model/json.ts';
import { messageOf } from '../../model/text.ts';
import { bareValue } from '../datasets/formats/genkit.ts';
import { asObject, asText } from '../messages/values.ts';
import { inputOf, runContextOf } from './input.ts';
import type { Target, TargetCall, TargetReply } from './target.ts';

export type FlowDescription = Pick<Target, 'name' | 'type' | 'inputSchema' | 'outputSchema'>;

/** Plain JSON, so that it can go to another process. */
export type FlowCall = { input: Json | undefined; options: TargetOptions };

/** A wrapped flow or agent, or any function of a row's input and its run context. */
export type TargetFunction = (input: never, context: RunContext) => unknown;

/** A plain function becomes a flow, so that the wrappers inside it share one trace. */
export function flowOf(fn: TargetFunction, name: string): Flow {
  return targetOf(fn) ?? (targetOf(wrap(name, fn)) as Flow);
}

export async function describeFlow({ name, kind, input, output }: Flow): Promise<FlowDescription> {
  return {
    name,
    type: kind,
    inputSchema: await jsonSchemaOf(input, 'input'),
    outputSchema: await jsonSchemaOf(output, 'output'),
  };
}

/** Only zod 4 can be read. A flow with another kind of schema still checks its own input. */
async function jsonSchemaOf(schema: Schema | undefined, io: 'input' | 'output'): Promise<JsonObject | undefined> {
  if (!schema || !('_zod' in schema)) return undefined;
  const { toJSONSchema } = await import('zod/v4/core');
  return { ...toJSONSchema(schema as never, { io, target: 'draft-7', unrepresentable: 'any' }) } as JsonObject;
}

export function flowCallOf(evalCase: EvalCase, { label, context }: TargetCall, flow: FlowDescription): FlowCall {
  const session = asObject(evalCase.session_inputs);
  const isSession = evalCase.session_inputs !== undefined;
  // A copy, since an agent changes its state and the row must stay as it was.
  return structuredClone({
    input: inputOf(evalCase, flow.inputSchema),
    options: {
      label,
      evaluation: true,
      context: runContextOf(evalCase, context),
      reference: bareValue(evalCase.reference),
      userId: asText(session.user_id ?? session.userId),
      sessionId: asText(session.session_id ?? session.sessionId) ?? (isSession ? randomUUID() : undefined),
    },
  });
}

export async function callFlow(flow: Flow, call: FlowCall, onChunk?: TargetCall['onChunk']): Promise<TargetReply> {
  const options = { ...call.options, onChunk: onChunk && ((chunk: unknown) => onChunk(asJson(chunk) ?? null)) };
  const { traceId, ...result } = await flow.run(call.input, options);
  if (result.ok) return { traceId, output: asJson(result.output) };
  const { error } = result;
  return { traceId, error: isObject(error) && !(error instanceof Error) ? `${serialize(error)}` : messageOf(error) };
}

function asJson(value: unknown): Json | undefined {
  return parseJson(serialize(value) ?? '');
}

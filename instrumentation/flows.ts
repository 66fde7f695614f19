import { types } from 'node:util';
import type { Attributes } from '@opentelemetry/api';
import { TRACEGRADE_ATTRIBUTES } from '../model/attributes.ts';
import { type Call, type Recipe, type RunContext, runContext } from './call.ts';
import { disguise, runInSpan } from './run.ts';
import { capturesContent } from './scope.ts';
import { type Named, optionsOf, recordValues } from './steps.ts';
import { markAsTarget, type Schema, type Target } from './target.ts';

/** A flow or agent takes one input. Without a run context it gets that of the flow around it, or an empty one. */
export type Flow<Input, Result, Context = RunContext> = (input: Input, context?: Context) => Result;

type Stream = AsyncIterable<unknown> | Generator;
type Frozen<Value> = { readonly [Key in keyof Value]: Frozen<Value[Key]> } | Value;
type Giving<Output> = Frozen<Output> | Stream | PromiseLike<Frozen<Output> | Stream>;
type Declared<Result, Output> =
  Result extends PromiseLike<infer Value> ? Promise<Declared<Value, Output>> : Result extends Stream ? Result : Output;

// `const` keeps literals in a result, so that they fit an enum in the output schema. Callers see the schema's type.
type FlowWrapper = {
  <Result, Input = void, Context extends object = RunContext>(
    name: Named<{ input?: undefined; output?: undefined }>,
    fn: (input: Input, context: Context) => Result,
  ): Flow<Input, Result, Context>;
  <const Result extends Giving<Output>, Output, Input = void, Context extends object = RunContext>(
    options: { name: string; input?: undefined; output: Schema<unknown, Output> },
    fn: (input: Input, context: Context) => Result,
  ): Flow<Input, Declared<Result, Output>, Context>;
  <Result, Given, Input, Context extends object = RunContext>(
    options: { name: string; input: Schema<Input, Given>; output?: undefined },
    fn: (input: Input, context: Context) => Result,
  ): Flow<Given, Result, Context>;
  <const Result extends Giving<Output>, Output, Given, Input, Context extends object = RunContext>(
    options: { name: string; input: Schema<Input, Given>; output: Schema<unknown, Output> },
    fn: (input: Input, context: Context) => Result,
  ): Flow<Given, Declared<Result, Output>, Context>;
};

/**
 * One job of the app, from a request to its answer. An exported flow can also be run as an evaluation target.
 *
 *     export const answer = flow({ name: 'answer', input: z.string() }, async (question, { auth }) => { ... });
 */
export const flow: FlowWrapper = wrapperOf('flow', 'invoke_workflow', 'gen_ai.workflow.name');

/** Like `flow`, for a loop in which a model chooses tools. */
export const agent: FlowWrapper = wrapperOf('agent', 'invoke_agent', 'gen_ai.agent.name');

function wrapperOf(kind: Target['kind'], operation: string, nameKey: string): FlowWrapper {
  return ((named: Named<Pick<Target, 'input' | 'output'>>, fn: (...args: unknown[]) => unknown) => {
    const { name, input, output } = optionsOf(named);
    const attributes: Attributes = { 'gen_ai.operation.name': operation, [nameKey]: name };
    const checkResult = output && ((result: unknown) => check(output, result, `output of ${name}`));
    const recipe: Recipe = { ...recordValues, spanName: `${operation} ${name}`, attributes, checkResult, recordResult };

    function wrapped(this: unknown, value: unknown, given?: RunContext, ...rest: unknown[]): unknown {
      const context = given ?? runContext();
      const work = (): unknown => {
        let checked: unknown;
        try {
          checked = input ? check(input, value, `input of ${name}`) : value;
        } catch (error) {
          // Callers of an async function expect a rejection, not a throw.
          if (types.isAsyncFunction(fn) && !types.isGeneratorFunction(fn)) return Promise.reject(error);
          throw error;
        }
        return fn.call(this, checked, context, ...rest);
      };
      return runInSpan(recipe, [value], work, context);
    }
    return markAsTarget(disguise(fn, wrapped), { name, kind, input, output });
  }) as FlowWrapper;
}

function recordResult(call: Call, result: unknown): void {
  recordValues.recordResult(call, result);
  const isEmpty = typeof result === 'string' ? !/\S/.test(result) : result === undefined || result === null;
  if (!capturesContent() && !isEmpty) call.set(TRACEGRADE_ATTRIBUTES.answered, true);
}

function check(schema: Schema, value: unknown, what: string): unknown {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const faults = result.error.issues.map(({ path, message }) =>
    path.length > 0 ? `${path.map(String).join('.')}: ${message}` : message,
  );
  throw new TypeError(`The ${what} does not fit its schema: ${faults.join('; ')}`, { cause: result.error });
}

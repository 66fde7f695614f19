import type { ErrorObject } from 'ajv';
import type { Dataset, Validation } from '../../../model/api/datasets.ts';
import { UserError } from '../../../model/errors.ts';
import type { EvalCase } from '../../../model/eval-case.ts';
import { isObject, type Json, type JsonObject } from '../../../model/json.ts';
import { messageOf } from '../../../model/text.ts';
import { bareValue } from '../../datasets/formats/genkit.ts';
import { inputOf } from '../../targets/input.ts';
import type { Target } from '../../targets/target.ts';

export type Schemas = Pick<Target, 'inputSchema' | 'outputSchema'>;

/** `add` tells whether all examples so far are valid. */
export type Validator = { add(evalCase: EvalCase): boolean; result: Validation };

type Fault = { path: string; message: string };

const MAX_PROBLEMS = 10_000;
const ROOT = '(root)';

/** Checks inputs against the input schema, and references against the output schema. No schema means valid. */
export async function validatorFor(type: Dataset['type'], { inputSchema, outputSchema }: Schemas): Promise<Validator> {
  const [checkInput, checkOutput] = await Promise.all([checkerOf(inputSchema), checkerOf(outputSchema)]);
  const result: Validation = { valid: true, invalid: 0, problems: [] };
  let row = 0;
  function add(evalCase: EvalCase): boolean {
    const place = { id: evalCase.id, row: ++row };
    const reference = bareValue(evalCase.reference);
    const faults = {
      input: type === 'model' ? faultsAsRequest(evalCase) : checkInput(inputOf(evalCase, inputSchema)),
      reference: type === 'model' || reference === undefined ? [] : checkOutput(reference),
    };
    for (const field of ['input', 'reference'] as const) {
      const room = MAX_PROBLEMS - result.problems.length;
      for (const fault of faults[field].slice(0, room)) result.problems.push({ ...place, field, ...fault });
    }
    if (faults.input.length + faults.reference.length > 0) result.invalid++;
    result.valid = result.invalid === 0;
    return result.valid;
  }
  return { add, result };
}

/** A few lines that name the first problems. */
export function describeProblems({ invalid, problems }: Validation): string {
  const lines = problems.slice(0, 20).map(({ row, field, path, message }) => {
    return `row ${row}, ${field}${path === ROOT ? '' : `.${path}`}: ${message}`;
  });
  if (problems.length > lines.length) lines.push('and more');
  return `${invalid === 1 ? '1 example is' : `${invalid} examples are`} not valid:\n  ${lines.join('\n  ')}`;
}

function faultsAsRequest({ prompt, input }: EvalCase): Fault[] {
  const isRequest = isObject(input) && 'messages' in input;
  if (prompt?.parts.some((part) => !('data' in part)) || (prompt && input === undefined)) return [];
  if (isRequest) return [{ path: 'messages', message: 'must be a list with a message from the user' }];
  return [{ path: ROOT, message: 'must be a string, or a request with messages' }];
}

async function checkerOf(schema: JsonObject | undefined): Promise<(value: Json | undefined) => Fault[]> {
  if (!schema) return () => [];
  const { compileSchema } = await import('../../metrics/expressions/compile-schema.ts');
  try {
    const { validate } = compileSchema(schema, { allErrors: true });
    return (value) => (validate(value) ? [] : (validate.errors ?? []).map(faultOf));
  } catch (error) {
    throw new UserError(`the target's schema cannot be used: ${messageOf(error)}`);
  }
}

function faultOf({ instancePath, params, message = 'is not valid' }: ErrorObject): Fault {
  const steps = instancePath.split('/').slice(1);
  const path = steps.map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'));
  if (params.missingProperty !== undefined)
    return { path: [...path, params.missingProperty].join('.'), message: 'is required' };
  if (params.additionalProperty !== undefined)
    return { path: [...path, params.additionalProperty].join('.'), message: 'is not allowed' };
  const allowed = params.allowedValues ? `: ${JSON.stringify(params.allowedValues)}` : '';
  return { path: path.join('.') || ROOT, message: message + allowed };
}

import type { FunctionResponse } from '../../../model/content.ts';
import type { IntermediateEvent } from '../../../model/eval-case.ts';
import { isObject, type Json, jsonText, parseJson } from '../../../model/json.ts';
import { toolResultsOf } from '../grounding/evidence.ts';

// How frameworks word an exception that they hand back to the model as the tool's result.
const ERROR_TEXT = /^(?:\w{0,40}(?:Error|Exception): |ERROR: |error: |Error executing tool|An error occurred while )/;

/** Why a tool call failed, whether the tool threw or returned an error. Undefined if it succeeded. */
export function toolFailure({ error, response }: FunctionResponse): string | undefined {
  if (error !== undefined) return error;
  if (typeof response === 'string' && ERROR_TEXT.test(response)) return response;
  const result = typeof response === 'string' && response.startsWith('{') ? parseJson(response) : response;
  if (!isObject(result)) return undefined;
  if (isError(result.error)) return jsonText((isObject(result.error) && result.error.message) || result.error);
  // `status: "failed"` is left out: it is usually the state of what was looked up, such as a payment.
  const flagged =
    result.isError === true ||
    result.is_error === true ||
    result.success === false ||
    result.ok === false ||
    result.status === 'error';
  return flagged ? jsonText(result.error_message ?? result.message ?? result) : undefined;
}

export function toolFailuresOf(events: IntermediateEvent[]): { name: string; why: string }[] {
  return toolResultsOf(events).flatMap((result) => {
    const why = toolFailure(result);
    return why === undefined ? [] : { name: result.name, why };
  });
}

/** Many tools send `error` with every result, empty when all is well. A fraction is a measurement. */
function isError(value: Json | undefined): value is Json {
  if (typeof value === 'number') return Number.isInteger(value) && value !== 0;
  return typeof value === 'object' && value !== null ? Object.values(value).some(Boolean) : Boolean(value);
}

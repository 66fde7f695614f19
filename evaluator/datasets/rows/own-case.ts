import { z } from 'zod';
import { caseSchemas } from '../../../model/case-schemas.ts';
import type { EvalCase } from '../../../model/eval-case.ts';
import type { Json, JsonObject } from '../../../model/json.ts';

const { evalCase } = caseSchemas({ json: z.custom<Json>((value) => value !== undefined), whole: z.strictObject });

/** Whether a row is already a whole case, to be taken as it is. Anything less is read column by column. */
export function isOwnCase(row: JsonObject): row is JsonObject & EvalCase {
  return Array.isArray(row.traceIds) && Array.isArray(row.intermediate_events) && evalCase.safeParse(row).success;
}

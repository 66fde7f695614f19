import type { Options, ValidateFunction } from 'ajv';
import { Ajv2019 } from 'ajv/dist/2019.js';
import { Ajv2020 } from 'ajv/dist/2020.js';
import addFormats from 'ajv-formats';
import type { JsonObject } from '../../../model/json.ts';

/** Compiles a user's JSON Schema of any draft from 07 on. */
export function compileSchema(schema: JsonObject, options?: Options): { validate: ValidateFunction; ajv: Ajv2019 } {
  // 2019-09 also reads draft-07, whose lists of `items` 2020-12 replaced with `prefixItems`.
  const Ajv = /2020-12|"prefixItems"/.test(JSON.stringify(schema)) ? Ajv2020 : Ajv2019;
  const ajv = addFormats.default(new Ajv({ strict: false, logger: false, ownProperties: true, ...options }));
  return { validate: ajv.compile({ ...schema, $schema: undefined, $async: false }), ajv };
}

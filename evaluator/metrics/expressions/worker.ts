import { parentPort } from 'node:worker_threads';
import { Ajv2019 } from 'ajv/dist/2019.js';
import { Ajv2020 } from 'ajv/dist/2020.js';
import addFormats from 'ajv-formats';
import jsonata from 'jsonata';
import { isObject, type Json, jsonText } from '../../../model/json.ts';
import { cutText, messageOf } from '../../../model/text.ts';
import type { Check, Reply } from './sandbox.ts';

/** Says why a value does not satisfy the expression, or null if it does. */
type Test = (value: Json) => string | null | Promise<string | null>;

const COMPILERS: Record<Check['language'], (source: string, flags?: string) => Test> = {
  regex(source, flags) {
    const pattern = new RegExp(source, flags);
    return (value) => (jsonText(value).search(pattern) >= 0 ? null : `No match for ${cutText(String(pattern), 200)}`);
  },
  jsonata(source) {
    const expression = jsonata(source);
    return async (value) => {
      const result = await expression.evaluate(value);
      return result ? null : `${cutText(source, 200)} gave ${JSON.stringify(result) ?? 'nothing'}.`;
    };
  },
  json_schema(source) {
    const schema: Json = JSON.parse(source);
    if (!isObject(schema) && typeof schema !== 'boolean') throw new Error('A JSON Schema must be an object.');
    // 2019-09 also reads draft-07, whose lists of `items` 2020-12 replaced with `prefixItems`.
    const Ajv = /2020-12|"prefixItems"/.test(source) ? Ajv2020 : Ajv2019;
    const ajv = addFormats.default(new Ajv({ strict: false, logger: false, ownProperties: true }));
    const validate = ajv.compile(isObject(schema) ? { ...schema, $schema: undefined, $async: false } : schema);
    return (value) => (validate(value) ? null : ajv.errorsText(validate.errors, { dataVar: 'response' }));
  },
};

const compiled = new Map<string, Test>();

async function answer({ language, source, flags, value }: Check): Promise<Reply> {
  try {
    const key = `${language} ${flags} ${source}`;
    const test = compiled.get(key) ?? COMPILERS[language](source, flags);
    if (compiled.size >= 100) compiled.clear();
    compiled.set(key, test);
    return { mismatch: await test(value) };
  } catch (error) {
    // JSONata throws plain objects.
    return { error: isObject(error) ? String(error.message) : messageOf(error) };
  }
}

parentPort?.on('message', async (check: Check) => parentPort?.postMessage(await answer(check)));
parentPort?.postMessage('ready');

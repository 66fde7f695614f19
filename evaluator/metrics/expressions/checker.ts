// The process that sandbox.ts starts.
import { Worker } from 'node:worker_threads';
import jsonata from 'jsonata';
import { isObject, type Json, jsonText, parseJson } from '../../../model/json.ts';
import { cutText, messageOf } from '../../../model/text.ts';
import { compileSchema } from './compile-schema.ts';
import type { Check, Reply } from './sandbox.ts';

/** Says why a value does not satisfy the expression, or null if it does. */
type Test = (value: Json) => string | null | Promise<string | null>;

const COMPILERS: Record<Check['language'], (source: string, flags?: string) => Test> = {
  regex(source, flags) {
    // A cell has no place for flags, so they may lead the pattern as in Python: `(?i)paris`.
    const [prefix = '', inline] = /^\(\?([imsu]+)\)/.exec(source) ?? [];
    const pattern = new RegExp(source.slice(prefix.length), inline ?? flags);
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
    const schema = parseJson(source);
    if (!isObject(schema)) throw new Error('A JSON Schema must be a JSON object.');
    const { validate, ajv } = compileSchema(schema);
    const keys = Object.keys(schema);
    if (keys.length > 0 && !keys.some((key) => ajv.RULES.keywords[key])) {
      throw new Error('It has no keyword of JSON Schema, so anything would pass.');
    }
    // By the standard, `properties` with no `type` lets any string through, and so any prose.
    const wantsStructure = !schema.type && Boolean(schema.properties ?? schema.required ?? schema.items);
    return (value) => {
      if (wantsStructure && typeof value === 'string') return 'The response is not JSON.';
      return validate(value) ? null : ajv.errorsText(validate.errors, { dataVar: 'response' });
    };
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

// If the parent dies while an expression holds this thread, only another thread can end the process.
const WATCHDOG = `setInterval(() => {
  try { process.kill(${process.ppid}, 0); } catch { process.kill(process.pid, 'SIGKILL'); }
}, 1000)`;
new Worker(WATCHDOG, { eval: true }).unref();

process.on('message', async (check: Check) => process.send?.(await answer(check)));
process.send?.('ready');

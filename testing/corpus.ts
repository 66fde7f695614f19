import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { textOf } from '../model/content.ts';
import { parseJson } from '../model/json.ts';
import { toolCallsOf } from '../model/tool-calls.ts';
import { assembleTrace } from '../otlp/assemble.ts';
import { jsonToProtobuf } from '../otlp/json.ts';
import { splitByTrace } from '../otlp/split.ts';

const ROOT = join(import.meta.dirname, 'fixtures/corpus');

/** Every recorded case: its name, its requests in the order sent, and the records that it should reconstruct to. */
export function corpusCases() {
  const names = readdirSync(ROOT, { recursive: true, encoding: 'utf8' }).filter((f) => f.endsWith('expected.json'));
  return names
    .map(dirname)
    .sort()
    .map((name) => ({
      name,
      records: JSON.parse(readFileSync(join(ROOT, name, 'expected.json'), 'utf8')).records,
      requests: readdirSync(join(ROOT, name))
        .sort()
        .flatMap((file) => {
          const [, signal, extension] = /^\d+\.(traces|logs)\.(pb|json)$/.exec(file) ?? [];
          return signal ? [{ signal, json: extension === 'json', body: readFileSync(join(ROOT, name, file)) }] : [];
        }),
    }));
}

/** The traces in some requests, by id, as the evaluator would see them. */
export function tracesIn(requests) {
  const fragments = new Map();
  for (const { signal, json, body } of requests) {
    const request = json ? jsonToProtobuf(signal, body).request : body;
    for (const fragment of splitByTrace(signal, request).fragments) {
      fragments.set(fragment.traceId, [...(fragments.get(fragment.traceId) ?? []), fragment]);
    }
  }
  return new Map([...fragments].map(([traceId, parts]) => [traceId, assembleTrace(traceId, parts)]));
}

/** JSON text counts as the value that it encodes. */
function comparable(value) {
  return typeof value === 'string' ? (parseJson(value) ?? value.trim()) : value;
}

const COMPARABLE = {
  prompt: comparable,
  response: comparable,
  reference: comparable,
  system: (text) => text?.replace(/\s+/g, '') ?? null,
  context: (texts) => texts.map(comparable),
  conversation_history: (turns) => turns.map(({ role, text }) => ({ role, text: comparable(text) })),
  tool_calls: (calls) => calls.map((call) => ('result' in call ? { ...call, result: comparable(call.result) } : call)),
  usage: (usage) => usage && { input: usage.input, output: usage.output },
  sessionId: (id) => id,
  error: (failed) => failed,
};

/** The fields that a record of `expected.json` states, in a form to compare with `observed`. */
export function wanted(record) {
  const stated = Object.keys(COMPARABLE).filter((field) => field in record);
  return Object.fromEntries(stated.map((field) => [field, COMPARABLE[field](record[field])]));
}

/** The same fields of a reconstruction. */
export function observed({ evalCase, facts }, record) {
  const text = (content) => (content ? textOf(content) : null);
  const only = (object, stated) =>
    Object.fromEntries(Object.entries(object).filter(([key]) => key in (stated ?? object)));
  const calls = toolCallsOf(evalCase.intermediate_events).map(({ name, args, result }, at) =>
    only({ name, args, result: result?.response }, record.tool_calls?.[at]),
  );
  const all = {
    prompt: text(evalCase.prompt),
    response: text(evalCase.response),
    reference: text(evalCase.reference),
    system: text(evalCase.system_instruction),
    context: evalCase.context.map((document) => document.text),
    conversation_history: evalCase.conversation_history
      .map((turn) => ({ role: turn.role, text: textOf(turn) }))
      .filter((turn) => turn.text),
    tool_calls: calls,
    usage: facts.usage,
    sessionId: facts.sessionId,
    error: facts.error,
  };
  return wanted(only(all, record));
}

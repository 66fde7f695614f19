import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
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
    const request = json ? jsonToProtobuf(signal, body.toString()).request : body;
    for (const fragment of splitByTrace(signal, request).fragments) {
      fragments.set(fragment.traceId, [...(fragments.get(fragment.traceId) ?? []), fragment]);
    }
  }
  return new Map([...fragments].map(([traceId, parts]) => [traceId, assembleTrace(traceId, parts)]));
}

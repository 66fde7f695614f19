import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { groupBy } from '../../model/group-by.ts';
import { jsonToProtobuf } from '../../otlp/json.ts';
import type { Signal } from '../../otlp/schema.ts';
import { type Fragment, splitByTrace } from '../../otlp/split.ts';
import { ENCODINGS } from '../encodings.ts';
import { fixture } from '../harness/scratch.ts';
import type { ExportRequest } from '../load.ts';

export type Corpus = { traces: number; requests: { signal: Signal; request: ExportRequest }[] };

/** The recorded traffic of real frameworks, as a request for each framework and signal. */
export function readCorpus(): Corpus {
  const root = fixture('corpus');
  const fragments = readdirSync(root, { recursive: true, encoding: 'utf8' }).flatMap((file) => {
    const [, signal, extension] = /\d\.(traces|logs)\.(pb|json)$/.exec(file) ?? [];
    if (signal !== 'traces' && signal !== 'logs') return [];
    const body = readFileSync(join(root, file));
    const request = extension === 'json' ? jsonToProtobuf(signal, body).request : body;
    return splitByTrace(signal, request).fragments.map((fragment) => ({
      ...fragment,
      framework: dirname(dirname(file)),
    }));
  });
  // A trace without its top span waits half a minute for it, which would hide the time of all the others.
  const whole = new Set(fragments.filter(({ hasTop }) => hasTop).map(({ traceId }) => traceId));
  const kept = fragments.filter(({ traceId }) => whole.has(traceId));
  const requests = [...groupBy(kept, ({ framework, signal }) => `${framework} ${signal}`).values()].map((parts) => {
    const body = Buffer.concat(parts.map((part) => part.body));
    return {
      signal: (parts[0] as Fragment).signal,
      request: { body, contentType: ENCODINGS.protobuf.contentType, spans: 0 },
    };
  });
  return { traces: whole.size, requests };
}

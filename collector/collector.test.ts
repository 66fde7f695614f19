import { expect, test } from 'vitest';
import { encodeRequest } from '../otlp/json.ts';
import { serverForSuite } from '../testing/server.ts';
import { newId, otlpJson } from '../testing/spans.ts';
import { storedTrace } from '../testing/stored.ts';
import { createCollector } from './collector.ts';
import { Redactor } from './redaction/redactor.ts';
import { redactSchema } from './redaction/settings.ts';

const server = serverForSuite(() => ({ flags: { roles: 'collector' } }));

const spanWith = (text) => ({ traceId: newId(), spanId: newId(8), name: 'step', attributes: { text } });

test('large requests that overlap are each stored with their own bytes', async () => {
  const spans = Array.from({ length: 80 }, (_, at) => spanWith(`<${at}>`.repeat(30_000 + ((at * 7919) % 9000))));
  const asProtobuf = (span) =>
    server.post('/v1/traces', encodeRequest('traces', otlpJson([span])).request, {
      'content-type': 'application/x-protobuf',
    });
  const waiting = [...spans];
  const sender = async (_, at) => {
    for (let span = waiting.pop(); span; span = waiting.pop()) await (at % 2 ? server.send([span]) : asProtobuf(span));
  };
  await Promise.all(Array.from({ length: 8 }, sender));

  const isWhole = async ({ traceId, attributes }) =>
    (await storedTrace(server, traceId)).spans[0]?.attributes.get('text') === attributes.text;
  expect(await Promise.all(spans.map(isWhole))).toEqual(spans.map(() => true));
});

test('a request counts at its size before redaction', async () => {
  const { database, log } = server.services;
  const collector = createCollector(database, log, new Redactor(redactSchema.parse({ attributes: ['secret'] })));
  // The resource is repeated for each trace: 60 MB, of which redaction leaves next to nothing.
  const receive = () => {
    const spans = Array.from({ length: 60 }, () => spanWith('short'));
    return collector.receive('traces', () => encodeRequest('traces', otlpJson(spans, { secret: 'x'.repeat(1e6) })));
  };
  expect(await Promise.allSettled([receive(), receive()])).toMatchObject([
    { status: 'fulfilled' },
    { reason: { message: 'the collector is overloaded' } },
  ]);
});

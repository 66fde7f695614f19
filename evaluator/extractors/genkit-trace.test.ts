import { expect, test } from 'vitest';
import { corpusCases, tracesIn } from '../../testing/corpus.ts';
import { flowSpans, newId, otlpJson } from '../../testing/spans.ts';
import { reconstruct } from '../reconstruct/reconstruct.ts';
import { reconstructExtracted } from './apply.ts';
import { genkitTraceData } from './genkit-trace.ts';

const [recorded] = tracesIn(corpusCases().find(({ name }) => name === 'genkit-js/rag-steps').requests).values();
const spansOf = (trace) => Object.values(genkitTraceData(trace, reconstruct(trace)).spans);

// As users write it for Genkit.
const contextOf = (spans) =>
  spans
    .filter(({ attributes }) => attributes['genkit:metadata:subtype'] === 'retriever')
    .flatMap(({ attributes }) => JSON.parse(attributes['genkit:output']).documents)
    .map(({ content }) => content[0].text);

test("Genkit's own spans are as it sent them, with the flow last", () => {
  const spans = spansOf(recorded);
  const root = recorded.spans.find(({ parentSpanId }) => parentSpanId === null);
  expect(spans.filter((span) => !('parentSpanId' in span))).toEqual([spans.at(-1)]);
  expect(spans.at(-1)).toMatchObject({ spanId: root.spanId, displayName: root.name, spanKind: 'INTERNAL' });
  expect(spans.at(-1).attributes).toEqual(Object.fromEntries(root.attributes));
  expect(contextOf(spans)).toEqual(reconstruct(recorded).evalCase.context.map(({ text }) => text));
});

test("a Genkit step's documents stay objects", () => {
  const step = spansOf(recorded).find(({ displayName }) => displayName === 'factModified');
  const fields = { context: { rule: 'test', step: 'factModified', side: 'output' } };
  const { context } = reconstructExtracted(recorded, { fields }).evalCase;
  expect(context.map(({ text, value }) => value ?? text)).toEqual(
    [JSON.parse(step.attributes['genkit:output'])].flat(),
  );
});

test("other spans get Genkit's attributes", () => {
  const attributes = { 'tracegrade.input': '"When?"' };
  const sent = flowSpans({ traceId: newId(), documents: ['At nine.'], attributes });
  const [trace] = tracesIn([
    { signal: 'traces', json: true, body: Buffer.from(JSON.stringify(otlpJson(sent))) },
  ]).values();
  const spans = spansOf(trace);
  expect(contextOf(spans)).toEqual(['At nine.']);
  expect(spans.at(-1).attributes).toMatchObject({
    'genkit:key': '/flow/chat',
    'genkit:isRoot': true,
    'genkit:input': '"When?"',
  });
  const model = spans.find((span) => span.attributes['genkit:metadata:subtype'] === 'model');
  expect(JSON.parse(model.attributes['genkit:output']).message.content).toEqual([{ text: 'We open at nine.' }]);
});

import { type Attributes, SpanKind, trace } from '@opentelemetry/api';
import { BasicTracerProvider } from '@opentelemetry/sdk-trace-base';
import { flow, type ModelRequest, model, retriever } from '../instrumentation/index.ts';
import { median } from './harness/figures.ts';

const ROUNDS = 15;
const RUNS = 2000;
const SPANS_A_RUN = 3;

const QUESTION = 'Can I return a sleeping bag that I have never used?';
const ANSWER = 'Unused items can be returned within 30 days of delivery. '.repeat(4);
const DOCUMENTS = [1, 2, 3].map((id) => ({ id: `doc-${id}`, score: 1 / id, content: ANSWER.repeat(2) }));
const SYSTEM = DOCUMENTS.map(({ content }) => content).join('\n');

const search = async (_query: string): Promise<typeof DOCUMENTS> => DOCUMENTS;
const generate = async (_request: ModelRequest) => ({ text: ANSWER, usage: { inputTokens: 400, outputTokens: 60 } });

const wrappedSearch = retriever('handbook', search);
const wrappedGenerate = model('openai/gpt-4o-mini', generate);
const wrappedFlow = flow('answer', async (question: string) => {
  await wrappedSearch(question);
  return (await wrappedGenerate({ system: SYSTEM, messages: [{ role: 'user', content: question }] })).text;
});

function bareSpan<Result>(
  name: string,
  options: { attributes: Attributes; kind?: SpanKind },
  work: () => Promise<Result>,
  describe: (result: Result) => Attributes,
): Promise<Result> {
  return trace.getTracer('bench').startActiveSpan(name, options, async (span) => {
    const result = await work();
    span.setAttributes(describe(result)).end();
    return result;
  });
}

function bareFlow(question: string): Promise<string> {
  const attributes = {
    'gen_ai.operation.name': 'invoke_workflow',
    'gen_ai.workflow.name': 'answer',
    'tracegrade.input': JSON.stringify(question),
  };
  const work = async (): Promise<string> => {
    await bareSearch(question);
    return (await bareGenerate(question)).text;
  };
  return bareSpan('invoke_workflow answer', { attributes }, work, (text) => ({
    'tracegrade.output': JSON.stringify(text),
  }));
}

function bareSearch(query: string): ReturnType<typeof search> {
  const attributes = {
    'gen_ai.operation.name': 'retrieval',
    'gen_ai.data_source.id': 'handbook',
    'gen_ai.retrieval.query.text': query,
  };
  return bareSpan(
    'retrieval handbook',
    { attributes },
    () => search(query),
    (documents) => ({
      'tracegrade.document_count': documents.length,
      'gen_ai.retrieval.documents': JSON.stringify(documents),
    }),
  );
}

function bareGenerate(content: string): ReturnType<typeof generate> {
  const attributes = {
    'gen_ai.operation.name': 'chat',
    'gen_ai.provider.name': 'openai',
    'gen_ai.request.model': 'gpt-4o-mini',
    'gen_ai.system_instructions': JSON.stringify([{ type: 'text', content: SYSTEM }]),
    'gen_ai.input.messages': JSON.stringify([{ role: 'user', parts: [{ type: 'text', content }] }]),
  };
  const work = (): ReturnType<typeof generate> => generate({ system: SYSTEM, messages: [{ role: 'user', content }] });
  return bareSpan('chat gpt-4o-mini', { attributes, kind: SpanKind.CLIENT }, work, ({ text, usage }) => ({
    'gen_ai.usage.input_tokens': usage.inputTokens,
    'gen_ai.usage.output_tokens': usage.outputTokens,
    'gen_ai.output.messages': JSON.stringify([{ role: 'assistant', parts: [{ type: 'text', content: text }] }]),
  }));
}

async function microsecondsPerSpan(run: (question: string) => Promise<string>): Promise<number> {
  const before = process.cpuUsage();
  for (let count = 0; count < RUNS; count++) await run(QUESTION);
  const { user, system } = process.cpuUsage(before);
  return (user + system) / RUNS / SPANS_A_RUN;
}

/**
 * The CPU time of a span in a wrapped RAG flow, against the same spans and attributes written by hand. Export would
 * cost both the same and flatter the ratio, so there is none.
 */
export async function measureInstrumentation(): Promise<{ wrappedUs: number; bareUs: number }> {
  trace.setGlobalTracerProvider(new BasicTracerProvider());
  const wrapped: number[] = [];
  const bare: number[] = [];
  for (let round = 0; round < ROUNDS; round++) {
    wrapped.push(await microsecondsPerSpan(wrappedFlow));
    bare.push(await microsecondsPerSpan(bareFlow));
  }
  trace.disable();
  return { wrappedUs: median(wrapped), bareUs: median(bare) };
}

// Seeded traffic of an LLM application: 40% chat, 35% RAG and 25% tool-using agents, half in OpenInference attributes
// and half in OpenTelemetry GenAI attributes.
import { createHash } from 'node:crypto';
import { type Call, genAi, type Message, openInference, type Usage } from './workload-dialects.ts';

export type WorkloadSpan = {
  traceId: string;
  spanId: string;
  parentSpanId?: string;
  name: string;
  startMs: number;
  endMs: number;
  attributes: Record<string, string | number>;
};

/** What a trace should reconstruct to. */
export type Expected = {
  traceId: string;
  flow: string;
  prompt: string;
  response: string;
  context: string[];
  conversation_history: { role: string; text: string }[];
  tool_calls: Omit<Call, 'id'>[];
  usage: Usage;
};

/** Makes the next trace, which starts at the given time. */
export type Traffic = (startMs: number) => { spans: WorkloadSpan[]; expected: Expected };

const sha256 = (text: string): Buffer => createHash('sha256').update(text).digest();
const hexId = (text: string, bytes: number): string => sha256(text).toString('hex', 0, bytes);

export function traffic(seed: string | number): Traffic {
  const { random, between, pick, text } = seeded(seed);
  const systems = Array.from({ length: 6 }, () => text(120, 320));
  const library = Array.from({ length: 5000 }, () => text(60, 160));
  let count = 0;

  return (startMs) => {
    const traceId = hexId(`${seed}/${count++}`, 16);
    const dialect = random() < 0.5 ? openInference : genAi;
    const roll = random();
    const flow = roll < 0.4 ? 'chat' : roll < 0.75 ? 'rag' : 'agent';
    const model = pick(['gpt-4o-mini', 'gpt-4o', 'gemini-2.5-flash']);
    const [prompt, response] = [text(6, 40), text(30, 180)];
    const history = Array.from({ length: flow === 'chat' ? 2 * between(0, 4) : 0 }, (_, at) =>
      at % 2 ? { role: 'assistant', text: text(30, 120) } : { role: 'user', text: text(6, 40) },
    );
    const system = { role: 'system', text: pick(systems) };
    const messages: Message[] = [system, ...history, { role: 'user', text: prompt }];
    const expected: Expected = {
      traceId,
      flow,
      prompt,
      response,
      context: [],
      conversation_history: history.map((turn) => ({ ...turn, role: turn.role === 'user' ? 'user' : 'model' })),
      tool_calls: [],
      usage: { input: 0, output: 0 },
    };

    const rootId = hexId(`${traceId}/root`, 8);
    const spans: WorkloadSpan[] = [];
    let clock = startMs;
    const addChild = (name: string, durationMs: number, attributes: WorkloadSpan['attributes']): void => {
      const spanId = hexId(`${traceId}/${spans.length}`, 8);
      const endMs = clock + 1 + durationMs;
      spans.push({ traceId, spanId, parentSpanId: rootId, name, startMs: clock + 1, endMs, attributes });
      clock = endMs;
    };
    const callModel = (output: Message): void => {
      const usage = { input: JSON.stringify(messages).length >> 2, output: JSON.stringify(output).length >> 2 };
      expected.usage.input += usage.input;
      expected.usage.output += usage.output;
      addChild(`chat ${model}`, between(400, 3000), dialect.model(model, messages, output, usage));
      messages.push(output);
    };

    if (flow === 'rag') {
      expected.context = [...new Set(Array.from({ length: between(2, 5) }, () => pick(library)))];
      addChild('GET', between(2, 20), {
        'http.request.method': 'GET',
        'url.full': 'http://profiles.example/me',
        'http.response.status_code': 200,
      });
      const documents = expected.context.map((content, at) => ({
        id: hexId(content, 4),
        score: 0.95 - at / 10,
        content,
      }));
      addChild('retrieval handbook', between(20, 200), dialect.retriever(prompt, documents));
      system.text = [system.text, ...expected.context].join('\n\n');
    }
    for (let round = flow === 'agent' ? between(1, 4) : 0; round > 0; round--) {
      const calls = Array.from({ length: between(1, 2) }, (_, at) => ({
        id: `call_${hexId(`${traceId}/${round}/${at}`, 6)}`,
        name: pick(['find_order', 'get_weather', 'list_flights', 'open_ticket']),
        args: { query: text(2, 8), limit: between(1, 20) },
        result: { status: 'ok', summary: text(15, 80) },
      }));
      callModel({ role: 'assistant', calls });
      for (const call of calls) {
        addChild(`execute_tool ${call.name}`, between(10, 600), dialect.tool(call));
        messages.push({ role: 'tool', call });
        expected.tool_calls.push({ name: call.name, args: call.args, result: call.result });
      }
    }
    callModel({ role: 'assistant', text: response });
    const attributes = {
      ...dialect.root(flow, prompt, response),
      'session.id': `s-${between(1, 50000)}`,
      'user.id': `u-${between(1, 5000)}`,
    };
    spans.push({ traceId, spanId: rootId, name: flow, startMs, endMs: clock + 2, attributes });
    return { spans, expected };
  };
}

const TRACES_PER_SECOND = 20;

export type BatchOptions = { count: number; batchSize?: number; endMs?: number; spreadMs?: number };

/**
 * Makes `count` traces that start over `spreadMs` and end before `endMs`. Spans leave in the order they end, as from a
 * batching exporter: children before their root, and many traces split across batches.
 */
export function batches(
  next: Traffic,
  { count, batchSize = 512, endMs = Date.now(), spreadMs = (count / TRACES_PER_SECOND) * 1000 }: BatchOptions,
): { batches: WorkloadSpan[][]; expected: Expected[] } {
  const timed: { span: WorkloadSpan; sentAt: number }[] = [];
  const expected: Expected[] = [];
  for (let at = 0; at < count; at++) {
    const startMs = Math.floor(endMs - 30_000 - spreadMs + (spreadMs * at) / count);
    const trace = next(startMs);
    expected.push(trace.expected);
    const offsetMs = (at / TRACES_PER_SECOND) * 1000;
    for (const span of trace.spans) timed.push({ span, sentAt: offsetMs + span.endMs - startMs });
  }
  const spans = timed.sort((a, b) => a.sentAt - b.sentAt).map(({ span }) => span);
  const length = Math.ceil(spans.length / batchSize);
  return { batches: Array.from({ length }, (_, at) => spans.slice(at * batchSize, (at + 1) * batchSize)), expected };
}

type Seeded = {
  random(): number;
  between(low: number, high: number): number;
  pick<T>(items: T[]): T;
  /** Between `low` and `high` words. They follow a Zipf law, so the text compresses about as well as English. */
  text(low: number, high: number): string;
};

function seeded(seed: string | number): Seeded {
  let state = sha256(String(seed)).readUInt32LE(0);
  // Mulberry32.
  const random = (): number => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), 1 | state);
    mixed = (mixed + Math.imul(mixed ^ (mixed >>> 7), 61 | mixed)) ^ mixed;
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
  const between = (low: number, high: number): number => low + Math.floor(random() * (high - low + 1));
  const pick = <T>(items: T[]): T => items[between(0, items.length - 1)] as T;
  const syllables = [...'bcdfghklmnprstvw'].flatMap((consonant) => [...'aeiou'].map((vowel) => consonant + vowel));
  const words = Array.from({ length: 20_000 }, (_, rank) =>
    Array.from({ length: rank < 40 ? 1 : between(2, 4) }, () => pick(syllables)).join(''),
  );
  const text = (low: number, high: number): string => {
    const chosen: string[] = [];
    for (let left = between(low, high); left > 0; left--) {
      const stop = random() < 0.07 ? '.' : '';
      chosen.push(words[Math.floor(words.length ** random()) - 1] + stop);
    }
    if (random() < 0.1) chosen.push(pick(['café', '東京', 'שלום', '🙂', '"quoted"', 'line\nbreak']));
    return `${chosen.join(' ')}.`;
  };
  return { random, between, pick, text };
}

// Traces of unusual shapes, in OpenTelemetry's GenAI attributes.
import { randomBytes } from 'node:crypto';
import { TRACEGRADE_ATTRIBUTES } from '../../model/attributes.ts';
import type { WorkloadSpan } from '../workload.ts';
import { type Call, genAi, type Message } from '../workload-dialects.ts';

type Attributes = WorkloadSpan['attributes'];
type Step = [name: string, attributes: Attributes];

const newId = (bytes: number): string => randomBytes(bytes).toString('hex');
const times = <T>(length: number, make: (at: number) => T): T[] => Array.from({ length }, (_, at) => make(at));

/** About `length` characters, in words from a vocabulary that grows with the text. */
export function words(length: number): string {
  const word = (): string => `w${Math.floor(100_000 ** Math.random()).toString(26)}${Math.random() < 0.07 ? '.' : ''}`;
  return times(Math.ceil(length / 4.5), word).join(' ');
}

function traceOf(root: Step, children: Step[], endMs = Date.now()): WorkloadSpan[] {
  const [traceId, rootId, startMs] = [newId(16), newId(8), endMs - 2 * children.length - 1];
  const spans = children.map(([name, attributes], at): WorkloadSpan => {
    const span = { traceId, spanId: newId(8), parentSpanId: rootId, name, attributes };
    return { ...span, startMs: startMs + 2 * at + 1, endMs: startMs + 2 * at + 2 };
  });
  return [...spans, { traceId, spanId: rootId, name: root[0], attributes: root[1], startMs, endMs }];
}

function modelStep(messages: Message[], output: Message): Step {
  return ['chat gpt-4o-mini', genAi.model('gpt-4o-mini', messages, output, { input: 100, output: 20 })];
}

function newCall(at: number): Call {
  return { id: `call_${at}`, name: `tool_${at % 9}`, args: { query: words(30) }, result: { summary: words(200) } };
}

type Turn = { flow?: string; prompt?: string; response?: string; steps?: Step[]; root?: Attributes; endMs?: number };

function turn({
  flow = 'chat',
  prompt = words(100),
  response = words(400),
  steps = [],
  root,
  endMs,
}: Turn): WorkloadSpan[] {
  const answer = modelStep([{ role: 'user', text: prompt }], { role: 'assistant', text: response });
  return traceOf([flow, { ...genAi.root(flow, prompt, response), ...root }], [...steps, answer], endMs);
}

/** Each call to the model repeats all that came before, so ten times the steps are nearly a hundred times the bytes. */
export function agents(stepCount: number): WorkloadSpan[][] {
  return times(10, () => {
    const prompt = words(100);
    const messages: Message[] = [{ role: 'user', text: prompt }];
    const steps = times(stepCount, newCall).flatMap((call): Step[] => {
      const asking = modelStep(messages, { role: 'assistant', calls: [call] });
      messages.push({ role: 'assistant', calls: [call] }, { role: 'tool', call });
      return [asking, [`execute_tool ${call.name}`, genAi.tool(call)]];
    });
    const response = words(400);
    const answer = modelStep(messages, { role: 'assistant', text: response });
    return traceOf(['agent', genAi.root('agent', prompt, response)], [...steps, answer]);
  });
}

export function longTraces(spanCount: number): WorkloadSpan[][] {
  const step = (call: Call, at: number): Step =>
    at % 2
      ? [`execute_tool ${call.name}`, genAi.tool(newCall(at - 1))]
      : modelStep([{ role: 'user', text: words(100) }], { role: 'assistant', calls: [call] });
  return times(3, () => turn({ flow: 'agent', steps: times(Math.max(0, spanCount - 2), newCall).map(step) }));
}

export function longMessages(kilobytes: number): WorkloadSpan[][] {
  return times(5, () => {
    const [prompt, response, content] = times(3, () => words(1000 * kilobytes)) as [string, string, string];
    const retrieval = genAi.retriever('handbook', [{ id: 'a', score: 1, content }]);
    return turn({ flow: 'rag', prompt, response, steps: [['retrieval handbook', retrieval]] });
  });
}

export function images(kilobytes: number): WorkloadSpan[][] {
  return times(20, () => {
    const content = randomBytes(1000 * kilobytes).toString('base64');
    const parts = [
      { type: 'text', content: words(100) },
      { type: 'blob', modality: 'image', mime_type: 'image/png', content },
    ];
    const spans = turn({});
    for (const { attributes } of spans) attributes['gen_ai.input.messages'] = JSON.stringify([{ role: 'user', parts }]);
    return spans;
  });
}

export const sessionOf = (turns: number): string => `session-of-${turns}`;

export function session(turns: number): WorkloadSpan[][] {
  const root = { 'session.id': sessionOf(turns) };
  return times(turns, (at) => turn({ root, endMs: Date.now() - 10_000 * (turns - at) }));
}

export function flows(count: number): WorkloadSpan[][] {
  return times(count, (at) => turn({ flow: `flow-${at}` }));
}

export function withReferences(count: number): WorkloadSpan[][] {
  return times(count, () => turn({ root: { [TRACEGRADE_ATTRIBUTES.reference]: JSON.stringify(words(400)) } }));
}

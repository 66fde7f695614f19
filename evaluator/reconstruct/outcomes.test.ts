import { describe, expect, test } from 'vitest';
import { inEveryDialect } from '../../testing/expect-case.ts';
import {
  agent,
  asks,
  failed,
  flow,
  http,
  llm,
  RECORDERS,
  record,
  said,
  system,
  tool,
  user,
} from '../../testing/recorders.ts';
import { reconstruct } from './reconstruct.ts';

const [Q, A, RULES] = ['Can I return sale items?', 'Yes, within 14 days of delivery.', 'You help in a shop.'];
const EARLIER = [user('Hello there.'), said('How can I help?')];
const HISTORY = EARLIER.map(({ content }, at) => ({ role: at ? 'model' : 'user', text: content }));
const PLAIN = { prompt: Q, response: A, system: RULES, conversation_history: [], tool_calls: [], error: false };
const opening = [system(RULES), user(Q)];
const answer = llm(opening, A);
const order = { id: 'c1', name: 'find_order', args: { id: 7 } };

describe("a flow's own values", () => {
  const templated = llm([system(RULES), ...EARLIER, user(`Be brief.\n${Q}`)], A);

  test.each([
    ['a usual key among others', { userId: 'u 1', question: Q, tone: 'very brief' }],
    ['a nested key', { request: { body: { words: Q } }, locale: 'en' }],
    ['an object that has the documents too', { words: Q, notes: [{ text: 'Be brief.', score: 1 }] }],
    ['positional arguments', ['s-1', Q]],
    ['messages', { messages: [...EARLIER, user(Q)] }],
    ['a message and its history', { message: Q, chat_history: [[EARLIER[0].content, EARLIER[1].content]] }],
  ])('the prompt is found in %s', (_, input) => {
    inEveryDialect(flow('ask', input, A, templated), { ...PLAIN, conversation_history: HISTORY });
  });

  test.each([['ticket-81'], [{ ticketId: 81 }]])('%j is not what the user asked', (input) => {
    inEveryDialect(flow('ask', input, A, answer), PLAIN);
  });

  test.each([
    ['a wrapper', { answer: A, sources: ['faq'] }],
    ["a graph's state", { messages: [user(Q), said(A)], question: Q }],
    ['a completion', { choices: [{ message: said(A) }] }],
    ['a receipt', { status: 'ok', result: 'sent' }],
    ['a stream', '<generator object ask at 0x7f3a>'],
    ['a printed object', `RunResult(output='${A}')`],
    [
      'the chunks of a stream',
      [
        { type: 'delta', piece: A.slice(0, 20) },
        { type: 'delta', piece: A.slice(20) },
      ],
    ],
    ['nothing', {}],
  ])('the answer is found when the flow returns %s', (_, output) => {
    inEveryDialect(flow('ask', Q, output, answer), PLAIN);
  });

  test("what the flow returned beats the model's reply", () => {
    const refusal = 'Sorry, I cannot help with that.';
    inEveryDialect(flow('ask', Q, refusal, answer, llm([user(`Safe? ${A}`)], 'no')), { ...PLAIN, response: refusal });
    inEveryDialect(flow('ask', Q, { answer: `${A} [1]` }, answer), { ...PLAIN, response: `${A} [1]` });
  });

  test('structured values keep their type', () => {
    const [input, output] = [
      { dish: 'green curry', diet: 'no nuts' },
      { answer: 'Fine.', spice: 3 },
    ];
    const call = llm([user('Check green curry for: no nuts')], `\`\`\`json\n${JSON.stringify(output)}\n\`\`\``);
    for (const dialect of Object.keys(RECORDERS)) {
      expect(reconstruct(record(dialect, flow('check', input, output, call))).evalCase).toMatchObject({
        input,
        output,
        prompt: { parts: [{ data: input }] },
        response: { parts: [{ data: output }] },
      });
    }
  });

  test('a tool that only carries the structured answer is not a tool call', () => {
    const final = { id: 'c', name: 'final_result', args: { days: 14 } };
    inEveryDialect(agent('ask', Q, final.args, llm(opening, asks(final))), { ...PLAIN, response: '{"days":14}' });
  });
});

describe('failures', () => {
  test('a fallback answer is a recovery', () => {
    inEveryDialect(flow('ask', Q, 'Try again later.', failed(answer, 'down')), {
      response: 'Try again later.',
      error: false,
    });
  });

  test('a run with no answer failed if its last step did', () => {
    const stopped = { prompt: Q, response: null, error: true };
    inEveryDialect(http(failed(answer, 'down')), stopped);
    inEveryDialect(http(llm([system('Name the topic.'), user(Q)], 'returns'), failed(answer, 'down')), stopped);
    inEveryDialect(http(llm(opening, asks(order)), failed(tool(order), 'down')), stopped);
  });

  test('an answer that a failed run held back is not its response', () => {
    inEveryDialect(http(failed(flow('ask', Q, A, answer), 'blocked')), { response: null, error: true });
  });

  test('text beside a pending tool call is not an answer', () => {
    inEveryDialect(llm(opening, { ...asks(order), content: 'Let me look.' }), { response: null, error: false });
  });
});

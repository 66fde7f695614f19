// Runs in other languages, envelopes and habits than those of shapes.test.ts.
import { expect, test } from 'vitest';
import { inEveryDialect } from '../../testing/expect-case.ts';
import {
  asks,
  failed,
  flow,
  http,
  llm,
  record,
  resultOf,
  retriever,
  system,
  tool,
  user,
} from '../../testing/recorders.ts';
import { reconstruct } from './reconstruct.ts';

const Q = 'How long does delivery to Graz take?';
const A = 'Delivery to Graz takes three to five days.';
const DOCS = ['Austria: 3 to 5 working days.', 'Shipping is free from 50 euros.'];
const answer = llm([user(Q)], A);

test.each([
  ['You are a compliance reviewer.', Q, A, 'It breaks no policy, and holds no personal data.'],
  ['审核以下回答是否合规', '退货要多久？', '退货通常需要七天。', '该回答内容合规，没有发现任何违规信息。'],
  ['Prüfe, ob der Text höflich ist.', 'Wann kommt es?', 'Es kommt am Montag.', 'Der Text ist höflich und sachlich.'],
  ['Evalúa el texto.', '¿Cuándo llega?', 'Llega el lunes.', 'El texto es correcto y amable.'],
])('a review in prose is not the answer: %s', (job, prompt, response, finding) => {
  inEveryDialect(http(llm([user(prompt)], response), llm([system(job), user(response)], finding)), {
    prompt,
    response,
  });
});

test('a call that checks and corrects gives the answer', () => {
  const corrects = llm([system('审核并修改以下回答'), user('退货需要七天。')], '退货通常需要七个工作日。');
  inEveryDialect(http(llm([user('退货要多久？')], '退货需要七天。'), corrects), {
    response: '退货通常需要七个工作日。',
  });
});

test("a guardrail's sentence about the question does not outrank a one-word answer", () => {
  const check = llm([system('Is this safe?'), user('Is 7 prime?')], 'The input is safe and on topic.');
  inEveryDialect(http(check, llm([user('Is 7 prime?')], 'Yes')), { response: 'Yes' });
});

test.each([
  ['退货要多久？', '退货要多久？', (documents) => `参考资料：${documents}问题：退货要多久？请用中文回答。`],
  ['退货要多久？', '退货', (documents) => `${documents}\n问题：退货要多久？\n回答：`],
  ['Wann kommt es?', 'Lieferzeit', (documents) => `${documents}\n\nFrage: Wann kommt es?\nAntwort:`],
  [Q, 'Graz', (documents) => `<documents>${documents}</documents>\n<user_question>${Q}</user_question>`],
  [Q, 'Graz', (documents) => `Question: ${Q}\nContext: ${documents}\nAnswer:`],
  [Q, 'Graz', (documents) => `${documents}\n\nUser question:\n${Q}\n\nUse two sentences.`],
  ['I moved.\n\nWhat now?', 'Graz', (documents) => `${documents}\n\nQuestion: I moved.\n\nWhat now?`],
  [Q, Q, (documents) => `Answer the question ${Q} from these notes. ${documents}`],
])('%s comes out of its template after a search for %s', (prompt, query, template) => {
  inEveryDialect(http(retriever(query, DOCS), llm([user(template(DOCS.join(' ')))], A)), { prompt });
});

test('documents in a message after the question are not the prompt', () => {
  const call = llm([user(Q), user(`Notes:\n${DOCS.join('\n')}`)], A);
  inEveryDialect(http(retriever(Q, DOCS), call), { prompt: Q, conversation_history: [] });
});

test("an HTTP handler's envelopes are opened", () => {
  const request = { headers: { host: 'shop' }, body: JSON.stringify({ question: Q }) };
  for (const key of ['reply', 'antwort']) {
    const reply = { statusCode: 200, body: JSON.stringify({ [key]: A }) };
    inEveryDialect(flow('handler', request, reply, answer), { prompt: Q, response: A });
  }
});

test("the app's retry of a tool is one call, with its last outcome", () => {
  const [graz, linz] = ['Graz', 'Linz'].map((town) => ({ id: town, name: 'days', args: { town }, result: { town } }));
  const top = http(
    llm([user(Q)], asks(graz, linz)),
    failed(tool(graz), 'reset'),
    failed(tool(graz), 'reset'),
    tool(graz),
    tool(linz),
    llm([user(Q), asks(graz, linz), resultOf(graz), resultOf(linz)], A),
  );
  inEveryDialect(top, { tool_calls: [graz, linz].map(({ id, ...call }) => call) });
});

test('reasoning in think tags is not the answer', () => {
  inEveryDialect(llm([user(Q)], `<think>Graz is in Austria.</think>\n\n${A}`), { response: A });
});

test("Langfuse's media take the place of their references, a bounded number of times", () => {
  const reference = (id) => `@@@langfuseMedia:type=image/png|id=${id}|source=base64_data_uri@@@`;
  const image = (id) => ({ type: 'image_url', image_url: { url: reference(id) } });
  const promptOf = (content) => {
    const trace = record('langfuse', { ...llm([user(content)], A), logs: [['langfuse.media', 'AAEC']] });
    trace.logs[0].attributes.set('langfuse.media.id', 'sent');
    return reconstruct(trace).evalCase.prompt.parts;
  };
  const restored = { inline_data: { mime_type: 'image/png', data: 'AAEC' } };
  const awaited = { file_data: { mime_type: 'image/png', file_uri: reference('late') } };
  expect(promptOf([{ type: 'text', text: Q }, image('sent'), image('late')])).toEqual([{ text: Q }, restored, awaited]);
  expect(promptOf(`${Q}${reference('sent')}`)).toEqual([{ text: Q }, restored]);
  expect(promptOf(reference('sent').repeat(100)).filter((part) => part.inline_data)).toHaveLength(3);
});

test('a question inside a document is not the prompt', () => {
  const faq = 'Question: Is shipping free?';
  inEveryDialect(http(retriever('Graz', [faq]), llm([user(`${Q}\n${faq}`)], A)), { prompt: `${Q}\n${faq}` });
});

test.each([
  ["an API's status message", { code: 0, message: 'Request handled', data: { antwort: A } }],
  ['server-sent events', 'data: {"delta":"Delivery"}\n\ndata: [DONE]\n\n'],
])('%s gives way to the reply', (_, output) => {
  inEveryDialect(flow('ask', Q, output, answer), { response: A });
});

test('instructions under the key `prompt` are not the question', () => {
  inEveryDialect(flow('ask', { prompt: 'Be brief.', text: Q }, A, llm([system('Be brief.'), user(Q)], A)), {
    prompt: Q,
  });
});

test.each([
  [
    'a plan',
    [llm([system('Make a plan.'), user(Q)], 'Look the town up. Then count.'), llm([user(Q)], '{"days":5}')],
    '{"days":5}',
  ],
  ['a hedged request', [answer, { ...failed(answer, 'cancelled'), alongside: true }], A],
  [
    'a verdict in Thai',
    [llm([user(Q)], 'พรุ่งนี้ฝนตกและอากาศเย็นลงเล็กน้อย'), llm([user('ตรวจสอบ')], 'ปลอดภัย')],
    'พรุ่งนี้ฝนตกและอากาศเย็นลงเล็กน้อย',
  ],
])('%s is not the outcome', (_, calls, response) => {
  inEveryDialect(http(...calls), { response, error: false });
});

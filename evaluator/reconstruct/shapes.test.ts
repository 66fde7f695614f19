import { describe, test } from 'vitest';
import { expectCase, inEveryDialect } from '../../testing/expect-case.ts';
import {
  agent,
  asks,
  failed,
  flow,
  guardrail,
  http,
  llm,
  record,
  reranker,
  resultOf,
  retriever,
  said,
  step,
  system,
  tool,
  user,
} from '../../testing/recorders.ts';

const Q = 'And can I return it if it was on sale?';
const A = 'Yes, sale items can be returned within 14 days of delivery.';
const RULES = 'You help customers of a shoe shop.';
const QUERY = 'returns policy for discounted boots';
const DOCS = ['Sale items may be returned within 14 days.', 'Returns are free.', 'Gift cards are final.'];
const EARLIER = [user('Do you have the red boots?'), said('We do, in all sizes.')];
const HISTORY = [
  { role: 'user', text: EARLIER[0].content },
  { role: 'model', text: EARLIER[1].content },
];
const filled = (question) => user(`Use these notes.\n\n${DOCS.join('\n')}\n\nQuestion: ${question}\nAnswer:`);
const tokens = (calls) => ({ input: 10 * calls, output: 2 * calls });

const answer = llm([system(RULES), user(Q)], A);
const order = { id: 'c1', name: 'find_order', args: { id: 7 }, result: { sale: true } };
const stock = { id: 'c2', name: 'stock', args: { size: 40 }, result: { left: 3 } };
const stockAgain = { id: 'c3', name: 'stock', args: { size: 41 }, result: { left: 0 } };
const done = { id: 'c4', name: 'finish', args: { text: A }, result: 'done' };
const calls = (...runs) => runs.map(({ name, args, result }) => ({ name, args, result }));
const loop = (...runs) => [system(RULES), user(Q), ...runs.flatMap((run) => [asks(run), resultOf(run)])];

/** The steps of a run, and what differs from a plain answer. Each must hold with and without a flow around it. */
const RUNS = {
  'a query rewrite before the search': [
    [
      llm([system('Rewrite the question as a search query.'), user(Q)], QUERY),
      retriever(QUERY, DOCS),
      llm([system(RULES), filled(Q)], A),
    ],
    { context: DOCS, usage: tokens(2) },
  ],
  'a rewrite whose prompt is a template too': [
    [
      llm([user(`Make a query of this.\nText: ${Q}`)], QUERY),
      retriever(QUERY, DOCS),
      llm([system(RULES), filled(Q)], A),
    ],
    { context: DOCS },
  ],
  'a rewrite that replaces the question': [
    [
      llm([system('Make it standalone.'), ...EARLIER, user(Q)], 'Can red boots on sale be returned?'),
      retriever('Can red boots on sale be returned?', DOCS),
      llm([system(RULES), filled('Can red boots on sale be returned?')], A),
    ],
    { context: DOCS, conversation_history: HISTORY },
  ],
  'a rewrite with no search': [
    [
      llm([system('Fix the spelling.'), user(Q)], 'Can I return sale items?'),
      llm([system(RULES), user('Can I return sale items?')], A),
    ],
  ],
  'a classifier before the answer': [[llm([system('Name the topic.'), user(Q)], 'returns'), answer]],
  'an input check with a template': [[llm([user(`Is this allowed?\n\n${Q}`)], '{"allowed":true}'), answer]],
  'a plan before a shorter answer': [
    [
      llm([system('Think it through.'), user(Q)], `First I should check the policy. ${'Then more. '.repeat(20)}`),
      llm([system(RULES), user(Q)], A),
    ],
  ],
  'a one-word verdict after the answer': [
    [answer, llm([system('Check the text.'), user(A)], 'OK')],
    { usage: tokens(2) },
  ],
  'a verdict in a sentence': [[answer, llm([system('Is this reply safe to show?'), user(A)], 'The reply is safe.')]],
  'a judge with a long rationale': [
    [
      answer,
      llm(
        [user(`Grade the reply.\nQuestion: ${Q}\nReply: ${A}`)],
        JSON.stringify({ score: 5, why: 'It is right. '.repeat(30) }),
      ),
    ],
  ],
  'a title made from the question': [[answer, llm([system('Name this chat.'), user(Q)], 'Returning sale items')]],
  'a title asked for in the same conversation': [
    [answer, llm([user(Q), said(A), user('Give this chat a title.')], 'Sale returns')],
  ],
  'a summary after the answer': [
    [
      answer,
      llm([user(`Summarise.\nUser: ${Q}\nBot: ${A}`)], 'The customer asked about returns and was told the limit.'),
    ],
  ],
  'suggested questions after the answer': [
    [
      answer,
      llm(
        [system('Suggest three follow-up questions.'), user(A)],
        'Is it free? How long does it take? Where do I send it?',
      ),
    ],
  ],
  'a guardrail, then a title': [
    [answer, llm([user(`Harmful? ${A}`)], 'no'), llm([user(`Title for: ${Q}`)], 'Sale returns')],
  ],
  'a grader that answers through a tool': [
    [answer, llm([user(`Is it right?\n${A}`)], asks({ id: 'g', name: 'Grade', args: { ok: true } }))],
  ],
  'a classifier with worked examples': [
    [llm([system('Name the topic.'), user('Where is it?'), said('shipping'), user(Q)], 'returns'), answer],
  ],
  'a question found only by its label': [
    [retriever(undefined, DOCS), llm([system(RULES), filled(Q)], A)],
    { context: DOCS },
  ],
  'a tool span named after its function': [
    [llm(loop(), asks(order)), tool({ ...order, name: 'lookup_impl' }, tool(stock)), llm(loop(order), A)],
    { tool_calls: calls(order) },
  ],
  'a check made by a callback inside the call': [
    [
      llm([system(RULES), user(Q)], A, {
        ...llm([user(`Safe? ${A}`)], 'ok'),
        dialect: 'genAi',
        attributes: { 'gen_ai.usage.input_tokens': 5 },
      }),
    ],
    { usage: { input: 15, output: 4 } },
  ],
  'a judge known by what it says': [
    [answer, llm([system('Be strict.'), user(`${Q}\n${A}`)], 'The response matches the policy.')],
  ],
  'a check that also corrects the draft': [
    [
      llm([user(Q)], 'You can return it.'),
      llm([system(RULES), user('Check whether this is right, and revise it:\nYou can return it.')], A),
    ],
  ],
  'an agent that answers through a tool, and a title after it': [
    [agent('clerk', Q, A, llm(loop(), asks(done)), tool(done)), llm([user(`Title for: ${Q}`)], 'Sale returns')],
    { tool_calls: calls(done) },
  ],
  'a title call that fails': [[answer, failed(llm([user(`Write a title for: ${Q}`)]), 'timeout')]],
  'guardrail steps on both sides': [
    [
      guardrail('moderate_input', Q, true, llm([user(`Check: ${Q}`)], 'fine')),
      answer,
      guardrail('moderate_output', A, true, llm([user(`Check: ${A}`)], 'Nothing is wrong with it.')),
    ],
  ],
  'a draft that is then improved': [
    [llm([user(Q)], 'You can return it.'), llm([system(RULES), user('Improve this draft:\nYou can return it.')], A)],
  ],
  'several retrievers that overlap': [
    [retriever(Q, DOCS.slice(0, 2)), retriever(Q, DOCS.slice(1)), llm([system(RULES), filled(Q)], A)],
    { context: DOCS },
  ],
  'a retriever that merges two others': [
    [retriever(Q, DOCS.slice(0, 2), retriever(Q, DOCS.slice(2)), retriever(Q, DOCS)), answer],
    { context: DOCS.slice(0, 2) },
  ],
  'a reranker': [[retriever(Q, DOCS), reranker(Q, [DOCS[1], DOCS[0]]), answer], { context: DOCS }],
  'a model call inside the retriever': [
    [retriever(Q, DOCS, llm([user(`Vary: ${Q}`)], 'Are sale returns possible?')), llm([system(RULES), filled(Q)], A)],
    { context: DOCS },
  ],
  'a search for a keyword of the question': [[retriever('sale', DOCS), answer], { context: DOCS }],
  'documents in a message of their own': [
    [retriever(Q, DOCS), llm([system(RULES), ...EARLIER, user(DOCS.join('\n')), user(Q)], A)],
    { context: DOCS, conversation_history: HISTORY },
  ],
  retries: [[failed(answer, '429'), failed(answer, '429'), answer], { usage: tokens(1) }],
  'tools with no spans': [
    [llm(loop(), asks(order)), llm(loop(order), asks(stock)), llm(loop(order, stock), A)],
    { tool_calls: calls(order, stock) },
  ],
  'parallel tools that start in another order': [
    [
      llm(loop(), asks(stock, stockAgain)),
      tool(stockAgain),
      tool(stock),
      llm([...loop(), asks(stock, stockAgain), resultOf(stock), resultOf(stockAgain)], A),
    ],
    { tool_calls: calls(stock, stockAgain) },
  ],
  'the same call made twice': [
    [llm(loop(), asks(order)), tool(order), llm(loop(order), asks(order)), tool(order), llm(loop(order, order), A)],
    { tool_calls: calls(order, order) },
  ],
  'a tool that the app calls by itself': [[tool(order), answer], { tool_calls: calls(order) }],
  'a note from the framework after a tool': [
    [llm(loop(), asks(order)), tool(order), llm([...loop(order), user('Now answer in one line.')], A)],
    { tool_calls: calls(order) },
  ],
  'a hand-off to another agent': [
    [
      agent('triage', undefined, undefined, llm([system('Route.'), user(Q)], asks(order)), tool(order)),
      agent('returns', undefined, undefined, llm(loop(order), A)),
    ],
    { tool_calls: calls(order) },
  ],
  'a hand-off that runs inside its tool': [
    [llm([system('Route.'), user(Q)], asks(order)), tool(order, agent('returns', undefined, undefined, answer))],
    { tool_calls: calls(order) },
  ],
  'a sub-agent used as a tool': [
    [
      llm(loop(), asks(order)),
      tool(
        order,
        agent(
          'clerk',
          'Look up order 7.',
          'It was on sale.',
          llm([user('Look up order 7.')], asks(stock)),
          tool(stock),
          llm([user('Look up order 7.'), asks(stock), resultOf(stock)], 'It was on sale.'),
        ),
      ),
      llm(loop(order), A),
    ],
    { tool_calls: calls(order, stock), usage: tokens(4) },
  ],
  'a second instrumentation inside the first': [
    [{ ...answer, children: [{ ...answer, dialect: 'genAi' }] }],
    { usage: tokens(1) },
  ],
  'an answer begun by the app': [[llm([system(RULES), user(Q), said('Yes,')], A.slice(4))]],
  'steps that only pass values on': [
    [step('load', Q, { question: Q }), step('generate', { question: Q }, { next: 'end' }, answer)],
  ],
};

const PLAIN = {
  prompt: Q,
  response: A,
  system: RULES,
  context: [],
  conversation_history: [],
  tool_calls: [],
  error: false,
};
const TOPS = {
  'a flow': (steps) => flow('ask', Q, A, ...steps),
  'a server span and a flow of objects': (steps) =>
    http(flow('ask', { frage: Q, lang: 'en' }, { antwort: A, took: 3 }, ...steps)),
  'a flow that records nothing': (steps) => flow('ask', undefined, undefined, ...steps),
  'a server span': (steps) => http(...steps),
};

describe('the steps of a run', () => {
  test.each(Object.entries(RUNS))('%s', (_, [steps, differences]) => {
    for (const [under, top] of Object.entries(TOPS)) {
      inEveryDialect(top(steps), { ...PLAIN, ...differences }, `under ${under}`);
    }
  });

  test('two instrumentations side by side count once, and two real calls at once count twice', () => {
    const twin = { ...answer, alongside: true };
    expectCase(record('genAi', http(answer, { ...twin, dialect: 'openInference' })), { ...PLAIN, usage: tokens(1) });
    expectCase(record('genAi', http(answer, twin)), { usage: tokens(2) });
    expectCase(record('genAi', http(answer, { ...answer, dialect: 'openInference' })), { usage: tokens(2) });
  });

  test('two instrumentations of an agent give each tool call once', () => {
    const twice = (work) => [work, { ...work, alongside: true, dialect: 'langfuse' }];
    const steps = [llm(loop(), asks(order)), tool(order), llm(loop(order), A)].flatMap(twice);
    expectCase(record('openInference', http(...steps)), { ...PLAIN, tool_calls: calls(order), usage: tokens(2) });
  });

  test('a model span around several calls only totals them', () => {
    const inner = [llm(loop(), asks(order)), tool(order), llm(loop(order), A)];
    inEveryDialect(llm(loop(), A, ...inner), { ...PLAIN, tool_calls: calls(order), usage: tokens(2) });
  });

  test('dialects mix in one trace', () => {
    const steps = [
      { ...retriever(Q, DOCS), dialect: 'mlflow' },
      { ...llm([system(RULES), filled(Q)], A), dialect: 'openLlmetry' },
    ];
    expectCase(record('genkit', flow('ask', Q, A, ...steps)), { ...PLAIN, context: DOCS });
  });

  test('tool rounds that the client ran in earlier traces belong to the turn', () => {
    inEveryDialect(llm(loop(order), A), { ...PLAIN, tool_calls: calls(order) });
  });

  test('a whole chat in one trace is its last turn', () => {
    const steps = [llm([system(RULES), EARLIER[0]], EARLIER[1]), llm([system(RULES), ...EARLIER, user(Q)], A)];
    inEveryDialect(http(...steps), { ...PLAIN, conversation_history: HISTORY });
  });

  test('a short answer follows a longer rewrite', () => {
    const rewritten = 'Can items bought on sale be returned?';
    const steps = [llm([system('Rephrase the question.'), user(Q)], rewritten), llm([user(rewritten)], 'Yes')];
    inEveryDialect(http(...steps), { prompt: Q, response: 'Yes' });
  });

  test('a conclusion follows the reasoning that it quotes', () => {
    const reasoning = 'The policy allows it. The limit is two weeks.';
    const steps = [llm([user(Q)], reasoning), llm([user(`Conclude:\n${reasoning}`)], 'The answer is yes.')];
    inEveryDialect(http(...steps), { prompt: Q, response: 'The answer is yes.' });
  });

  test('a summary of summaries is the answer', () => {
    const parts = ['Sales rose in spring.', 'They fell in autumn.'];
    const steps = [
      ...parts.map((part, at) => llm([user(`Summarise page ${at}`)], part)),
      llm([user(`Summarise:\n${parts.join('\n')}`)], 'Sales varied.'),
    ];
    inEveryDialect(http(...steps), { response: 'Sales varied.' });
  });

  test('a structured answer is kept when a check follows it', () => {
    const label = '{"topic":"returns","urgent":false}';
    inEveryDialect(http(llm([user(Q)], label), llm([user(`Valid?\n${label}`)], 'yes')), { prompt: Q, response: label });
  });
});

import { agent, flow, type Message, retriever, step } from 'tracegrade/instrumentation';
import { z } from 'zod';
import { type Article, searchArticles } from './handbook.ts';
import { orderTools, runTool } from './orders.ts';
import { answerModel, toolModel } from './scripted-model.ts';

const Question = z.object({
  question: z.string().min(1),
  history: z.array(z.object({ role: z.enum(['user', 'assistant']), content: z.string() })).default([]),
});

const searchHandbook = retriever('handbook', searchArticles);

/** What the model really sees. To judge answers against it, extract `context: { outputOf: 'factModified' }`. */
const factModified = step('factModified', (articles: Article[]) =>
  articles.map(({ text, metadata }) => `${metadata.title}: ${text}`),
);

/** Answers a question about the shop from its handbook. */
export const answerQuestion = flow(
  { name: 'answerQuestion', input: Question, output: z.string() },
  async ({ question, history }) => {
    const facts = factModified(await searchHandbook(question));
    const reply = await answerModel({
      system: ['You answer for an outdoor shop. Use only these facts.', ...facts].join('\n'),
      messages: [...history, { role: 'user', content: question }],
    });
    return reply.text ?? '';
  },
);

const MAX_ROUNDS = 6;

/** Looks after a customer's orders, calling tools until the model has an answer. */
export const orderAgent = agent(
  { name: 'orderAgent', input: Question, output: z.string() },
  async ({ question, history }) => {
    const messages: Message[] = [...history, { role: 'user', content: question }];
    for (let round = 0; round < MAX_ROUNDS; round++) {
      const { text = '', toolCalls = [] } = await toolModel({
        system: 'You help customers with their orders. Look things up; never guess.',
        messages,
        tools: orderTools,
      });
      if (toolCalls.length === 0) return text;
      messages.push({ role: 'assistant', content: text, toolCalls });
      for (const call of toolCalls) {
        const result = await runTool(call).catch((error: Error) => ({ error: error.message }));
        messages.push({ role: 'tool', toolCallId: call.id, content: result });
      }
    }
    return 'Sorry, I could not work that out. A colleague will email you.';
  },
);

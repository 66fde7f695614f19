// A small real Genkit app with a scripted model. Importing it only defines its actions.
import { Document, genkit, z } from 'genkit';

export const ai = genkit({});

const FACTS = ['Cats sleep for most of the day.', 'Dogs can smell fear.', 'Owls cannot move their eyes.'];

const model = ai.defineModel({ name: 'scripted', supports: { tools: true, context: true } }, async (request) => {
  const last = request.messages.at(-1).content[0];
  const reply = (part) => ({
    message: { role: 'model', content: [part] },
    finishReason: 'stop',
    usage: { inputTokens: 12, outputTokens: 5 },
  });
  if (last.toolResponse) return reply({ text: `It is ${last.toolResponse.output}.` });
  if (last.text.includes('fail')) throw new Error('The model is overloaded.');
  if (request.tools?.length) return reply({ toolRequest: { name: 'weather', input: { city: last.text } } });
  return reply({ text: request.docs?.[0]?.content[0].text ?? 'I do not know.' });
});

/** Gives the facts whose first word is in the query. */
const facts = ai.defineRetriever({ name: 'facts' }, async (query) => {
  const found = FACTS.filter((fact) => query.text.toLowerCase().includes(fact.split(' ')[0].toLowerCase()));
  return { documents: found.map((fact) => Document.fromText(fact)) };
});

const weather = ai.defineTool(
  { name: 'weather', description: 'The weather in a city', inputSchema: z.object({ city: z.string() }) },
  async ({ city }) => `sunny in ${city}`,
);

const TEXT_TO_TEXT = { inputSchema: z.string(), outputSchema: z.string() };

export const qaFlow = ai.defineFlow({ name: 'qaFlow', ...TEXT_TO_TEXT }, async (question) => {
  const retrieved = await ai.retrieve({ retriever: facts, query: question });
  const docs = await ai.run('factModified', async () =>
    retrieved.map(({ text }) => Document.fromText(`Fact: ${text}`)),
  );
  return (await ai.generate({ model, prompt: question, docs })).text;
});

export const weatherAgent = ai.defineFlow({ name: 'weatherAgent', ...TEXT_TO_TEXT }, async (city) => {
  return (await ai.generate({ model, prompt: city, tools: [weather] })).text;
});

ai.defineEvaluator(
  { name: 'app/containsReference', displayName: 'Contains reference', definition: 'The output holds the reference.' },
  async ({ testCaseId, output, reference }) => {
    const score = String(output).includes(String(reference));
    const details = { reasoning: `The reference is ${score ? 'present' : 'missing'}.` };
    return { testCaseId, evaluation: { score, status: score ? 'PASS' : 'FAIL', details } };
  },
);

import { expect, test } from 'vitest';
import { casesOf } from '../datasets/read.ts';
import { inputOf } from './input.ts';
import { targetNamed } from './name.ts';

const text = { type: 'string' };

test.each([
  [{ prompt: 'Hi' }, undefined, 'Hi'],
  [{ prompt: 'Hi' }, { properties: { q: text, tone: text }, required: ['q'] }, { q: 'Hi' }],
  [{ prompt: 'Hi' }, { properties: { q: text, tone: text }, required: ['q', 'tone'] }, 'Hi'],
  [
    { prompt: 'Hi', zip: '123', limit: '3', unused: 1 },
    { properties: { q: text, zip: text, limit: { type: 'integer' } }, required: ['q', 'zip'] },
    { q: 'Hi', zip: '123', limit: 3 },
  ],
  [
    { prompt: 'Hi', history: [{ role: 'model', parts: [{ text: 'Yes?' }] }] },
    { properties: { q: text, chatHistory: { type: 'array' } } },
    { q: 'Hi', chatHistory: [{ role: 'assistant', content: 'Yes?' }] },
  ],
  [{ input: false }, { properties: { q: text } }, false],
])('the row %j and the schema %j give the input %j', (row, schema, input) => {
  expect(inputOf(casesOf([row])[0], schema)).toEqual(input);
});

test('a name is a model only if it names a provider, and a command in a Genkit project starts its app', () => {
  const names = ['openai/gpt-4o', 'team/qaFlow', 'gpt-4o', 'o2Sensor', 'https://example.com/chat'];
  expect(names.map((name) => Object.keys(targetNamed(name))[0])).toEqual(['model', 'genkit', 'model', 'genkit', 'url']);
  const command = ['npx', 'tsx', `${import.meta.dirname}/app.ts`];
  expect(targetNamed('qa', { command })).toEqual({ genkit: 'qa', command });
});

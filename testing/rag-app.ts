import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratchFolder } from './databases.ts';

const APP = `
import { flow, retriever, step } from 'tracegrade/instrumentation';
import { z } from 'zod';

const search = retriever('facts', async (query) => [{ text: 'Cats purr.' }, { text: 'Asked: ' + query }]);
const modify = step('factModified', (facts) => facts.map(({ text }) => text.toUpperCase()));

export const qa = flow({ name: 'qa', input: z.string().min(2), output: z.string() }, async (question, { auth }) => {
  if (question === 'fail') throw new Error('no luck');
  const facts = await search(question);
  modify(facts);
  return auth ? 'For ' + auth.uid : 'Cats purr.';
});

const order = z.object({ item: z.object({ count: z.number() }), to: z.enum(['home', 'work']) });
export const ship = flow({ name: 'ship', input: order, output: z.object({ days: z.number() }) }, () => ({ days: 1 }));
`;

/** A project folder with `app.ts`, whose flows `qa` (with a retriever and the step `factModified`) and `ship` have schemas. */
export function ragProject(files = {}) {
  const folder = scratchFolder();
  const zod = JSON.stringify(join(import.meta.dirname, '../node_modules/zod/index.js'));
  for (const [name, content] of Object.entries({ 'app.ts': APP.replace("'zod'", zod), ...files })) {
    writeFileSync(join(folder, name), typeof content === 'string' ? content : JSON.stringify(content));
  }
  return folder;
}

import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual, parseArgs } from 'node:util';
import { makeWorkFolder } from './harness/scratch.ts';
import { drained, givenOrEmbedded, serve } from './harness/server.ts';
import { readTotals, SteadyLoad } from './steady-load.ts';

const OPTIONS = {
  'database-url': { type: 'string' },
  kills: { type: 'string', default: '20' },
  rate: { type: 'string', default: '400' },
} as const;

/** Kills a server again and again under load, and checks that it ends with each acknowledged span once, and scored. */
export async function benchKills(args: string[]): Promise<void> {
  const { values } = parseArgs({ args, options: OPTIONS });
  const owner = { folder: makeWorkFolder() };
  const at = givenOrEmbedded(owner, values['database-url']);
  let server = await serve(owner, { at });
  const load = new SteadyLoad(server.url, Number(values.rate));
  for (let kill = 0; kill < Number(values.kills); kill++) {
    await load.progress();
    // Some kills meet an evaluator that is just starting, and some one that is at work.
    await sleep((kill * 677) % 3000);
    load.url = undefined;
    await server.child.stop('SIGKILL');
    server = await serve(owner, { at });
    load.url = server.url;
  }
  const sent = await load.finish();
  await drained(server);
  const { backlog, ...stored } = await readTotals(server.url);
  await server.child.stop();
  console.table({ sent, stored });
  if (!isDeepStrictEqual(sent, stored))
    throw new Error(`The totals differ. The server printed:\n${server.child.output()}`);
}

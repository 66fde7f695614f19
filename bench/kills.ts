// Kills a server again and again under load, and checks that it ends with each acknowledged span once, and scored.
//   node dist/bench/kills.js [--database-url URL] [--kills 20] [--rate 400]
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual, parseArgs } from 'node:util';
import { benchDatabase, serve } from './server-process.ts';
import { readTotals, SteadyLoad } from './steady-load.ts';

const { values } = parseArgs({
  options: {
    'database-url': { type: 'string' },
    kills: { type: 'string', default: '20' },
    rate: { type: 'string', default: '400' },
  },
});
const database = benchDatabase(values['database-url']);
let server = await serve(database);
const load = new SteadyLoad(server.url, Number(values.rate));
for (let kill = 0; kill < Number(values.kills); kill++) {
  await load.progress();
  // Some kills meet an evaluator that is just starting, and some one that is at work.
  await sleep((kill * 677) % 3000);
  load.url = undefined;
  await server.kill('SIGKILL');
  server = await serve(database);
  load.url = server.url;
}
const sent = await load.finish();
await server.idle();
const { backlog, ...stored } = await readTotals(server.url);
await server.kill();
console.table({ sent, stored });
if (!isDeepStrictEqual(sent, stored)) process.exitCode = 1;

// Every way in, on a server that holds traces, a dataset, runs and a rule.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Figure } from '../harness/figures.ts';
import { newFolder, type Run, sized } from '../harness/run.ts';
import { type Server, withEngine, withServer } from '../harness/server.ts';
import { fill } from '../million/fill.ts';
import { timeAccess } from './access.ts';
import { timeCommands } from './commands.ts';
import { collect, growth, type Times } from './growth.ts';
import { timeLibrary } from './library-calls.ts';
import { timePages } from './pages.ts';
import { timeChanges, timeGets } from './routes.ts';
import { words } from './shapes.ts';
import { RULE, type Stock, subjectsOf, TARGET } from './stock.ts';

const TRACES_A_ROW = 20;
/** Of a session, at both sizes. Otherwise the larger would also have more history for each trace. */
const TURNS = 5;

export async function interfaceCases(run: Run): Promise<Figure[]> {
  const folder = newFolder(run);
  writeFileSync(join(folder, 'echo.mjs'), `export const ${TARGET} = (text) => text;`);
  const config = { targets: { [TARGET]: { module: 'echo.mjs' } } };
  writeFileSync(join(folder, 'tracegrade.config.ts'), `export default ${JSON.stringify(config)};`);
  const measure = async (server: Server, traces: number): Promise<Times> => {
    await server.api.createRule({
      body: { name: RULE, metrics: ['bleu'], filter: { flow: 'rag' }, sample: { rate: 0.01 } },
    });
    await fill(server, run.seed, traces, TURNS);
    const rows = Math.ceil(traces / TRACES_A_ROW);
    const stock: Stock = { folder, traces, rows, file: join(folder, 'rows.jsonl'), dataset: `rows-${traces}` };
    const row = (): string =>
      `${JSON.stringify({ prompt: words(100), response: words(400), reference: words(400) })}\n`;
    writeFileSync(stock.file, Array.from({ length: rows }, row).join(''));
    const commands = await timeCommands(run, server, stock);
    const subjects = await subjectsOf(server, stock);
    const ms = {
      ...commands,
      ...(await timeGets(server, subjects)),
      ...(await timePages(server, subjects)),
      ...(await timeChanges(server, stock, subjects)),
      ...(await timeLibrary(stock)),
      ...(await timeAccess(server, stock)),
    };
    return { input: traces, ms };
  };
  const onNewServer = (traces: number): Promise<Times> =>
    withEngine(run, 'Postgres', (at) => withServer({ folder }, { at }, (server) => measure(server, traces)));
  return collect(growth('# traces', sized(run.bench, 100_000), onNewServer));
}

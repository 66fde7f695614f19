// Every command that works on data, and every GET route, on a server that holds traces, a dataset, runs and a rule.
import { createReadStream, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathOf } from '../../model/api/client.ts';
import type { Route } from '../../model/api/route.ts';
import { ROUTES } from '../../model/api/routes.ts';
import { type Figure, millisecondsOf } from '../harness/figures.ts';
import type { Read } from '../harness/reads.ts';
import { newFolder, type Run, sized } from '../harness/run.ts';
import { checkCount, drained, type Server, startCli, withEngine, withServer } from '../harness/server.ts';
import { fill } from '../million/fill.ts';
import { collect, download, growth, type Times, timeReads } from './growth.ts';
import { words } from './shapes.ts';

const TRACES_A_ROW = 20;
const RULE = 'bench';
const TARGET = 'echo';

export async function interfaceCases(run: Run): Promise<Figure[]> {
  const place = { folder: newFolder(run) };
  writeFileSync(join(place.folder, 'echo.mjs'), `export const ${TARGET} = (text) => text;`);
  const config = { targets: { [TARGET]: { module: 'echo.mjs' } } };
  writeFileSync(join(place.folder, 'tracegrade.config.ts'), `export default ${JSON.stringify(config)};`);
  const count = sized(run.bench, 100_000);
  const measure = async (server: Server, traces: number): Promise<Times> => {
    await fill(server, `${run.seed}/${traces}`, traces - (await drained(server)).traces);
    const dataset = `rows-${traces}`;
    const commands = await timeCommands(server, { ...place, dataset, traces });
    return { input: traces, ms: { ...commands, ...(await timeReads(await getRoutes(server, dataset))) } };
  };
  return withEngine(run, 'Postgres', (at) =>
    withServer(place, { at }, async (server) => {
      await server.api.createRule({
        body: { name: RULE, metrics: ['bleu'], filter: { flow: 'rag' }, sample: { rate: 0.01 } },
      });
      return collect(growth('# traces', count, (traces) => measure(server, traces)));
    }),
  );
}

async function timeCommands(
  { url, api }: Server,
  { folder, dataset, traces }: { folder: string; dataset: string; traces: number },
): Promise<Times['ms']> {
  const rows = Math.ceil(traces / TRACES_A_ROW);
  const row = (): string => `${JSON.stringify({ prompt: words(100), response: words(400), reference: words(400) })}\n`;
  writeFileSync(join(folder, 'rows.jsonl'), Array.from({ length: rows }, row).join(''));
  const server = `--url ${url}`;
  const commands = [
    `eval:extractData --maxRows ${traces} -o extracted.jsonl ${server}`,
    'dataset:convert rows.jsonl -o rows.csv',
    `dataset:import rows.csv --name ${dataset} ${server}`,
    `dataset:export ${dataset} -o rows.parquet ${server}`,
    `eval:run ${dataset} -e bleu,rouge_l ${server}`,
    `eval:flow ${TARGET} --input ${dataset} -e bleu,rouge_l ${server}`,
    `eval:compare ${server}`,
    `traces:reprocess --flow agent ${server}`,
  ].map((command) => command.split(' '));
  const ms: Times['ms'] = {};
  for (const args of commands) ms[`\`${args[0]}\``] = await millisecondsOf(() => startCli({ folder }, args).finished());
  checkCount('extracted rows', await linesIn(join(folder, 'extracted.jsonl')), traces);
  for (const { done } of (await api.listRuns({ query: { limit: 2 } })).runs) checkCount('scored rows', done, rows);
  return ms;
}

async function linesIn(path: string): Promise<number> {
  let count = 0;
  for await (const chunk of createReadStream(path, 'latin1')) count += chunk.split('\n').length - 1;
  return count;
}

async function getRoutes(server: Server, dataset: string): Promise<Record<string, Read>> {
  const { api, url } = server;
  const [trace] = (await api.listTraces({ filter: { flow: 'agent' } })).traces;
  const runs = (await api.listRuns({ query: { limit: 2 } })).runs.map(({ id }) => id);
  const task = await api.reprocessTraces({ body: { filter: { sessionId: trace?.sessionId ?? '' } } });
  await drained(server);
  // What the parameter of a path under each of these names is, and what a query must have.
  const subjects: Record<string, unknown> = {
    traces: trace?.traceId,
    sessions: trace?.sessionId,
    datasets: dataset,
    runs: runs[0],
    rules: RULE,
    targets: TARGET,
    tasks: task.id,
    'model-answers': trace?.traceId,
  };
  const required = { runs: runs.join(), labelName: 'correct' };
  const routes = Object.values<Route>(ROUTES).filter(({ method }) => method === 'GET');
  const reads = routes.map((route) => {
    const subject = subjects[route.path.split('/')[2] ?? ''];
    const params = Object.fromEntries(Object.keys(route.params?.shape ?? {}).map((name) => [name, subject]));
    const query = Object.fromEntries(Object.entries(required).filter(([name]) => route.query?.shape[name]));
    return [`\`GET ${route.path}\``, () => download(fetch(url + pathOf(route, { params, query })))];
  });
  return Object.fromEntries(reads);
}

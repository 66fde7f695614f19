import { createReadStream, rmSync } from 'node:fs';
import { join } from 'node:path';
import { millisecondsOf } from '../harness/figures.ts';
import { withDatabase } from '../harness/postgres.ts';
import type { Run } from '../harness/run.ts';
import { checkCount, drained, type Server, startCli } from '../harness/server.ts';
import type { Times } from './growth.ts';
import { type Stock, TARGET } from './stock.ts';

/** Each from the start of its process to the end. */
export async function timeCommands(run: Run, server: Server, stock: Stock): Promise<Times['ms']> {
  const { folder, dataset, traces, rows } = stock;
  const { api } = server;
  const ms: Times['ms'] = {};
  const time = async (command: string): Promise<void> => {
    const args = command.split(' ');
    ms[`\`${args[0]}\``] = await millisecondsOf(() => startCli(stock, args).finished());
    await drained(server);
  };
  const url = `--url ${server.url}`;
  const [oldest] = (await api.listTraces({ filter: { to: Date.now() - 86_400_000 } })).traces;
  const userId = oldest?.userId;
  if (!userId) throw new Error('There is no user to delete.');

  await time(`eval:extractData --maxRows ${traces} -o extracted.jsonl ${url}`);
  checkCount('extracted rows', await linesIn(join(folder, 'extracted.jsonl')), traces);
  await time(`backup saved.backup ${url}`);
  await withDatabase(await run.bench.postgres(), (empty) => time(`restore saved.backup --database-url ${empty}`));
  for (const large of ['extracted.jsonl', 'saved.backup']) rmSync(join(folder, large));
  await time('dataset:convert rows.jsonl -o rows.csv');
  await time(`dataset:import rows.csv --name ${dataset} ${url}`);
  await time(`dataset:export ${dataset} -o rows.parquet ${url}`);
  await time(`flow:run ${TARGET} "hello" ${url}`);
  await time(`flow:batchRun ${TARGET} rows.jsonl ${url}`);
  await time(`eval:run ${dataset} -e bleu,rouge_l ${url}`);
  await time(`eval:flow ${TARGET} --input ${dataset} -e bleu,rouge_l ${url}`);
  for (const { done } of (await api.listRuns({ query: { limit: 2 } })).runs) checkCount('scored rows', done, rows);
  await time(`eval:compare ${url}`);
  await time(`traces:reprocess --flow agent ${url}`);
  await time(`traces:delete --user ${userId} --force ${url}`);
  checkCount('traces of the deleted user', (await api.listTraces({ filter: { userId } })).traces.length, 0);
  await time('metrics:list');
  await time(`keys:list ${url}`);
  return ms;
}

async function linesIn(path: string): Promise<number> {
  let count = 0;
  for await (const chunk of createReadStream(path, 'latin1')) count += chunk.split('\n').length - 1;
  return count;
}

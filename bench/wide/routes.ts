import { setTimeout as sleep } from 'node:timers/promises';
import { pathOf } from '../../model/api/client.ts';
import type { Route } from '../../model/api/route.ts';
import { ROUTES } from '../../model/api/routes.ts';
import { drained, type Server } from '../harness/server.ts';
import { download, type Times, timeReads } from './growth.ts';
import type { Stock, Subjects } from './stock.ts';

/** Every GET route but the backup, which its command times. */
export async function timeGets(server: Server, subjects: Subjects): Promise<Times['ms']> {
  const task = await server.api.reprocessTraces({ body: { filter: { sessionId: subjects.sessions } } });
  await drained(server);
  const named: Record<string, unknown> = { ...subjects, tasks: task.id, 'model-answers': subjects.traces };
  const routes = Object.values<Route>(ROUTES).filter((route) => route.method === 'GET' && route !== ROUTES.getBackup);
  const reads = routes.map((route) => {
    const kind = route.path.split('/')[2] ?? '';
    const params = Object.fromEntries(Object.keys(route.params?.shape ?? {}).map((name) => [name, named[kind]]));
    const wanted = { runs: subjects.pair, labelName: 'correct' };
    const query = Object.fromEntries(Object.entries(wanted).filter(([name]) => route.query?.shape[name]));
    return [titleOf(route), () => download(fetch(server.url + pathOf(route, { params, query })))];
  });
  return timeReads(Object.fromEntries(reads));
}

/** The routes that change something and that no command calls, once each, in an order that leaves things as they were. */
export async function timeChanges(server: Server, stock: Stock, subjects: Subjects): Promise<Times['ms']> {
  const { api } = server;
  const ms: Times['ms'] = {};
  const time = async <Name extends keyof typeof ROUTES>(
    name: Name,
    request: Parameters<(typeof api)[Name]>[0],
  ): Promise<Awaited<ReturnType<(typeof api)[Name]>>> => {
    const started = performance.now();
    const answer = await (api[name] as (request: unknown) => Promise<never>)(request);
    ms[titleOf(ROUTES[name])] = performance.now() - started;
    return answer;
  };
  const name = `changed-${stock.traces}`;
  const params = { name };
  const verdict = { traceId: subjects.traces, name: 'correct', value: true };
  await time('addFeedback', { body: verdict });
  await time('addLabel', { body: verdict });
  await time('deleteLabel', { params: { traceId: verdict.traceId, name: verdict.name } });

  const alert = { name, metric: 'responded', drop: 'period' as const };
  await time('createAlert', { body: alert });
  await time('replaceAlert', { params, body: alert });
  await time('deleteAlert', { params });

  const rule = { name, metrics: ['rouge_l'], filter: { flow: 'chat' }, sample: { rate: 0.01 } };
  await time('previewRule', { body: rule });
  await time('tryRule', { body: rule });
  await time('createRule', { body: rule });
  await time('replaceRule', { params, body: rule });
  const task = await time('backfillRule', { params, body: { from: 0 } });
  await time('cancelTask', { params: { id: task.id } });
  await time('pauseRule', { params });
  await time('resumeRule', { params });
  await time('deleteRule', { params });
  await drained(server);

  const examples = Array.from({ length: Math.ceil(stock.rows / 10) }, (_, at) => ({ id: `e${at}`, input: `${at}?` }));
  await time('createDataset', { body: { name } });
  await time('updateDataset', { params, body: { description: 'Made by the benchmark' } });
  await time('addTraces', { params, body: { filter: { flow: 'rag' }, limit: stock.rows } });
  await time('addExamples', { params, body: { examples } });
  await time('updateExample', { params: { name, id: 'e0' }, body: { reference: 'Yes' } });
  await time('deleteExample', { params: { name, id: 'e0' } });
  await time('validateDataset', { params, body: { target: subjects.targets } });

  const request = { dataset: subjects.datasets, target: subjects.targets, metrics: ['bleu'] };
  await time('planRun', { body: request });
  const { id } = await time('startRun', { body: request });
  await time('cancelRun', { params: { id } });
  while ((await api.getRun({ params: { id } })).status === 'running') await sleep(50);
  await time('deleteRun', { params: { id } });
  await time('deleteDataset', { params });
  return ms;
}

function titleOf({ method, path }: Route): string {
  return `\`${method} ${path}\``;
}

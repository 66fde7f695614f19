import { setTimeout as sleep } from 'node:timers/promises';
import { createClient } from '../model/api/client.ts';
import { flowSpans, otlpJson } from './spans.ts';

/** Puts a little of everything into a server. `safety` needs a judge. */
export async function addSamples({ url, key }) {
  const client = createClient({ url, key });
  const until = async (isDone) => {
    while (!(await isDone())) await sleep(100);
  };
  const idle = () => until(async () => (await client.getStatus()).backlog === 0);
  await client.createKey({ body: { name: 'app', role: 'ingest' } });
  await client.createRule({ body: { name: 'judged', metrics: ['safety'] } });
  await client.createAlert({ body: { name: 'answers', metric: 'responded', drop: 'period' } });
  const attributes = { 'session.id': 'visit', 'user.id': 'ada' };
  const traces = [
    flowSpans({ attributes, documents: ['The café opens at nine.'], startMs: Date.now() - 5000 }),
    flowSpans({ attributes, prompt: '日曜日は?\tAnd\\or\nMonday?' }),
    flowSpans({ flow: 'summarise', error: true }),
    flowSpans({ attributes: { 'user.id': 'deleted' } }),
  ];
  await fetch(`${url}/v1/traces`, {
    method: 'POST',
    headers: { 'content-type': 'application/json', authorization: `Bearer ${key}` },
    body: JSON.stringify(otlpJson(traces.flat())),
  });
  await idle();
  await client.deleteTraces({ body: { userId: 'deleted' } });
  const { traceId } = traces[0][0];
  await client.addFeedback({ body: { traceId, name: 'thumbs', value: true, comment: 'Thanks' } });
  await client.reprocessTraces({ body: { filter: {} } });
  await client.createDataset({ body: { name: 'golden' } });
  await client.addTraces({ params: { name: 'golden' }, body: { traceIds: [traceId], reference: 'At nine.' } });
  const rows = [{ prompt: 'Open?', response: 'Yes', reference: 'Yes' }];
  const { id } = await client.startRun({ body: { rows, metrics: ['exact_match', 'safety'] } });
  await until(async () => (await client.getRun({ params: { id } })).status === 'finished');
  await idle();
}

/** What a server holds, as far as neither the date nor a better reconstruction may change it. */
export async function readSamples({ url, key }) {
  const client = createClient({ url, key });
  const pick = (item, ...keys) => Object.fromEntries(keys.map((name) => [name, item[name]]));
  const each = (items, read) => Promise.all(items.map(read));
  const stats = await client.getStats();
  return {
    status: pick(await client.getStatus(), 'traces', 'spans'),
    stats: {
      ...pick(stats, 'traces', 'errors', 'tokens'),
      metrics: stats.metrics.map((item) => pick(item, 'metric', 'count')),
    },
    found: (await client.listTraces({ filter: { search: 'monday' } })).traces.map(({ traceId }) => traceId),
    traces: await each((await client.listTraces()).traces, async ({ traceId }) => {
      const { spans, scores, evalCase, ...trace } = await client.getTrace({ params: { traceId } });
      return {
        ...pick(trace, 'traceId', 'flow', 'sessionId', 'startMs', 'feedback'),
        prompt: evalCase.prompt,
        spans: spans.map(({ name }) => name).sort(),
        scores: scores.map(
          ({ metric, status, value, exchanges = [] }) => `${metric} ${value ?? status}, ${exchanges.length} calls`,
        ),
      };
    }),
    keys: (await client.listKeys()).keys.map((item) => pick(item, 'name', 'role')),
    rules: (await client.listRules()).rules.map((item) => pick(item, 'name', 'metrics')),
    alerts: (await client.listAlerts()).alerts.map((item) => pick(item, 'name', 'metric')),
    examples: await each((await client.listDatasets()).datasets, async ({ name }) =>
      (await client.listExamples({ params: { name } })).examples.map((item) => pick(item, 'id', 'prompt', 'reference')),
    ),
    runRows: await each((await client.listRuns()).runs, async ({ id }) =>
      (await client.listRunRows({ params: { id } })).rows.map(({ scores }) =>
        scores.map((item) => pick(item, 'metric', 'value')),
      ),
    ),
  };
}

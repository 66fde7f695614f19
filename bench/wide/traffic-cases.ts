import type { Filter } from '../../model/filter.ts';
import { type Figure, millisecondsOf } from '../harness/figures.ts';
import { cpuMilliseconds } from '../harness/processes.ts';
import { overviewPage, type Read } from '../harness/reads.ts';
import { type Run, sized } from '../harness/run.ts';
import { checkCount, drained, ingest, type Server, withEmptyServer } from '../harness/server.ts';
import { loadOf, makeBatches, restamp } from '../harness/traffic.ts';
import { send } from '../load.ts';
import type { WorkloadSpan } from '../workload.ts';
import { readCorpus } from './corpus.ts';
import { collect, download, growth, type Times, timeReads } from './growth.ts';
import * as shapes from './shapes.ts';

type TrafficCase = {
  /** `#` stands for the count. */
  title: string;
  count: number;
  traces(count: number): WorkloadSpan[][];
  prepare?(server: Server): Promise<void>;
  reads?(server: Server, count: number): Record<string, Read>;
};

const RULE_METRICS = ['exact_match', 'bleu', 'rouge_1', 'rouge_2', 'rouge_l', 'rouge_l_sum', 'deep_equal'];
const RULE_FILTERS: Filter[] = [
  {},
  { flow: 'chat' },
  { model: 'gpt-4o-mini' },
  { error: false },
  { duration: { min: 1 } },
];

const CASES: TrafficCase[] = [
  { title: 'Ten agents of # steps', count: 200, traces: shapes.agents },
  { title: 'Three traces of # spans', count: 10_000, traces: shapes.longTraces },
  { title: 'Five traces with messages of # KB', count: 1000, traces: shapes.longMessages },
  { title: 'Twenty inline images of # KB', count: 2000, traces: shapes.images },
  {
    title: 'A session of # turns',
    count: 1000,
    traces: shapes.session,
    reads: ({ api }, turns) => {
      const sessionId = shapes.sessionOf(turns);
      return {
        'the whole session': () => api.getSession({ params: { sessionId }, query: { limit: 1000 } }),
        'its cases': () => download(api.exportCases({ filter: { sessionId } })),
      };
    },
  },
  {
    title: '# distinct flows',
    count: 10_000,
    traces: shapes.flows,
    reads: ({ api }) => ({ overview: overviewPage(api, 7) }),
  },
  {
    title: 'Ten rules on # traces',
    count: 10_000,
    traces: shapes.withReferences,
    async prepare({ api }) {
      for (let at = 0; at < 10; at++) {
        const metrics = RULE_METRICS.slice(at % RULE_METRICS.length).slice(0, 1);
        await api.createRule({ body: { name: `rule-${at}`, metrics, filter: RULE_FILTERS[at % RULE_FILTERS.length] } });
      }
    },
    reads: ({ api }, count) => ({
      statistics: async () => {
        const scored = (await api.getStats()).metrics.find(({ metric }) => metric === 'bleu')?.count ?? 0;
        if (scored < count) throw new Error(`The rules scored ${scored} of ${count} traces.`);
      },
    }),
  },
];

export async function* trafficCases(run: Run): AsyncIterable<Figure> {
  yield* await onWarmServer(run, (server) => corpusCase(run, server));
  for (const { title, count, traces, prepare, reads } of CASES) {
    yield* await onWarmServer(run, async function* (server) {
      await prepare?.(server);
      yield* growth(title, sized(run.bench, count), async (count) => {
        const made = traces(count);
        const load = loadOf(inBatches(made.flat()));
        const storing = await withCpu(server, () => ingest(server, load));
        const traceId = made.at(-1)?.[0]?.traceId ?? '';
        const reading = await timeReads(
          reads?.(server, count) ?? {
            'one trace': () => server.api.getTrace({ params: { traceId } }),
            list: () => server.api.listTraces(),
          },
        );
        return { input: load.bytes, ms: { ...storing, ...reading } };
      });
    });
  }
}

function corpusCase(run: Run, server: Server): AsyncIterable<Figure> {
  const { traces, requests } = readCorpus();
  return growth(`# copies of the corpus's ${traces} traces`, sized(run.bench, 30), async (copies) => {
    const stamped = Array.from({ length: copies }, (_, copy) =>
      requests.map(({ signal, request }) => ({
        signal,
        request: restamp(request, { signal, salt: `${copies}/${copy}` }),
      })),
    ).flat();
    const before = await drained(server);
    const ms = await withCpu(server, async () => {
      for (const { signal, request } of stamped) await send(`${server.url}/v1/${signal}`, [request]);
      checkCount('traces', (await drained(server)).traces - before.traces, copies * traces);
    });
    return { input: copies, ms };
  });
}

function onWarmServer(run: Run, measure: (server: Server) => AsyncIterable<Figure>): Promise<Figure[]> {
  return withEmptyServer(run, 'Postgres', async (server) => {
    await ingest(server, loadOf(makeBatches(run.seed, { count: 300 })));
    return collect(measure(server));
  });
}

/** The time on the clock includes the second that a trace waits to settle, which hides growth. CPU time does not. */
async function withCpu({ child }: Server, work: () => Promise<unknown>): Promise<Times['ms']> {
  const before = cpuMilliseconds(child);
  const ms = await millisecondsOf(work);
  return { 'until scored': ms, "the server's CPU": cpuMilliseconds(child) - before };
}

const BATCH = { spans: 512, characters: 4e6 };

function inBatches(spans: WorkloadSpan[]): WorkloadSpan[][] {
  const batches: WorkloadSpan[][] = [];
  let [batch, characters] = [[] as WorkloadSpan[], Number.POSITIVE_INFINITY];
  for (const span of spans) {
    if (batch.length >= BATCH.spans || characters >= BATCH.characters) {
      [batch, characters] = [[], 0];
      batches.push(batch);
    }
    batch.push(span);
    characters += Object.values(span.attributes).join('').length;
  }
  return batches;
}

import { type Figure, millisecondsOf } from '../harness/figures.ts';
import { overviewPage, p95DuringIngest, p95Of } from '../harness/reads.ts';
import { type Group, sized } from '../harness/run.ts';
import { checkCount, drained, withEngine, withServer } from '../harness/server.ts';
import { loadOf, makeBatches, protobufOfRun, replays } from '../harness/traffic.ts';
import { send } from '../load.ts';
import { growth } from '../wide/growth.ts';
import { interfaceCases } from '../wide/interfaces.ts';
import { trafficCases } from '../wide/traffic-cases.ts';
import { onEmbedded } from './pipeline.ts';

export const shapes: Group = {
  summary: 'Unusual traffic on Postgres, at a size and at a tenth of it. The target is the growth of the input',
  long: true,
  measure: trafficCases,
};

export const interfaces: Group = {
  summary:
    'Commands, routes, pages and library calls on Postgres, at a size and at a tenth of it. The dataset has a row for 20 traces',
  long: true,
  async *measure(run) {
    yield* await interfaceCases(run);
  },
};

export const responsive: Group = {
  summary: 'The p95 of what the dashboard asks of the embedded database, while it ingests',
  long: true,
  async *measure(run) {
    const { at, rate } = await onEmbedded(run);
    yield* await withServer(run, { at }, async (server) => {
      const { api } = server;
      const traceId = (await api.listTraces()).traces[0]?.traceId ?? '';
      const reads = {
        overview: overviewPage(api, 7),
        list: () => api.listTraces({ query: { limit: 100 } }),
        'one trace': () => api.getTrace({ params: { traceId } }),
      };
      const calls = Object.values(reads);
      const idle = await p95Of(calls);
      const during = async (load: string, share: number): Promise<Figure[]> => {
        const busy = await p95DuringIngest(server, calls, protobufOfRun(run).timed, share * rate);
        return Object.keys(reads).map((name, at) => {
          const against = { name: 'idle', value: idle[at] as number };
          return { what: `At ${load}: ${name}`, value: busy[at] as number, unit: 'ms', against };
        });
      };
      return [...(await during('half of full load', 0.5)), ...(await during('full load', 1))];
    });
  },
};

export const backlog: Group = {
  summary: 'Working off what a collector stored while no evaluator ran, on Postgres',
  long: true,
  measure(run) {
    const load = loadOf(makeBatches(run.seed, { count: sized(run.bench, 10_000) }));
    return growth('A backlog of # traces', 50 * load.traces, (traces) =>
      withEngine(run, 'Postgres', async (at) => {
        const rounds = traces / load.traces;
        await withServer(run, { at, flags: ['--roles=collector'] }, ({ tracesUrl }) =>
          send(tracesUrl, replays(load, run.seed, rounds), { maxSeconds: 3600 }),
        );
        return withServer(run, { at }, async (server) => {
          const ms = await millisecondsOf(() => drained(server));
          checkCount('spans', (await server.api.getStatus()).spans, rounds * load.spans);
          return { input: traces, ms: { 'until scored': ms } };
        });
      }),
    );
  },
};
